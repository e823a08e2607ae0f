package config

import "github.com/tieout/tieout/internal/yamlfile"

// Engine says what a project runs on.
type Engine struct {
	// EngineName is empty for the default, DuckDB.
	EngineName string
}

func (e *Engine) keys() []yamlfile.Key {
	return []yamlfile.Key{
		yamlfile.Optional("engine", "what runs the models", yamlfile.Enum(&e.EngineName, "duckdb")),
	}
}
