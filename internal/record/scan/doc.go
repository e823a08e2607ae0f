// Package scan turns batches into typed rows and control totals.
//
// Every record of a file is typed, rejected with a reason, or counted as ignored or
// unclaimed. Results do not depend on how the work is shared between threads.
package scan
