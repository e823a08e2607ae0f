package draft

import (
	"errors"
	"hash/maphash"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/column"
)

// maxHashes bounds the memory spent on proving ids unique, at eight bytes each.
const maxHashes = 24 << 20

var seed = maphash.MakeSeed()

// rehearse types the files by the drafted contract, to learn what the models must allow for.
func (d *draft) rehearse(source *contracts.Source) error {
	var inputs []contracts.Input
	for _, path := range d.paths {
		inputs = append(inputs, contracts.Input{File: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }})
	}
	scan := source.Scan(inputs, false)
	candidate := d.grainCandidate()
	unique, err := drain(scan.Cursor(), candidate)
	if err := errors.Join(err, scan.Close()); err != nil {
		return err
	}
	if unique {
		d.Grain = d.Fields[candidate].name
	} else if candidate >= 0 {
		d.Repeats = d.Fields[candidate].name
	}
	d.allowFor(scan.Totals())
	return nil
}

// grainCandidate picks the field named id, or else the first that is named like one.
// Later ids mostly point at other things, and are unique only by luck.
func (d *draft) grainCandidate() int {
	chosen := -1
	for i, f := range d.Fields {
		usable := !f.optional && (f.typ == "text" || f.typ == "bigint") && f.profile.scalars <= maxHashes
		if usable && (f.name == "id" || chosen < 0 && keyName.MatchString(f.name)) {
			chosen = i
		}
	}
	return chosen
}

// drain reads all rows, and reports whether a column is unique: different hashes prove different values.
func drain(cursor column.Cursor, index int) (unique bool, err error) {
	var hashes []uint64
	for {
		chunk, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(hashes)
			return len(hashes) > 0 && len(slices.Compact(hashes)) == len(hashes), nil
		}
		if err != nil {
			return false, err
		}
		if index < 0 {
			continue
		}
		v, start := &chunk.Vectors[index], uint32(0)
		for _, n := range v.Ints {
			hashes = append(hashes, uint64(n))
		}
		for _, end := range v.Ends {
			hashes, start = append(hashes, maphash.Bytes(seed, v.Bytes[start:end])), end
		}
	}
}

func (d *draft) allowFor(batches []contracts.Totals) {
	reasons, signs := map[string]bool{}, map[string]map[string]int64{}
	for _, totals := range batches {
		d.MaxRejects = max(d.MaxRejects, totals.Records-totals.Typed)
		for _, r := range totals.Rejects {
			reasons[r.Reason] = true
		}
		for label, lines := range totals.Signs {
			maps.Copy(lines, signs[label])
			signs[label] = lines
		}
	}
	d.Reasons = slices.Sorted(maps.Keys(reasons))
	allowSigns(d.Fields, "", signs)
}

func allowSigns(fields []*field, prefix string, signs map[string]map[string]int64) {
	for _, f := range fields {
		allowSigns(f.members, prefix+f.name+".", signs)
		if len(signs[prefix+f.name]) < 2 {
			continue
		}
		f.alsoGuess("several currency signs appear, so the amounts do not add up")
		if f.element != nil {
			f = f.element
		}
		f.mixedSigns = true
	}
}

// chooseTotals sums the amounts, by currency if there is one and otherwise by some field with few values.
func (d *draft) chooseTotals() {
	taken := names{}
	for _, f := range d.Fields {
		taken.claim(f.name)
		p := f.profile
		number := strings.HasPrefix(f.typ, "decimal") || f.typ == "bigint" && countName.MatchString(f.name)
		if number && !f.mixedSigns && !keyName.MatchString(f.name) && !unsummedName.MatchString(f.name) {
			d.Sums = append(d.Sums, f.name)
		}
		if f.typ != "text" || f.optional {
			continue
		}
		few := len(p.distinct) > 1 && len(p.distinct) <= maxFewDistinct && 2*int64(len(p.distinct)) <= p.scalars
		if currencyName.MatchString(f.name) && !currencyName.MatchString(d.By) || d.By == "" && few {
			d.By = f.name
		}
	}
	d.Count = taken.claim("records")
}
