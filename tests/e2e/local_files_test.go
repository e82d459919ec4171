package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/jailtest"
)

// startWithLocalFiles puts a Bot API server's folder within another that the config names.
func startWithLocalFiles(t *testing.T, sections string) *bottest.Bot {
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Platform: "local_files: srv/api", Sections: sections})
	b.Write("srv/api/token/documents/payslip.txt", "a zebra of another chat")
	b.Write("srv/rules.md", "a zebra in the rules")
	return b
}

func TestALibraryLeavesOutTheFilesOfTheBotAPIServer(t *testing.T) {
	t.Parallel()
	b := startWithLocalFiles(t, "library: {rules: {dir: srv, description: Rules}}")
	found := b.MustRun("cap", "call", "rules_search", `{"query":"zebra"}`)
	assert.Contains(t, found, "rules.md")
	assert.NotContains(t, found, "payslip")
	assert.Contains(t, b.Run("cap", "call", "rules_read", `{"path":"api/token/documents/payslip.txt"}`).Stdout, `"ok":false`)
}

func TestNoMountShowsACommandTheFilesOfTheBotAPIServer(t *testing.T) {
	t.Parallel()
	jailtest.Require(t)
	b := startWithLocalFiles(t, "shell: {enabled: true, mounts: [srv]}")
	assert.Contains(t, b.Run("doctor", "--offline").Stdout, "overlaps Skillgate's own")
}
