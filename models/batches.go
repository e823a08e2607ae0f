package models

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/record/scan"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/land"
)

// Batch is a live batch, as a build takes it.
type Batch struct {
	land.Batch
	// Siblings are the other sources that hold the same file, and may take some of its records.
	Siblings []*contracts.Source
	Open     func(context.Context) (io.ReadCloser, error)
	Date     contracts.FileDate
	// controls is the print of those that it is held against as it is typed.
	controls string
	// salt is that of the keys of its erased versions.
	salt string
}

// Batches are the inputs of a build: for each source's name, its batches in landing order.
type Batches map[string][]Batch

// LiveBatches returns the batches whose records count now.
func LiveBatches(sources []*contracts.Source, ledger *land.Ledger, store store.Store) Batches {
	return ChosenBatches(sources, ledger, store, ledger.Live)
}

// ChosenBatches returns those of a ledger's batches that are chosen for each source, in landing order.
func ChosenBatches(sources []*contracts.Source, ledger *land.Ledger, store store.Store, choose func(*contracts.Source) []land.Batch) Batches {
	holders := map[string][]*contracts.Source{}
	for _, source := range sources {
		for _, b := range ledger.Batches {
			// An earlier release's project may have the source under its former name.
			isItsOwn := b.Source == source.Name || b.Source == ledger.NameNow(source.Name)
			if isItsOwn && b.Kind != land.Unreadable && !slices.Contains(holders[b.SHA256], source) {
				holders[b.SHA256] = append(holders[b.SHA256], source)
			}
		}
	}
	batches := Batches{}
	for _, source := range sources {
		for _, b := range choose(source) {
			batches[source.Name] = append(batches[source.Name], Batch{
				Batch:    b,
				Date:     ledger.DateOf(source, b),
				controls: source.ControlPrint(),
				salt:     ledger.Salt,
				Siblings: slices.DeleteFunc(slices.Clone(holders[b.SHA256]), func(s *contracts.Source) bool { return s == source }),
				Open:     func(ctx context.Context) (io.ReadCloser, error) { return land.Open(ctx, store, b) },
			})
		}
	}
	return batches
}

// key is the same while the batch would be typed the same, with the same totals, under one contract.
func (b Batch) key() string {
	texts := []string{fmt.Sprint(b.Number, b.Place, b.Date.Day.Unix()), b.Stored().SHA256, b.controls}
	for _, sibling := range b.Siblings {
		texts = append(texts, sibling.Fingerprint())
	}
	return digest.Of(texts...)[:16]
}

// Scan starts typing batches of a source, and returns about how many records they hold.
func Scan(ctx context.Context, source *contracts.Source, batches []Batch, withProvenance bool, meter progress.Meter) (*scan.Scan, int64) {
	inputs := make([]scan.Input, len(batches))
	var records int64
	for i, b := range batches {
		records += b.Records
		inputs[i] = scan.Input{Batch: b.Number, Place: b.Place, File: b.Path, Date: b.Date, Siblings: b.Siblings, Open: func() (io.ReadCloser, error) {
			r, err := b.Open(ctx)
			return progress.Reader{ReadCloser: r, Meter: meter}, err
		}}
	}
	return scan.New(source, inputs, withProvenance), records
}
