package duck

import (
	"crypto/rand"
	"database/sql/driver"

	"github.com/duckdb/duckdb-go/v2"
)

// Map implements [engine.Mapper]. The function lasts as long as the engine, under a name that no user's SQL can know.
func (s *session) Map(apply func(string) string) (string, error) {
	text, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return "", err
	}
	name := "_map_" + rand.Text()
	return name, duckdb.RegisterScalarUDF(s.conn, name, &textFunction{text, apply})
}

type textFunction struct {
	text  duckdb.TypeInfo
	apply func(string) string
}

func (m *textFunction) Config() duckdb.ScalarFuncConfig {
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{m.text}, ResultTypeInfo: m.text}
}

func (m *textFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) { return m.apply(values[0].(string)), nil }}
}
