// Package record holds what all stages say about records: where a value stands and why it does not fit,
// exact numbers and sums, control totals, and row ids. It reads no file and knows no contract.
package record
