// Package land copies files into raw and back out. A batch exists once the
// ledger names it, and the ledger is written last and whole, so a file lands
// once and entirely or not at all. Stored bytes are never changed:
// an erasure stores new ones, and the ledger says which a batch has.
package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
)

const ledgerFile = "private/ledger.json"

// Batch is one landed file of one source.
type Batch struct {
	Number int    `json:"number"`
	Source string `json:"source"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// Text is set for a compressed file, to what that held. Stem is set for a JSON array, to its text without the closing bracket.
	Text Content `json:"text,omitzero"`
	Stem Content `json:"stem,omitzero"`
	// Records is the count at landing, before any were typed or matched.
	Records  int64     `json:"records"`
	LandedAt time.Time `json:"landed_at"`
	// Place is its place in landing order: a new one, or that of the batch that it replaces.
	Place    int `json:"place"`
	Replaces int `json:"replaces,omitempty"`
	// Grown is true when it starts with all of the batch that it replaces, and Unended when its last line may be cut.
	Grown    bool `json:"grown,omitempty"`
	Unended  bool `json:"unended,omitempty"`
	Excluded bool `json:"excluded,omitempty"`
	Blob     Blob `json:"blob"`

	// Altered is set when redaction or erasure has made the stored bytes differ from those delivered.
	Altered Content `json:"altered,omitzero"`
	// Redacted are the paths whose values were replaced by hashes.
	Redacted []string         `json:"redacted,omitempty"`
	Erased   contracts.Erased `json:"erased,omitzero"`
	// DroppedOn is the day on which retention took its bytes.
	DroppedOn string `json:"dropped_on,omitempty"`
	// Lost is true when it was not live on that day, so that none of its rows are frozen.
	Lost bool `json:"lost,omitempty"`
}

// Content names some bytes.
type Content struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// Stored returns the digest and the size that the batch's stored bytes must have.
func (b Batch) Stored() Content { return cmp.Or(b.Altered, Content{b.SHA256, b.Size}) }

// identity is the same for files that differ only in how they are compressed.
func (b Batch) identity() string { return cmp.Or(b.Text.SHA256, b.SHA256) }

// stem returns the text that the batch's file starts with when it has grown.
func (b Batch) stem() Content { return cmp.Or(b.Stem, b.Text, Content{b.SHA256, b.Size}) }

// Gone reports whether retention has dropped the batch's bytes.
func (b Batch) Gone() bool { return b.DroppedOn != "" }

// Ledger is the record of what has landed and what has been decided about it.
type Ledger struct {
	// Batches are in the order of their numbers, from 1.
	Batches   []Batch    `json:"batches"`
	Decisions []Decision `json:"decisions,omitempty"`
	// Seen says, by source and path, what was there when it was last read.
	Seen map[string]map[string]Sighting `json:"seen"`

	Erasures []Erasure `json:"erasures,omitempty"`
	// Salt goes into the marks of erased values, and KeyCheck tells the key that has redacted from any other.
	Salt     string `json:"salt,omitempty"`
	KeyCheck string `json:"key_check,omitempty"`

	// Sweeps counts the times that leftovers were deleted from a shared store.
	Sweeps int `json:"sweeps,omitempty"`
	// version is the one that was read from such a store.
	version engine.Version
}

// Sighting is a file as it was last read.
type Sighting struct {
	// Batch holds its text, or is 0 while it has only been refused.
	Batch int `json:"batch"`
	// Place is kept for a file that was skipped or refused, in case it comes to land.
	Place int `json:"place,omitempty"`
	// Stamp is empty when the file has to be read again to be sure.
	Stamp string `json:"stamp,omitempty"`
}

// ReadLedger returns a warehouse's ledger, which is empty before anything has landed.
func ReadLedger(ctx context.Context, store engine.Store) (*Ledger, error) {
	ledger := &Ledger{Seen: map[string]map[string]Sighting{}}
	found, err := engine.Load(ctx, engine.Guard(store, &ledger.version), ledgerFile, ledger)
	if found || err != nil {
		return ledger, err
	}
	// Starting afresh here would publish a release without the history.
	releases, err := store.List(ctx, "releases")
	if len(releases) > 0 {
		return nil, errors.New("the warehouse has releases but no " + ledgerFile + "; restore its private folder from a backup")
	}
	return ledger, err
}

// Save makes the ledger's changes real. It is [engine.ErrChanged] if another machine has landed since it was read.
func (l *Ledger) Save(ctx context.Context, store engine.Store) error {
	l.withholdReasons()
	return engine.Save(ctx, engine.Guard(store, &l.version), ledgerFile, l)
}

// Batch returns the batch with a number that is known to exist.
func (l *Ledger) Batch(number int) Batch { return l.Batches[number-1] }

const shortestDigest = 8

// Find returns the batch with that number, or those whose SHA-256 starts so:
// several when sources share a file, or when the same bytes came again.
func (l *Ledger) Find(id string) ([]Batch, error) {
	if len(id) < shortestDigest {
		number, err := strconv.Atoi(id)
		if err != nil {
			return nil, problem.New(fmt.Sprintf("%q names no batch; give its number, or %d or more digits of its SHA-256", id, shortestDigest))
		}
		if number >= 1 && number <= len(l.Batches) {
			return []Batch{l.Batch(number)}, nil
		}
	}
	var found []Batch
	for _, b := range l.Batches {
		if len(id) >= shortestDigest && strings.HasPrefix(b.SHA256, strings.ToLower(id)) {
			found = append(found, b)
		}
	}
	if len(found) == 0 {
		return nil, problem.New(fmt.Sprintf("there is no batch %s; `tieout batch list` shows them", id))
	}
	if slices.ContainsFunc(found, func(b Batch) bool { return b.SHA256 != found[0].SHA256 }) {
		return nil, problem.New(fmt.Sprintf("several batches start with %s; give more digits, or the number", id))
	}
	return found, nil
}
