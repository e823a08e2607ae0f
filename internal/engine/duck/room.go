package duck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/tieout/tieout/internal/kit/memory"
)

// outOfMemory is DuckDB's word that a statement needs more than it can spill, as a sort of wide rows does.
type outOfMemory string

func (e outOfMemory) Error() string { return string(e) }

// limits are those of a DuckDB.
type limits struct {
	bytes   int64
	threads int
}

// room makes room in a DuckDB for a statement that ran out of memory.
type room struct {
	db     *sql.DB
	budget memory.Budget

	mu  sync.Mutex
	now limits
}

func newRoom(db *sql.DB, budget memory.Budget) *room {
	return &room{db: db, budget: budget, now: limits{budget.Bytes, budget.Threads}}
}

// run tries a statement until it has room enough, or there is no more. A try
// is spent once it has taken rows from Go or given any, and is then the last.
func (r *room) run(ctx context.Context, try func() (spent bool, err error)) error {
	for {
		tried := r.limits()
		spent, err := try()
		if _, short := errors.AsType[outOfMemory](err); !short {
			return err
		}
		next := r.after(tried)
		if spent || next == tried {
			return fmt.Errorf("%w; %s", err, r.budget.Advice(tried.bytes))
		}
		if err := r.change(ctx, tried, next); err != nil {
			return err
		}
	}
}

func (r *room) limits() limits {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.now
}

// after doubles the memory while the budget allows, and then has one thread do the work.
func (r *room) after(l limits) limits {
	if l.bytes < r.budget.Most {
		return limits{min(2*l.bytes, r.budget.Most), l.threads}
	}
	return limits{l.bytes, 1}
}

// change does nothing if another statement has made room in the meantime.
func (r *room) change(ctx context.Context, from, to limits) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.now != from {
		return nil
	}
	r.now = to
	_, err := r.db.ExecContext(ctx, fmt.Sprintf("set memory_limit = '%dB'; set threads = %d", to.bytes, to.threads))
	return plain(ctx, err)
}
