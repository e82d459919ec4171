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

// stillNamed lists where the core breaks the rule. Nothing may be added.
var stillNamed = map[string][]string{
	"agent/quotes.go":                  {"schedul"},
	"agent/session.go":                 {"feishu", "hook", "telegram", "terminal", "tg"},
	"agent/skills/programs.go":         {"shell_run"},
	"bots/approvals.go":                {"schedul"},
	"bots/budget.go":                   {"hook", "schedul"},
	"bots/card.go":                     {"schedul"},
	"bots/commands_history.go":         {"schedul"},
	"bots/deliver.go":                  {"schedul"},
	"bots/ending.go":                   {"schedul"},
	"bots/events.go":                   {"hook"},
	"bots/input.go":                    {"schedul"},
	"bots/mentions.go":                 {"schedul"},
	"bots/outside.go":                  {"schedul"},
	"bots/phrases.go":                  {"schedul"},
	"bots/runtime.go":                  {"hook", "schedul"},
	"bots/schedule_admission.go":       {"schedul"},
	"bots/turn.go":                     {"hook", "hooks", "schedul"},
	"capabilities/access.go":           {"feishu"},
	"capabilities/room.go":             {"mcp"},
	"internal/store/erase_quotes.go":   {"schedul"},
	"internal/store/erase_rewrite.go":  {"schedul"},
	"internal/store/events.go":         {"hook", "hooks"},
	"internal/store/inbox.go":          {"hook", "schedul"},
	"internal/store/outbox.go":         {"hook"},
	"internal/store/postgres_river.go": {"schedul"},
	"internal/store/schedules.go":      {"schedul"},
	"internal/store/trim.go":           {"hooks"},
	"internal/store/turns.go":          {"schedul"},
	"internal/store/turns_delivery.go": {"hooks"},
	"internal/store/work.go":           {"schedul"},
}

func TestTheCoreGainsNoNameOfAFeatureOrPlatform(t *testing.T) {
	for _, file := range sources(t) {
		if !isCore(file.folder) {
			continue
		}
		for _, name := range namesIn(file) {
			isKnown := func(known string) bool { return strings.HasPrefix(strings.ToLower(name), known) }
			assert.True(t, slices.ContainsFunc(stillNamed[file.path], isKnown), "%s names %q, which belongs in that feature's folder", file.path, name)
		}
	}
}
