package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/kit/envvar"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/s3"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

const (
	defaultLease = 30 * time.Second
	leastLease   = 2 * time.Second
)

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Engine says what a project runs on.
type Engine struct {
	// EngineName is empty for the default, DuckDB.
	EngineName string
	Trino      Trino
}

// Trino says where a warehouse on that engine is.
type Trino struct {
	// URL names the coordinator and the user.
	URL      *url.URL
	Location s3.Location
	// Catalog is an Iceberg catalog, and StagingCatalog a Hive one.
	Catalog, StagingCatalog, Schema string
	// Lease is how long the lock outlives a writer that was killed.
	Lease time.Duration
}

func (e *Engine) keys() []yamlfile.Key {
	t := &e.Trino
	t.Catalog, t.StagingCatalog, t.Lease = "iceberg", "hive", defaultLease
	return []yamlfile.Key{
		yamlfile.Optional("engine", "what runs the models", yamlfile.Enum(&e.EngineName, "duckdb", "trino")),
		yamlfile.Optional("trino", "where the warehouse is under `engine: trino`", yamlfile.Object(
			yamlfile.Required("url", "the user and the coordinator, such as https://tieout@trino.example.com", yamlfile.Scalar(t.setURL)),
			yamlfile.Required("location", "the S3 prefix that tieout writes, such as s3://bucket/payments", yamlfile.Scalar(t.setLocation)),
			yamlfile.Required("schema", "the schema in which readers find the published tables", sqlName(&t.Schema)),
			yamlfile.Optional("catalog", "the Iceberg catalog that holds the tables", sqlName(&t.Catalog)),
			yamlfile.Optional("staging_catalog", "the Hive catalog through which Trino reads typed records", sqlName(&t.StagingCatalog)),
			yamlfile.Optional("lease", "how long the lock outlives a writer that was killed, such as 30s", yamlfile.Scalar(t.setLease)),
		)),
	}
}

func sqlName(to *string) yamlfile.Shape {
	return yamlfile.Scalar(func(text string, _ problem.Position) error {
		*to = text
		if !plainName.MatchString(text) {
			return fmt.Errorf("write a name of small letters, digits and underscores, not %q", text)
		}
		return nil
	})
}

func (t *Trino) setURL(text string, _ problem.Position) (err error) {
	// The text is left out of the errors, since it may hold a password.
	t.URL, err = url.Parse(text)
	if err != nil || t.URL.Scheme != "http" && t.URL.Scheme != "https" || t.URL.Host == "" || t.URL.User.Username() == "" || t.URL.RawQuery != "" {
		return errors.New("write the user and the coordinator, as in https://tieout@trino.example.com:8443")
	}
	if _, has := t.URL.User.Password(); has {
		return errors.New("leave the password out, and set TRINO_PASSWORD")
	}
	return nil
}

func (t *Trino) setLocation(text string, _ problem.Position) (err error) {
	if text, err = envvar.Text(text); err != nil {
		return err
	}
	t.Location, err = s3.Parse(strings.TrimRight(text, "/"))
	if err == nil && t.Location.Key == "" {
		return errors.New("name a prefix of its own, as in s3://bucket/payments")
	}
	return err
}

func (t *Trino) setLease(text string, _ problem.Position) (err error) {
	t.Lease, err = time.ParseDuration(text)
	if err != nil || t.Lease < leastLease {
		return fmt.Errorf("write a time of %s or more, such as 30s, not %q", leastLease, text)
	}
	return nil
}
