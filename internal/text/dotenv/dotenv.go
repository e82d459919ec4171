// Package dotenv splits a .env file into statements, for config to read and init to edit.
package dotenv

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// statement matches NAME=value, a comment or a blank line, with its line end. Its groups
// are the name, and the value in single quotes, in double quotes or in none.
var statement = sync.OnceValue(func() *regexp.Regexp {
	const value = `(?:'((?:\\'|[^'])*)'(?:#[^\r\n]*)?|"((?:[^"\\]|\\(?s:.))*)"(?:#[^\r\n]*)?|([^\s'"][^\r\n]*?))`
	return regexp.MustCompile(`\A[ \t]*(?:(?:export[ \t]+)?([\pL\pN_.-]+)[ \t]*[=:](?:[ \t]*` + value + `)??(?:[ \t]+#[^\r\n]*)?|#[^\r\n]*)?[ \t]*(?:\r\n|\r|\n|\z)`)
})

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

// Parse splits a file's text. Its error names the line and quotes none of it, as that may hold a secret.
func Parse(path, text string) (statements []Statement, err error) {
	lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	escape := regexp.MustCompile(`\\.`)
	for line := 1; text != ""; {
		match := statement().FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%s:%d: write each line as NAME=value, with any quotes closed", path, line)
		}
		literal, quoted, bare := match[2], escape.ReplaceAllStringFunc(match[3], unescape), strings.ReplaceAll(match[4], `\$`, "$")
		value := strings.ReplaceAll(literal+quoted+bare, "\r\n", "\n")
		statements = append(statements, Statement{Name: match[1], Value: value, Literal: literal != "", Text: match[0], Line: line})
		line += strings.Count(lineEnds.Replace(match[0]), "\n")
		text = text[len(match[0]):]
	}
	return statements, nil
}

func unescape(escape string) string {
	return cmp.Or(map[string]string{`\n`: "\n", `\r`: "\r"}[escape], escape[1:])
}
