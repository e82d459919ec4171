package rules

import (
	"go/ast"
	"go/types"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachPhraseHasTheSameArgumentsInBothLanguages(t *testing.T) {
	checked := 0
	for _, file := range sources(t) {
		for node := range ast.Preorder(file.syntax) {
			literal, ok := node.(*ast.CompositeLit)
			if !ok {
				continue
			}
			words := writtenFields(literal)
			english, written := words["En"]
			if !written {
				continue
			}
			assert.NotEmpty(t, words["Zh"], "%s: %s", file.path, english)
			assert.Equal(t, blanks(english), blanks(words["Zh"]), "%s: %s", file.path, english)
			if twoWords.MatchString(english) {
				assert.Regexp(t, `\p{Han}`, words["Zh"], "%s: %s", file.path, english)
			}
			checked++
		}
	}
	assert.Greater(t, checked, 200)
}

var (
	twoWords = regexp.MustCompile(`[a-z]{2} [a-z]{2}`)
	verb     = regexp.MustCompile(`%(?:\[(\d)\])?([^a-zA-Z%]*[a-zA-Z])|%%`)
)

// writtenFields returns the fields whose values are strings in quotes, or sums of them.
func writtenFields(literal *ast.CompositeLit) map[string]string {
	fields := map[string]string{}
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok {
			for node := range ast.Preorder(field.Value) {
				if part, ok := node.(*ast.BasicLit); ok {
					text, _ := strconv.Unquote(part.Value)
					fields[types.ExprString(field.Key)] += text
				} else if _, isCall := node.(*ast.CallExpr); isCall {
					break
				}
			}
		}
	}
	return fields
}

// blanks returns a format's verbs by the number of their argument.
func blanks(format string) map[int]string {
	verbs, argument := map[int]string{}, 0
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[0] == "%%" {
			continue
		}
		if argument++; match[1] != "" {
			argument, _ = strconv.Atoi(match[1])
		}
		verbs[argument] = match[2]
	}
	return verbs
}
