// Package zones knows time zones by name, and holds an engine's rules for one, so
// that a time is typed by the same rules that SQL later cuts it into days by.
package zones

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that names are known on machines without a zone database
)

// Find returns the zone with a name that a user wrote.
func Find(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || strings.HasPrefix(strings.ToLower(name), "local") {
		return nil, fmt.Errorf("unknown zone %q; write a name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// IsUTC reports whether a zone's name, which is empty where none was declared, stands for UTC.
func IsUTC(name string) bool {
	return slices.Contains([]string{"", "UTC", "Etc/UTC", "GMT", "Etc/GMT"}, name)
}
