package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
)

const reportSkill = "---\ndescription: Make reports\n---\nSee references/a.md, and run scripts/x.py.\n"

func TestASkillIsInstalledUpdatedAndRemovedOnlyWhenAskedTo(t *testing.T) {
	t.Parallel()
	const installed = "data/skills/report/scripts/x.py"
	home := bottest.NewHome(t)
	home.Write("source/report/SKILL.md", reportSkill)
	home.Write("source/report/scripts/x.py", "first")
	home.Write("source/cap_files/SKILL.md", reportSkill)
	assert.Contains(t, home.Run("skill", "install", "source", "--yes").Stderr, `there already is a skill "cap_files"`)

	unanswered := home.Run("skill", "install", "source", "--only", "report")
	assert.Regexp(t, `(?s)report: Make reports.*python3.*scripts/x.py.*\[y/N\]`, unanswered.Stdout)
	assert.Equal(t, 1, unanswered.Code)
	left, err := os.ReadDir(filepath.Join(home.Dir, "data/skills"))
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Contains(t, home.Pipe("y\n", "skill", "install", "source", "--only", "report").Stdout, "Installed report")
	home.MustRun("cap", "call", "activate_skill", `{"skill_id":"report"}`)

	home.Write("source/report/scripts/x.py", "second")
	assert.Contains(t, home.MustRun("skill", "update", "--yes"), "Updated report")
	home.Write(installed, "mine")
	assert.Contains(t, home.MustRun("skill", "update", "report"), "up to date")
	home.Write("source/report/scripts/x.py", "third")
	assert.Contains(t, home.Run("skill", "update", "report", "--yes").Stderr, "local changes")
	assert.Contains(t, home.Run("skill", "remove", "report").Stderr, "nothing was removed")
	assert.Equal(t, "mine", home.Read(installed))
	home.MustRun("skill", "update", "report", "--yes", "--force")
	assert.Equal(t, "third", home.Read(installed))

	assert.Equal(t, 1, home.Run("skill", "remove", "../../source/report", "--yes").Code)
	home.MustRun("skill", "remove", "report")
	home.MustRun("skill", "install", "source/report", "--yes")
	assert.Contains(t, home.MustRun("cap", "call", "activate_skill", `{"skill_id":"cap_web"}`), `"active_skill_ids":["cap_web"]`)
}

func TestASkillsReferencesCanBeReadWithoutOpeningTheChatsFiles(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{})
	b.Write("data/skills/report/SKILL.md", reportSkill)
	b.Write("data/skills/report/references/a.md", "the reference")
	b.Write("data/skills/other/SKILL.md", reportSkill)
	b.Up()
	ask := func(want string, calls ...string) { b.Ask(b.Private(b.Member, chatCalls(calls...)), want) }
	const reference = `{"path":"@skills/report/references/a.md"}`
	ask("activate the skill cap_files first", "files_read", reference)
	ask("the reference", "activate_skill", `{"skill_id":"report"}`, "files_read", reference)
	ask("for paths outside @skills/, activate the skill cap_files first", "files_ls", `{}`)
	ask("path outside sandbox", "files_read", `{"path":"@skills/../files_sandbox"}`)
	ask("only the files of this chat's active skills", "files_read", `{"path":"@skills/other/SKILL.md"}`)
	ask("files_write was not called", "files_write", `{"path":"a","content":"b"}`)
}
