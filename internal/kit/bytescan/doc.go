// Package bytescan finds bytes in text, eight at a time where that is quicker.
package bytescan
