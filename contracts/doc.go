// Package contracts reads source and model contracts, and types records by them.
// It opens no database.
//
// Every record of a file is typed, rejected with a reason, or counted as
// ignored or unclaimed. A typed value is exactly what was written: what has two
// readings is a reject, and what leaves the records themselves in doubt refuses
// the file. Results do not depend on how the work is shared between threads.
//
// Bytes become rows in four steps: a file is decoded (decode.go) and cut into
// records (file.go), a record is split into cells (json.go, csv.go) and admitted
// or set aside (classify.go), and the cells are typed (value.go).
package contracts
