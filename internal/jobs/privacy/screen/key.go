package screen

import (
	"fmt"
	"os"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/land"
)

const shortestKey = 16

// Key returns the key that redacts. It refuses another than the warehouse has used, whose hashes would not join.
func Key(l *land.Ledger) ([]byte, error) {
	key := []byte(os.Getenv(contracts.KeyVariable))
	if len(key) < shortestKey {
		return nil, problem.New(fmt.Sprintf("redact needs a secret of %d or more characters in %s; "+
			"make one with `openssl rand -hex 32`, and keep it for as long as the warehouse", shortestKey, contracts.KeyVariable))
	}
	if l.KeyCheck != "" && l.KeyCheck != keyCheck(key) {
		return nil, problem.New(contracts.KeyVariable + " is not the key that earlier batches were redacted with, so their hashes would not join; set it to that key")
	}
	return key, nil
}

// UseKey returns the key that redacts, and binds the warehouse to it.
func UseKey(l *land.Ledger) ([]byte, error) {
	key, err := Key(l)
	if err == nil {
		l.KeyCheck = keyCheck(key)
	}
	return key, err
}

func keyCheck(key []byte) string { return Redacted(key, contracts.KeyVariable)[:16] }
