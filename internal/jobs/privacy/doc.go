// Package privacy erases subjects and applies retention. The stages know none of it: they take a
// [land.Screener] and objections from here.
package privacy
