package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/tieout/tieout/internal/store"
)

const prunedFile = "pruned.json"

// Old returns all releases but the newest and the current one.
func (h *History) Old(keep int) []int {
	return slices.DeleteFunc(UpTo(h.Newest-max(keep, 1)), func(number int) bool { return number == h.Current })
}

// Pruned returns the releases whose tables were deleted for their age. Format 1 kept
// no such record, so until there is one, every old release without tables counts.
func (h *History) Pruned(ctx context.Context, files store.Store) (pruned Numbers, recorded bool, err error) {
	recorded, err = store.Load(ctx, files, prunedFile, &pruned)
	if recorded || err != nil {
		return pruned, recorded, err
	}
	var missing []int
	for _, number := range h.Old(1) {
		held, err := files.Holds(ctx, number)
		if err != nil {
			return pruned, false, err
		}
		if !held {
			missing = append(missing, number)
		}
	}
	pruned, _ = pruned.with(missing)
	return pruned, false, nil
}

// Kept returns the receipts of the wanted releases that still have their tables, oldest first.
func (h *History) Kept(ctx context.Context, store store.Store, wanted func(release int) bool) (receipts []*Receipt, _ error) {
	for number := 1; number <= h.Newest; number++ {
		if !wanted(number) {
			continue
		}
		held, err := store.Holds(ctx, number)
		if err != nil {
			return nil, err
		}
		if !held {
			continue
		}
		receipt, err := ReadReceipt(ctx, store, number)
		if err != nil {
			return nil, err
		}
		receipts = append(receipts, receipt)
	}
	return receipts, nil
}

// Prune deletes the tables of the old releases, once it has put that on record. Receipts stay.
func (h *History) Prune(ctx context.Context, files store.Store, keep int) error {
	before, recorded, err := h.Pruned(ctx, files)
	if err != nil {
		return err
	}
	old := h.Old(keep)
	pruned, grown := before.with(old)
	if grown || !recorded {
		if err := store.Save(ctx, files, prunedFile, pruned); err != nil {
			return err
		}
	}
	for _, number := range old {
		if err := files.Drop(ctx, number); err != nil {
			return fmt.Errorf("prune release %d: %w", number, err)
		}
	}
	return nil
}
