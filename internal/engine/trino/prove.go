package trino

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/trino/dialect"
	"github.com/tieout/tieout/internal/kit/problem"
)

const plainLayout = "set iceberg.object-store-layout.enabled=false in the catalog's properties"

// Connect returns an engine that knows no project yet, once the server has
// shown that it works as tieout assumes. Releases of Trino and their settings differ.
func (s *Store) Connect(ctx context.Context) (*Engine, error) {
	// This goes first by itself, so that a server that cannot be reached is tried once.
	if err := dialect.ProveDecimals(ctx, s.server); err != nil {
		return nil, err
	}
	var proofs errgroup.Group
	proofs.Go(func() error { return dialect.ProvePlans(ctx, s.server) })
	proofs.Go(func() error { return proveLayout(ctx, s.server, s.config.Catalog) })
	return s.newEngine(), proofs.Wait()
}

// proveLayout refuses a catalog that puts a hash in the paths of data files, where no part would find its own.
func proveLayout(ctx context.Context, server dialect.Server, catalog string) error {
	hashed, err := server.Query(ctx, `
		select 1 from system.metadata.table_properties
		where property_name = 'object_store_layout_enabled' and default_value = 'true' and catalog_name = `+engine.Literal(catalog))
	if err != nil {
		return fmt.Errorf("read the settings of the catalog %s: %w", catalog, err)
	}
	if len(hashed.Rows) > 0 {
		return problem.New(fmt.Sprintf("the catalog %s scatters a table's files, so tieout could neither check nor delete them; %s", catalog, plainLayout))
	}
	return nil
}

// errScattered is for a table that has rows and no files where they belong, whatever its catalog says now.
func (s *partTable) errScattered() error {
	return problem.New(fmt.Sprintf("the files of %s are not in %s, so tieout can neither check nor delete them; %s, drop that table, and build again",
		s.store.table(s.table), s.store.URL(s.table.Name+partPrefix+"…"), plainLayout))
}
