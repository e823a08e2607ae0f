package memory

import (
	"strings"
	"testing"
)

// Fault 107: the budget follows the memory that there is, and not the cores alone.
func TestBudgets(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		cores                     int
		has, setting, bytes, most int64
		threads                   int
		advice                    string
	}{
		{cores: 2, has: 20480, bytes: 768, most: 16384, threads: 2, advice: "of the 20 GiB"},
		{cores: 16, has: 20480, bytes: 4096, most: 16384, threads: 16, advice: "container"},
		{cores: 64, has: 1536, bytes: 768, most: 1024, threads: 3, advice: "container"},
		{cores: 64, has: 384, bytes: 192, most: 256, threads: 1, advice: "container"},
		{cores: 64, has: 20480, setting: 512, bytes: 512, most: 512, threads: 2, advice: "`memory: 1024MiB`"},
		{cores: 64, has: 1536, setting: 8192, bytes: 1024, most: 1024, threads: 4, advice: "container"},
	} {
		b := machine{c.cores, c.has * mib}.budget(c.setting * mib)
		if b.Bytes != c.bytes*mib || b.Most != c.most*mib || b.Threads != c.threads || !strings.Contains(b.Advice(b.Most), c.advice) {
			t.Errorf("%+v gives %d MiB up to %d, %d threads, and %q", c, b.Bytes/mib, b.Most/mib, b.Threads, b.Advice(b.Most))
		}
	}
}
