package rules

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// featureName matches a platform, a feature, a built-in group or one of its tools. It leaves out
// the names that are also plain words, such as files, memory and history.
var featureName = regexp.MustCompile(`(?i:telegram|feishu)|\b(?:lark|tg|lua|mcp|hooks?)\b|Lark|Lua|MCP|Hook|\b(?:lua|mcp|hook)[A-Z_]|(?i:schedul)|\bTerminal\b|` +
	`\bcap_(?:files|lua|web|memory|history|office|shell)|\b(?:files|web|memory|history|shell)_(?:read|write|edit|ls|fetch|search|save|run)\b`)

// namesIn returns the names of features and platforms in a file's identifiers and strings.
func namesIn(file source) (names []string) {
	for node := range ast.Preorder(file.syntax) {
		switch node := node.(type) {
		case *ast.Ident:
			names = append(names, featureName.FindAllString(node.Name, -1)...)
		case *ast.BasicLit:
			names = append(names, featureName.FindAllString(node.Value, -1)...)
		}
	}
	return names
}

// storedNames are words of stored formats and of other programs, which the core must read as they are.
var storedNames = map[string][]string{
	"agent/skills/programs.go":         {"shell_run"},        // in the allowed-tools of published skills
	"internal/store/inbox_released.go": {"hooks", "schedul"}, // rows of earlier releases
	"internal/store/work.go":           {"schedul"},          // a queue of earlier releases
	"internal/store/postgres_river.go": {"schedul"},          // River's ScheduledAt
}

func TestTheCoreNamesNoFeatureOrPlatform(t *testing.T) {
	for _, file := range sources(t) {
		if !isCore(file.folder) {
			continue
		}
		for _, name := range namesIn(file) {
			isKnown := func(known string) bool { return strings.HasPrefix(strings.ToLower(name), known) }
			assert.True(t, slices.ContainsFunc(storedNames[file.path], isKnown), "%s names %q, which belongs in that feature's folder", file.path, name)
		}
	}
}
