package contracts

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tieout/tieout/internal/record/column"
)

// UnixScales gives, for each format of counted time, the digits that make it microseconds.
var UnixScales = map[string]int{"unix_s": 6, "unix_ms": 3, "unix_us": 0}

const directives = "YymdebBaAHIMSfpzZFT%"

func checkFormat(format string, kind column.Kind) error {
	if _, counted := UnixScales[format]; counted {
		if kind != column.Timestamptz {
			return fmt.Errorf("format %s gives an instant; declare type: timestamptz", format)
		}
		return nil
	}
	var used []byte
	for rest := format; strings.Contains(rest, "%"); rest = rest[1:] {
		_, rest, _ = strings.Cut(rest, "%")
		rest = strings.TrimPrefix(rest, "-")
		if rest == "" || !strings.Contains(directives, rest[:1]) {
			return fmt.Errorf("format %q has an unknown directive; choose from%s", format, strings.TrimSuffix(strings.ReplaceAll(directives, "", " %"), " %"))
		}
		used = append(used, rest[0])
	}
	switch {
	case !bytes.ContainsAny(used, "YyF") || !bytes.ContainsAny(used, "mbBF"):
		return fmt.Errorf(`format %q needs a year and a month, as in "%%d/%%m/%%Y %%H:%%M"; or write unix_s, unix_ms or unix_us`, format)
	case bytes.ContainsRune(used, 'I') != bytes.ContainsRune(used, 'p'):
		return fmt.Errorf("format %q needs %%I and %%p together, or %%H alone", format)
	}
	return nil
}
