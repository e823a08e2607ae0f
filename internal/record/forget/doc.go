// Package forget recognises erased values without holding them.
package forget
