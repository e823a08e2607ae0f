package draft

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/column"
)

// These keep a profile small whatever the data. Beyond them a value is drafted as json.
const (
	maxDepth       = 4
	maxNestedKeys  = 64
	maxKeys        = 20_000 // in all
	maxFewDistinct = 24
)

// profile is what all the values at one key have shown.
type profile struct {
	key      string
	members  []*profile
	byKey    map[string]*profile
	elements *profile
	crowded  bool // some members were left out

	nulls, objects, lists, scalars int64

	// Of the scalars:
	strings   int64 // JSON strings
	blanks    int64
	nullWords []string
	values    int64 // neither blank nor a null word
	distinct  map[string]bool
	booleans  int64

	point, comma numberReading
	leadingZero  bool
	decorated    bool // some value is more than digits and a minus
	hasComma     bool
	hasClock     bool

	date, timestamp, timestamptz, dayFirst, monthFirst timeReading
}

// reading counts the values that one way of reading fits.
type reading struct{ fits, misses int64 }

// hopeless spares trying every text of a large file as a number and a date.
func (r *reading) hopeless() bool { return r.misses > 1000 && r.misses > r.fits }

func (r *reading) note(fits bool) {
	if fits {
		r.fits++
	} else {
		r.misses++
	}
}

type numberReading struct {
	reading
	contracts.Digits
}

type timeReading struct {
	reading
	formats []string
}

// profiler gathers the profile of a group's records.
type profiler struct {
	probe contracts.Probe
	keys  int
	// columns are a CSV group's names in its first file; other files may differ in letter case.
	columns []string
}

func (pr *profiler) add(p *profile, v contracts.Value, depth int) {
	switch {
	case v.IsNull():
		p.nulls++
	case v.IsObject():
		p.objects++
		for key, item := range v.Items() {
			if member := pr.member(p, key, depth); member != nil {
				pr.add(member, item, depth+1)
			}
		}
	case v.IsList():
		p.lists++
		for _, item := range v.Items() {
			if depth >= maxDepth {
				break
			}
			if p.elements == nil {
				p.elements = new(profile)
			}
			pr.add(p.elements, item, depth+1)
		}
	default:
		p.scalars++
		if v.IsString() {
			p.strings++
		}
		pr.addText(p, bytes.TrimSpace(v.Text()))
	}
}

func (pr *profiler) member(p *profile, key []byte, depth int) *profile {
	if member := p.byKey[string(key)]; member != nil {
		return member
	}
	if depth >= maxDepth || depth > 0 && len(p.members) == maxNestedKeys || pr.keys == maxKeys {
		p.crowded = true
		return nil
	}
	name := string(key)
	if p.byKey == nil {
		p.byKey = map[string]*profile{}
	}
	if i := slices.IndexFunc(pr.columns, func(c string) bool { return strings.EqualFold(c, name) }); i >= 0 && !slices.Contains(pr.columns, name) {
		p.byKey[name] = p.byKey[pr.columns[i]]
	} else {
		p.byKey[name] = &profile{key: name}
		p.members = append(p.members, p.byKey[name])
		pr.keys++
	}
	return p.byKey[name]
}

var (
	nullWords    = []string{"n/a", "#n/a", "na", "null", "nil", "none", "unknown", "nan", "-", "--", `\n`}
	booleanWords = []string{"true", "false", "yes", "no"}
	numericDate  = regexp.MustCompile(`^\d\d?([-/.])\d\d?[-/.]\d{4}( \d\d?:\d\d(:\d\d)?( [AaPp][Mm])?)?$`)
)

func isOneOf(text []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, string(text)) })
}

func (pr *profiler) addText(p *profile, text []byte) {
	if len(p.distinct) <= maxFewDistinct && !p.distinct[string(text)] {
		if p.distinct == nil {
			p.distinct = map[string]bool{}
		}
		p.distinct[string(text[:min(len(text), 100)])] = true
	}
	switch {
	case len(text) == 0:
		p.blanks++
		return
	case isOneOf(text, nullWords):
		if !slices.Contains(p.nullWords, string(text)) {
			p.nullWords = append(p.nullWords, string(text))
		}
		return
	case isOneOf(text, booleanWords):
		p.booleans++
	}
	p.values++
	pr.addNumber(p, text)
	pr.addTime(p, text)
}

func (pr *profiler) addNumber(p *profile, text []byte) {
	point, comma := p.point.try(&pr.probe, text, '.'), p.comma.try(&pr.probe, text, ',')
	if point || comma {
		p.leadingZero = p.leadingZero || len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9'
		p.decorated = p.decorated || len(bytes.TrimLeft(text, "-0123456789")) > 0
		p.hasComma = p.hasComma || bytes.IndexByte(text, ',') >= 0
	}
}

func (r *numberReading) try(probe *contracts.Probe, text []byte, mark byte) bool {
	if r.hopeless() {
		return false
	}
	digits, fits := probe.Number(text, mark)
	if r.note(fits); fits {
		r.Whole, r.Places = max(r.Whole, digits.Whole), max(r.Places, digits.Places)
	}
	return fits
}

func (pr *profiler) addTime(p *profile, text []byte) {
	try := func(r *timeReading, kind column.Kind) {
		if !r.hopeless() {
			r.note(pr.probe.Time(text, kind, r.formats))
		}
	}
	try(&p.date, column.Date)
	try(&p.timestamp, column.Timestamp)
	try(&p.timestamptz, column.Timestamptz)
	p.hasClock = p.hasClock || bytes.IndexByte(text, ':') >= 0
	if p.dayFirst.formats == nil && p.values <= 1000 {
		p.guessFormats(text)
	}
	if p.dayFirst.formats != nil {
		try(&p.dayFirst, column.Timestamp)
		try(&p.monthFirst, column.Timestamp)
	}
}

// guessFormats makes the two formats that a text such as 04/05/2025 10:30 could have.
func (p *profile) guessFormats(text []byte) {
	parts := numericDate.FindSubmatch(text)
	if parts == nil {
		return
	}
	separator := string(parts[1])
	rest := separator + "%Y"
	if parts[2] != nil {
		rest += " %H:%M"
	}
	if parts[3] != nil {
		rest += ":%S"
	}
	if parts[4] != nil {
		rest = strings.Replace(rest, "%H", "%I", 1) + " %p"
	}
	p.dayFirst.formats = []string{"%d" + separator + "%m" + rest}
	p.monthFirst.formats = []string{"%m" + separator + "%d" + rest}
}
