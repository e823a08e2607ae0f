package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseAge reads a length of time as Go does, and also in whole days, such as 7d.
func ParseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		age = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, fmt.Errorf("write a length of time such as 90m, 26h or 7d, not %q", text)
	}
	return age, nil
}

// Age writes a length of time as [ParseAge] reads it, without the units that are zero.
func Age(age time.Duration) string {
	const day = 24 * time.Hour
	if age > day && age%day == 0 {
		return fmt.Sprintf("%dd", age/day)
	}
	return strings.Replace(strings.Replace(age.String(), "m0s", "m", 1), "h0m", "h", 1)
}
