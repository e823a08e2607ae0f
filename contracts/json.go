package contracts

// jsonSplitter finds the cells of a layout in JSON values, checking all of the text on the way.
//
// Records nearly always have their keys in the order of the record before. So
// each key remembers which came after it, and a right guess replaces scanning
// and looking up a name by comparing two words.
type jsonSplitter struct {
	layout  *place
	cells   []cell
	objects []object // by slot
	// unread collects the keys that no field reads, if they have not been noted.
	unread *unreadKeys
}

// object is what has been learnt about the JSON objects at one place.
type object struct {
	start key // stands before the first key
	keys  map[string]*key
	loose *key // the last key to fill this object's own cell by a loose match
}

// key is one way of writing a key.
type key struct {
	// lead is all the text from the previous value to this one, such as `, "id": `.
	lead        string
	words, mask [2]uint64 // the first 16 bytes of lead
	next        *key
	place       *place // nil when the contract does not read it
	loose       bool
	unreadKey
}

// Keys can be data, such as ids, so only so many are remembered.
const maxLearntKeys, maxLearntLead = 4096, 256

func newJSONSplitter(layout *place, unread *unreadKeys) *jsonSplitter {
	return &jsonSplitter{layout, make([]cell, len(layout.all)), make([]object, len(layout.all)), unread}
}

func (s *jsonSplitter) split(record []byte) ([]cell, flaw) {
	end := s.element(record, skipSpace(record, 0))
	if fl := ending(record, end); fl != sound {
		return nil, fl
	}
	if s.cells[0].form != jsonObject {
		return nil, notObject
	}
	return s.cells, sound
}

// element splits the one value that starts at i.
func (s *jsonSplitter) element(b []byte, i int) int {
	clear(s.cells)
	return s.value(b, i, s.layout, 0)
}

func (s *jsonSplitter) value(b []byte, i int, at *place, depth int) int {
	end, written := 0, jsonObject
	if at.children != nil && peek(b, i) == '{' {
		end = s.object(b, i, at, depth+1)
	} else if end, written = skipValue(b, i, depth); at.children != nil && written != null {
		at.fill(s.cells, unreachable)
	}
	c := jsonCell(i, end, written)
	c.loose = s.cells[at.slot].loose
	s.cells[at.slot] = c
	return end
}

// jsonCell leaves out a string's quotes.
func jsonCell(start, end int, written form) cell {
	if written == jsonString || written == jsonEscaped {
		start, end = start+1, end-1
	}
	return cell{start: uint32(start), end: uint32(end), form: written}
}

func (s *jsonSplitter) object(b []byte, i int, at *place, depth int) int {
	o, cells := &s.objects[at.slot], s.cells
	for previous := &o.start; ; {
		k := previous.next
		switch {
		case k != nil && (k.leadsShort(b[i:]) || k.leads(b[i:])):
			i += len(k.lead)
		case peek(b, i) == '}':
			return i + 1
		default:
			if k, i = o.find(b, i, previous == &o.start, at); k == nil {
				return i
			}
			previous.next = k
		}
		previous = k

		// The usual case, in line: plain ASCII text under an exact key that comes once.
		if p := k.place; p != nil && peek(b, i) == '"' && !k.loose && p.children == nil && cells[p.slot].form == absent {
			if end := skipPlain(b, i+1); peek(b, end) == '"' {
				cells[p.slot] = cell{start: uint32(i + 1), end: uint32(end), form: jsonString}
				i = end + 1
				continue
			}
		}

		i = skipSpace(b, i)
		switch {
		case k.place == nil:
			s.unread.add(&k.unreadKey)
			i, _ = skipValue(b, i, depth)
		case (k.loose || cells[k.place.slot].form != absent) && !s.wins(k):
			i, _ = skipValue(b, i, depth)
		default:
			i = s.value(b, i, k.place, depth)
		}
		if i < 0 {
			return i
		}
	}
}

// wins settles whether k fills its cell: an exact key beats a loose one, and two of a kind are ambiguous.
func (s *jsonSplitter) wins(k *key) bool {
	c, o := &s.cells[k.place.slot], &s.objects[k.place.slot]
	switch {
	case c.form == absent:
		c.loose, o.loose = k.loose, k
		return true
	case c.loose == k.loose:
		c.form = repeated
		k.place.fill(s.cells, repeated)
		return false
	case k.loose:
		s.unread.add(&k.unreadKey)
		return false
	}
	s.unread.add(&o.loose.unreadKey)
	*c = cell{}
	k.place.fill(s.cells, absent)
	return true
}

// leadsShort is leads for most keys, and small enough to be inlined.
func (k *key) leadsShort(b []byte) bool {
	return len(k.lead) <= 16 && len(b) >= 16 && word(b, 0)&k.mask[0] == k.words[0] && word(b, 8)&k.mask[1] == k.words[1]
}

func (k *key) leads(b []byte) bool { return len(k.lead) <= len(b) && string(b[:len(k.lead)]) == k.lead }

// find reads the next key the slow way. It returns nil at the object's end, or at a flaw.
func (o *object) find(b []byte, from int, first bool, at *place) (*key, int) {
	i, more := nextItem(b, from, first, '}')
	if !more {
		return nil, i
	}
	name, i := skipKey(b, i)
	if i < 0 {
		return nil, i
	}
	if k := o.keys[string(b[from:i])]; k != nil {
		return k, i
	}
	var scratch []byte
	k := newKey(string(b[from:i]), string(unescape(b, name, &scratch)), at)
	if o.keys == nil {
		o.keys = map[string]*key{}
	}
	if len(o.keys) < maxLearntKeys && len(k.lead) <= maxLearntLead {
		o.keys[k.lead] = k
	}
	return k, i
}

func newKey(lead, name string, in *place) *key {
	at, exact := in.child(name)
	k := &key{lead: lead, place: at, loose: !exact}
	if !in.covered {
		k.label = dotted(in.label, name)
	}
	for i := range min(len(lead), 16) {
		k.words[i/8] |= uint64(lead[i]) << (i % 8 * 8)
		k.mask[i/8] |= 0xff << (i % 8 * 8)
	}
	return k
}
