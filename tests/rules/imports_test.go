package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// sdkFolders says where each SDK may be imported, beside the fakes.
var sdkFolders = map[string][]string{
	"github.com/go-telegram/bot":             {"bots/telegram"},
	"github.com/larksuite/oapi-sdk-go":       {"bots/feishu", "capabilities/feishu", "internal/platforms/feishuapi"},
	"github.com/sashabaranov/go-openai":      {"agent/openai"},
	"github.com/modelcontextprotocol/go-sdk": {"capabilities/mcp", "capabilities/accounts/oauth"},
}

// featuresBuiltOn lists the features that each one needs, and that cannot be deleted without it.
var featuresBuiltOn = map[string][]string{
	"capabilities/feishu":         {"capabilities/accounts"},
	"capabilities/mcp":            {"capabilities/accounts", "capabilities/accounts/oauth"},
	"capabilities/api":            {"capabilities/accounts", "capabilities/accounts/oauth"},
	"capabilities/accounts/oauth": {"capabilities/accounts"},
}

// brokenRule returns the rule that an import breaks, or nothing.
func brokenRule(folder, imported string) string {
	if under(folder, "internal/testkit", "tests") {
		return ""
	}
	for sdk, folders := range sdkFolders {
		if under(imported, sdk) && !under(folder, folders...) {
			return "an SDK stays in its platform's folders"
		}
	}
	target, ours := strings.CutPrefix(imported, "skillgate/")
	switch {
	case !ours:
		return ""
	case folder == "agent":
		return "agent imports no package of ours"
	case under(target, "internal/testkit"):
		return "production code does not import testkit"
	case isCore(folder) && (isFeature(target) || isPlatform(target) || target == "internal/eval"):
		return "the core imports no feature and no platform"
	case isFeature(target) && folder != "app" && !under(target, folder) && !slices.Contains(featuresBuiltOn[folder], target):
		return "only app lists features"
	}
	return ""
}

func TestImportsKeepTheRules(t *testing.T) {
	for _, file := range sources(t) {
		for _, imported := range file.syntax.Imports {
			assert.Empty(t, brokenRule(file.folder, strings.Trim(imported.Path.Value, `"`)), "%s imports %s", file.path, imported.Path.Value)
		}
	}
}

func TestEachRuleOfImportsCanBeBroken(t *testing.T) {
	for folder, imported := range map[string]string{
		"agent": "skillgate/config", "bots": "skillgate/bots/feishu", "internal/store": "skillgate/capabilities/memory",
		"capabilities": "skillgate/internal/eval", "cmd/skillgate": "skillgate/capabilities/web", "app": "github.com/go-telegram/bot/models", "config": "skillgate/internal/testkit/fake",
	} {
		assert.NotEmpty(t, brokenRule(folder, imported), folder)
	}
}
