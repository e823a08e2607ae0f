package verify

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/tieout/tieout/internal/jobs/replay"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/internal/store/folder"
	"github.com/tieout/tieout/publish"
)

func receiptFile(release int) string {
	return path.Join(store.ReleaseFolder(release), publish.ReceiptFile)
}

// checkReceipt takes the next link of the chain, and returns it unless it cannot be trusted.
func (v *verifier) checkReceipt(ctx context.Context, release int) *publish.Receipt {
	name, previous := receiptFile(release), v.Head
	v.Head = ""
	text, err := v.Store.Read(ctx, name)
	seal, sealErr := v.Store.Read(ctx, path.Join(store.ReleaseFolder(release), publish.SealFile))
	if err != nil || sealErr != nil {
		v.changed(Receipt, name, "the receipt or its seal cannot be read: %v", errors.Join(err, sealErr))
		return nil
	}
	v.Receipts++
	if string(seal) != publish.Seal(text) {
		v.changed(Receipt, name, "it does not have the SHA-256 in %s, so one of the two has changed", publish.SealFile)
		return nil
	}
	v.Head = digest.Bytes(text)
	receipt := &publish.Receipt{}
	if err := json.Unmarshal(text, receipt); err != nil || receipt.Release != release {
		v.changed(Receipt, name, "it is not the receipt of release %d", release)
		return nil
	}
	if previous != "" && receipt.Previous != previous {
		v.changed(Receipt, receiptFile(release-1), "it is not the receipt that release %d names as the one before it", release)
	}
	return receipt
}

func (v *verifier) checkTables(ctx context.Context, receipt *publish.Receipt) {
	name, current := folder.ReleaseFile(receipt.Release), receipt.Release == v.history.Current
	sum, err := digest.File(v.Store.Path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if !v.pruned.Has(receipt.Release) && !v.history.Withdrawn.Has(receipt.Release) {
			v.changed(Release, name, "it has been deleted: tieout neither pruned nor withdrew release %d", receipt.Release)
		}
		return
	case err != nil:
		v.changed(Release, name, "it cannot be read: %v", err)
		return
	case v.history.Withdrawn.Has(receipt.Release):
		v.changed(Release, name, "release %d was withdrawn, and its tables are still there; delete this file", receipt.Release)
	case sum != receipt.SHA256:
		v.changed(Release, name, "it does not have the SHA-256 in its receipt")
	}
	v.Releases++
	// DuckDB would apply a log to the tables when a reader opens them.
	if _, err := v.Store.Read(ctx, name+".wal"); err == nil {
		v.changed(Release, name+".wal", "somebody has written to the release, and this log holds the changes")
	}
	if current && !sameFile(v.Store.Path(folder.Published), v.Store.Path(name)) {
		v.changed(Release, folder.Published, "the link does not lead to %s", name)
	}
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

func (v *verifier) checkProject(ctx context.Context, receipt *publish.Receipt) {
	if _, err := replay.Files(ctx, v.Store, receipt); err != nil {
		v.changed(Project, receipt.ProjectFile(), "the stored models of release %d are missing or changed", receipt.Release)
	}
}
