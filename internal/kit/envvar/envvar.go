// Package envvar lets a project's paths and URLs take parts from the environment.
// A variable that is not set is an error, never empty text.
package envvar

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Placeholder is valid anywhere in a URL but its port.
const Placeholder = "_secret_"

var (
	reference = regexp.MustCompile(`([:=]?)\$\{(\w+)\}`)
	// bare is $NAME as the whole name of a folder or a file. Elsewhere a $ is part of a name, as in ~$book.xlsx.
	bare = regexp.MustCompile(`^\$([A-Za-z_]\w*)$`)
)

// URL replaces each ${NAME}. After : or =, where a password or a parameter stands, the value is escaped.
func URL(text string) (string, error) {
	return expand(text, func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") })
}

// Path replaces each ${NAME}, a $NAME between slashes, and a leading ~/, as a shell would.
func Path(text string) (string, error) {
	names := strings.Split(text, "/")
	for i, name := range names {
		names[i] = bare.ReplaceAllString(name, "$${$1}")
	}
	if names[0] == "~" {
		names[0] = "${HOME}"
	}
	return Text(strings.Join(names, "/"))
}

// Text replaces each ${NAME} with its value as it is.
func Text(text string) (string, error) {
	return expand(text, func(value string) string { return value })
}

func expand(text string, escape func(string) string) (string, error) {
	if strings.Contains(Replace(text, ""), "${") {
		return "", problem.New("write a variable as ${NAME}, with letters, digits and underscores between the braces")
	}
	var err error
	expanded := reference.ReplaceAllStringFunc(text, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		before, value := parts[1], os.Getenv(parts[2])
		if value == "" {
			err = problem.New(fmt.Sprintf("the environment variable %s is not set", parts[2]))
		}
		if before != "" {
			value = escape(value)
		}
		return before + value
	})
	return expanded, err
}

// Replace puts the same text in the place of each ${NAME}.
func Replace(text, with string) string { return reference.ReplaceAllString(text, "${1}"+with) }
