package engine

import (
	"context"
	"fmt"
)

// Format is the version of the warehouse's layout that this program writes.
const Format = 1

const formatFile = "format.json"

type format struct {
	Version int `json:"version"`
}

// CheckFormat reports whether a warehouse exists, and refuses one that a newer tieout wrote.
func CheckFormat(ctx context.Context, store Files) (bool, error) {
	var stored format
	found, err := Load(ctx, store, formatFile, &stored)
	if err == nil && stored.Version > Format {
		err = fmt.Errorf("the warehouse has format %d, and this tieout reads up to format %d; upgrade tieout", stored.Version, Format)
	}
	return found, err
}

// MarkFormat records the format of a new warehouse.
func MarkFormat(ctx context.Context, store Files) error {
	if found, err := CheckFormat(ctx, store); found || err != nil {
		return err
	}
	return Save(ctx, store, formatFile, format{Format})
}
