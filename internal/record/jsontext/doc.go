// Package jsontext checks JSON and finds values in it without decoding them. A library decoder would copy every
// value, and could neither tell a key that comes twice nor say where in the text a value stands, as redaction needs.
package jsontext
