// Package frozen keeps the validated rows of batches whose bytes retention drops, and erases and redacts in them.
package frozen
