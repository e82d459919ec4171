// Package dotenv splits a .env file into statements, for config to read and init to edit.
package dotenv

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
)

const (
	maxQuotedLines = 200
	// dollar stands in for $, since godotenv would silently drop the $SS of pa$SS.
	dollar = "\uFDD2"
)

// Statement is a line, or several within quotes. A comment or a blank line has no Name.
type Statement struct {
	// Value is without its quotes, and with no reference expanded.
	Name, Value string
	// Literal is set by single quotes, in which nothing is a reference.
	Literal bool
	// Text is as it was written, line ends included, from Line on.
	Text string
	Line int
}

// Assign writes a statement in single quotes. It reports false for a value that they cannot hold.
func Assign(name, value string) (Statement, bool) {
	statement := Statement{Name: name, Value: value, Literal: true, Text: name + "='" + value + "'\n"}
	return statement, !strings.ContainsAny(value, "'\r\n") && !strings.HasSuffix(value, `\`)
}

// Parse hands godotenv one statement at a time, as its own errors have no line and quote the source.
func Parse(path, text string) (statements []Statement, err error) {
	lines := regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`).FindAllString(text, -1)
	comment := regexp.MustCompile(`^([^='"]+=[^'"]*?)\s+#.*`) // godotenv reads `A= # note` as a value
	for at := 0; at < len(lines); {
		statement, taken := first(lines[at:], comment)
		if taken == 0 {
			return nil, fmt.Errorf("%s:%d: write each line as NAME=value, with any quotes closed", path, at+1)
		}
		statement.Line = at + 1
		statements, at = append(statements, statement), at+taken
	}
	return statements, nil
}

// first reads the statement that lines start with, and counts its lines: none if it is faulty.
func first(lines []string, comment *regexp.Regexp) (s Statement, taken int) {
	hide := strings.NewReplacer(`\$`, `\$`, "$", dollar)
	for taken = 1; taken <= min(len(lines), maxQuotedLines); taken++ {
		s.Text = strings.Join(lines[:taken], "")
		values, err := godotenv.Unmarshal(hide.Replace(comment.ReplaceAllString(s.Text, "$1")) + "\n")
		if err != nil && strings.HasPrefix(err.Error(), "unterminated") {
			continue
		}
		if err != nil || len(values) > 1 {
			break
		}
		for name, value := range values {
			if name == "" || strings.ContainsAny(name, " \t\r") {
				return s, 0
			}
			_, written, _ := strings.Cut(lines[0], "=")
			s.Name, s.Value = name, strings.ReplaceAll(value, dollar, "$")
			s.Literal = strings.HasPrefix(strings.TrimSpace(written), "'")
		}
		return s, taken
	}
	return s, 0
}
