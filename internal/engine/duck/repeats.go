package duck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/duck/repeat"
	"github.com/tieout/tieout/internal/record/column"
)

const (
	siftFunction = "tieout_sift"
	// sieveShare says what part of the memory budget hashes may take: a third.
	sieveShare = 3
)

func hashOf(key []string) string {
	if len(key) == 0 {
		return "0::ubigint"
	}
	return "hash(" + engine.Idents(key) + ")"
}

// sift returns an expression that is 0 and hands each row's hash to add, until the next is asked for.
func (s *session) sift(add func([]uint64), key []string) string {
	s.engine.sieves.byToken.Store(s.token, func(hashes []uint64) {
		s.metGo.Store(true)
		add(hashes)
	})
	return fmt.Sprintf("%s(%d::bigint, %s)", siftFunction, s.token, hashOf(key))
}

// hashKeys hands the hash of each row's key to add, and returns the number of rows.
func (s *session) hashKeys(ctx context.Context, add func([]uint64), relation string, key []string) (int64, error) {
	defer s.engine.sieves.byToken.Delete(s.token)
	return s.Exec(ctx, "select count("+s.sift(add, key)+") from "+relation)
}

// Repeats sifts the keys' hashes in Go, in a fraction of the time and memory that
// a GROUP BY takes. A collision only adds rows, and callers compare the real values.
func (s *session) Repeats(ctx context.Context, relation string, key []string) (string, error) {
	repeated, err := repeat.Find(s.engine.room.budget.Bytes/sieveShare, func(sieve *repeat.Sieve) error {
		_, err := s.hashKeys(ctx, sieve.Add, relation, key)
		return err
	})
	if err != nil {
		return "", err
	}
	return s.withHashes(ctx, relation, key, repeated)
}

// withHashes stages the rows whose key has one of the hashes, and returns "" if there are no hashes.
func (s *session) withHashes(ctx context.Context, relation string, key []string, repeated []uint64) (string, error) {
	if len(repeated) == 0 {
		return "", nil
	}
	halves := make([]int64, len(repeated))
	for i, h := range repeated {
		halves[i] = int64(h >> 1)
	}
	hashes, err := s.Feed(ctx, column.Bigints("h", halves), int64(len(halves)))
	if err != nil {
		return "", err
	}
	rows, _, err := s.Stage(ctx, fmt.Sprintf("select * from %s where (%s >> 1)::bigint in (select h from %s)", relation, hashOf(key), hashes))
	return rows, err
}

// sieves is the SQL function that hands hashes to the Go function with a random token.
type sieves struct {
	byToken sync.Map
	config  duckdb.ScalarFuncConfig
}

func (ss *sieves) register(conn *sql.Conn) error {
	token, err1 := duckdb.NewTypeInfo(duckdb.TYPE_BIGINT)
	hash, err2 := duckdb.NewTypeInfo(duckdb.TYPE_UBIGINT)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	ss.config = duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{token, hash}, ResultTypeInfo: token, Volatile: true}
	return duckdb.RegisterScalarUDF(conn, siftFunction, ss)
}

func (ss *sieves) Config() duckdb.ScalarFuncConfig { return ss.config }

func (ss *sieves) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: ss.sift, ScalarBinder: keepContext}
}

func (ss *sieves) sift(_ context.Context, state *duckdb.ChunkIteratorState) error {
	chunk := state.GetInputChunk()
	rows := chunk.GetSize()
	tokens, err1 := chunk.GetVector(0)
	hashes, err2 := chunk.GetVector(1)
	if err := errors.Join(err1, err2); err != nil || rows == 0 {
		return err
	}
	add, ok := ss.byToken.Load(values[int64](handle(tokens), 1)[0])
	if !ok {
		return errors.New("no such sieve")
	}
	add.(func([]uint64))(values[uint64](handle(hashes), rows))
	clear(values[int64](handle(state.GetResultVector()), rows))
	return nil
}

// keepContext gives a function its context when it is bound. Otherwise the driver sets that on first use, from several threads at once.
func keepContext(ctx context.Context, _ []duckdb.ScalarUDFArg) (context.Context, error) {
	return ctx, nil
}
