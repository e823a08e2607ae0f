// Package envvar lets a project's URLs take their secrets from the environment.
package envvar

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/problem"
)

var reference = regexp.MustCompile(`([:=]?)\$\{(\w+)\}`)

// Expand replaces each ${NAME} in a URL. After : or =, where a password or a
// parameter stands, the value is escaped.
func Expand(text string) (string, error) {
	var err error
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		before, value := parts[1], os.Getenv(parts[2])
		if value == "" {
			err = problem.New(fmt.Sprintf("the environment variable %s is not set", parts[2]))
		}
		if before != "" {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		return before + value
	}), err
}

// Mask replaces each ${NAME} with a placeholder that is valid anywhere in a URL.
func Mask(text string) string { return reference.ReplaceAllString(text, "${1}"+Placeholder) }

// Placeholder is what [Mask] leaves.
const Placeholder = "_secret_"
