// Package screen takes forbidden, redacted and erased values out of files, and leaves every other record on its line.
package screen
