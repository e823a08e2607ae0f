package tieout

import (
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/jobs/deliver"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/store"
)

// The errors that call for something other than trying again. Find them with [errors.As].
type (
	// Problems are the mistakes in a project or in a request.
	Problems = problem.List
	// Problem is one of them, with its file and line.
	Problem = problem.Problem
	// Refusal means that the data was refused, and the last release stands.
	Refusal = problem.Refusal
)

// ErrBusy means that another writer holds the warehouse.
var ErrBusy = store.ErrBusy

type (
	// Progress returns a meter for a task of so many bytes, or of 0 when that is not known.
	Progress = progress.Reporter
	// Meter follows one task.
	Meter = progress.Meter

	// Column is a column's name and SQL type.
	Column = engine.Column
	// Row is a row's values as exact text.
	Row = engine.Row
	// Printer receives a query's columns and then its rows.
	Printer = engine.Printer
)

// DeliveryError means that readers see the release, but an export or on_publish
// failed. The next build tries those again, and no others.
type DeliveryError = deliver.DeliveryError
