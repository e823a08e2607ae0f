// Package contracts reads what a project declares about its sources and models. It reads no data.
package contracts
