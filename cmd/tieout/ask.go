package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// canAsk reports whether somebody is there to answer a question.
func (c *cli) canAsk() bool { return !c.json && term.IsTerminal(int(os.Stdin.Fd())) }

// ask puts a question to which anything but yes is no.
func ask(question string) bool {
	fmt.Fprintf(os.Stderr, "\n%s [y/N] ", question)
	var answer string
	_, err := fmt.Scanln(&answer)
	return err == nil && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"))
}
