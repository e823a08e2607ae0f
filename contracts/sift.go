package contracts

import (
	"bufio"
	"bytes"
	"io"
	"slices"
)

// Screen says what to keep out of a file.
type Screen struct {
	// Forbid and Redact are paths, as a [Source] holds them. Key is for Redact.
	Forbid, Redact []string
	Key            []byte
	// Forgotten, unless nil, are the subjects whose records are taken out.
	Forgotten *Forgotten
	// Siblings are further sources whose subject fields count.
	Siblings []*Source
	// Lines reads the file as lines that cannot be parsed, for one that its contract no longer fits.
	Lines bool
	// Cut, unless 0, is the position of a record to take out whatever it holds.
	Cut int64
}

// Screens reports whether a screen could refuse or change a file of this source.
func (s *Source) Screens(screen Screen) bool {
	return len(screen.Forbid)+len(screen.Redact) > 0 || slices.ContainsFunc(s.holders(screen), func(holder *Source) bool {
		return slices.ContainsFunc(holder.Fields, func(f Field) bool { return screen.Forgotten.covers(f.Subject) })
	})
}

// Sifted is what a screen did to a file.
type Sifted struct {
	// Records is how many the file held, as [Source.Survey] counts them.
	Records int64
	// Last is the position of the last of them.
	Last int64
	// Changed is false when the file may be kept as it is.
	Changed bool
	// Erased totals the source's records that were taken out.
	Erased Erased
	// Mentions counts the records that stay although they hold a forgotten value
	// outside their subject fields. It is 0 unless the values are at hand.
	Mentions int64
}

// sifter is one call of [Source.Sift].
type sifter struct {
	Sifted
	Screen
	file     *file
	out      *bufio.Writer // keeps its first error for Flush
	guard    *guard
	seekers  []*seeker
	farewell farewell
}

// Sift writes a file as the screen lets it through: as UTF-8 and not compressed, with
// every record that stays on its line and at its position. A forbidden field is a
// [problem.Refusal], which may come after the records above it were written.
func (s *Source) Sift(r io.Reader, w io.Writer, screen Screen) (Sifted, error) {
	f, err := s.openFor(r, screen)
	if err != nil {
		return Sifted{}, err
	}
	defer f.close()
	t := &sifter{Screen: screen, file: f, out: bufio.NewWriterSize(w, 64<<10), seekers: s.seekers(f, screen), farewell: s.newFarewell(f)}
	if t.guard, err = s.newGuard(f, screen); err != nil {
		return Sifted{}, err
	}
	if s.encoding != nil || f.transcoded {
		_, _ = t.out.Write(byteOrderMark) // it overrides the declared encoding
	}
	if err := t.top(); err != nil {
		return Sifted{}, err
	}
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	for !f.ended {
		used, err := f.cut(b, blockBytes)
		if err == nil {
			err = t.block(b, used)
		}
		if err != nil {
			return Sifted{}, err
		}
	}
	t.Erased = t.farewell.total()
	return t.Sifted, t.out.Flush()
}

func (s *Source) openFor(r io.Reader, screen Screen) (*file, error) {
	if !screen.Lines {
		return s.open(r)
	}
	f, head, err := s.openText(r)
	if err == nil {
		f.begin(head, 0)
	}
	return f, err
}

// top passes on what stands above the records. A title above a header is text that cannot be parsed.
func (t *sifter) top() error {
	top, title := t.file.head[:t.file.start], 0
	if table := t.file.table; table != nil && table.header != nil {
		title = bytes.LastIndex(top, table.header)
	}
	for line := range bytes.SplitAfterSeq(top[:title], []byte{t.file.newline}) {
		if t.guard != nil {
			t.guard.record = line
			if t.guard.search(); t.guard.forbidden != "" {
				return refuse("a line above the header holds %s, which %s forbids; nothing was stored", t.guard.forbidden, t.guard.source.Path)
			}
		}
		redacted := len(t.Redact) > 0 && len(bytes.TrimSpace(line)) > 0
		if redacted || slices.ContainsFunc(t.seekers, func(k *seeker) bool { return k.anywhere(line) }) {
			t.replace(line, nil)
		} else {
			t.write(line)
		}
	}
	t.write(top[title:])
	return nil
}

func (t *sifter) block(b *block, used int) error {
	done := 0
	for _, at := range b.records {
		record := b.data[at.start:at.end]
		t.Last = at.position
		kept, err := t.judge(record, at)
		if err != nil {
			return err
		}
		if !bytes.Equal(kept, record) {
			t.write(b.data[done:at.start])
			t.replace(record, kept)
			done = int(at.end)
		}
	}
	t.Records += int64(len(b.records))
	t.write(b.data[done:used])
	return nil
}

// judge returns what stands for a record, which is nothing for a forgotten subject's.
func (t *sifter) judge(record []byte, at span) (kept []byte, err error) {
	if kept = record; t.guard != nil {
		if kept, err = t.guard.pass(record, at.line); err != nil {
			return nil, err
		}
	}
	if at.position == t.Cut {
		return nil, t.farewell.add(kept, at)
	}
	for _, k := range t.seekers {
		// An erasure may name the value or its hash.
		if k.finds(record) || len(t.Redact) > 0 && k.finds(kept) {
			return nil, t.farewell.add(kept, at)
		}
	}
	if t.Forgotten != nil && t.Forgotten.values != nil && t.Forgotten.In(kept) {
		t.Mentions++
	}
	return kept, nil
}

// replace writes text in the place of old, and as many line ends as keep later records on their lines.
func (t *sifter) replace(old, text []byte) {
	t.Changed = true
	t.write(text)
	t.write(bytes.Repeat([]byte{t.file.newline}, int(t.file.countLines(old)-t.file.countLines(text))))
}

func (t *sifter) write(text []byte) {
	if t.file.transcoded {
		// Bytes that were not valid in the file's encoding must not be valid in UTF-8.
		text = bytes.ReplaceAll(text, replacementCharacter, []byte{0xff})
	}
	_, _ = t.out.Write(text)
}

// Unknown returns a source with no fields, to read a file as lines when its own source is lost.
func Unknown() *Source { return &Source{Format: JSONL, layout: newLayout("")} }
