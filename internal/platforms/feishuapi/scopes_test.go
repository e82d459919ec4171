package feishuapi_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/platforms/feishuapi"
)

var update = flag.Bool("update", false, "rewrite the manual's table of scopes")

func TestTheManualListsEveryScope(t *testing.T) {
	const path, header = "../../../docs/feishu.md", "| Scope | Feature | Needed for |\n"
	table := header + "|---|---|---|\n"
	for _, scope := range feishuapi.Scopes() {
		feature := string(scope.Feature)
		if scope.PersonOnly {
			feature += ", as a person"
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", scope.Name, feature, scope.For)
	}
	manual, err := os.ReadFile(path)
	require.NoError(t, err)
	before, rest, _ := strings.Cut(string(manual), header)
	_, after, _ := strings.Cut(rest, "\n\n")
	want := before + table + "\n" + after
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		return
	}
	assert.Equal(t, want, string(manual), "the manual is stale; run: go test ./internal/platforms/feishuapi -update")
}

func TestAFeatureBringsOnlyItsOwnScopes(t *testing.T) {
	chat, user := feishuapi.ScopeNames(feishuapi.Features{Workspace: "off"})
	assert.Empty(t, user)
	assert.NotContains(t, chat, feishuapi.GroupMessagesScope)

	tenant, user := feishuapi.ScopeNames(feishuapi.Features{Workspace: feishuapi.AsPerson})
	assert.Equal(t, chat, tenant, "as a person, the app itself gains no right")
	assert.Subset(t, user, []string{"offline_access", "search:docs:read", "docx:document"})
	assert.LessOrEqual(t, len(user), 50, "the most that one sign-in may ask for")

	tenant, user = feishuapi.ScopeNames(feishuapi.Features{Workspace: feishuapi.AsBot, GroupMessages: true})
	assert.Empty(t, user)
	assert.Subset(t, tenant, []string{"docx:document", feishuapi.GroupMessagesScope})
	assert.NotContains(t, tenant, "offline_access")
}
