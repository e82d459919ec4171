package shell_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

func (f fixture) offer(caller agent.Caller) (prompt string, tools []string) {
	offer, err := f.Gate().Offer(f.t.Context(), caller)
	require.NoError(f.t, err)
	for _, tool := range offer.Tools {
		tools = append(tools, tool.Name)
	}
	return offer.Prompt, tools
}

func TestTheShellIsForAdminsOpensTheFilesAndIsNeverRepeated(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.activate(inGroup, "cap_shell")
	_, tools := f.offer(inGroup)
	assert.Subset(t, tools, []string{"shell_run", "files_read", "files_send"})
	assert.Contains(t, f.runAs(member, "true").Error, "only for admins")
	admission, err := f.Gate().Admit(t.Context(), admin, agent.ToolCall{Name: "shell_run", Arguments: command("true")})
	require.NoError(t, err)
	assert.False(t, admission.Repeatable || admission.ReadOnly || admission.NeedsApproval)
}

func TestACommandNeedsApprovalWhereChangingFilesDoes(t *testing.T) {
	t.Parallel()
	f := start(t, "", "access: {cap_files: {approve: [files_write]}}")
	admission, err := f.Gate().Admit(t.Context(), admin, agent.ToolCall{Name: "shell_run", Arguments: command("true")})
	require.NoError(t, err)
	assert.True(t, admission.NeedsApproval)
}

func TestASkillThatNeedsProgramsOpensTheShellForThoseWhoMayUseIt(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	write(t, filepath.Join(f.config.Skills.Dir, "scripted", "scripts", "x.py"), "print(1)")
	for id, frontMatter := range map[string]string{
		"scripted": "", "tooled": "allowed-tools: Bash(git add:*)", "binned": "metadata: {openclaw: {requires: {bins: [curl]}}}",
	} {
		f.addSkill(id, frontMatter)
		f.activate(member, id)
		prompt, tools := f.offer(inGroup)
		assert.Subset(t, tools, []string{"shell_run", "files_send"}, id)
		assert.Contains(t, prompt, "/skills/"+id+"/")
		assert.NotContains(t, prompt, "nothing here runs")

		prompt, tools = f.offer(member)
		assert.NotContains(t, tools, "shell_run", id)
		assert.NotContains(t, tools, "files_send", id)
		assert.Contains(t, prompt, "Note: nothing here runs the programs that it needs")
		require.NoError(t, f.Gate().Deactivate(t.Context(), member, id))
	}
}

func TestTheListMarksASkillWhoseProgramsTheSpeakerCannotRun(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.addSkill("slides", "metadata: {openclaw: {requires: {bins: [curl, no-such-program]}}}")
	prompt, _ := f.offer(inGroup)
	assert.Regexp(t, `- slides: .*\(some programs that it needs are not installed: no-such-program\)\n`, prompt)
	prompt, _ = f.offer(member)
	assert.Regexp(t, `- slides: .*\(nothing here runs the programs that it needs: curl, no-such-program\)\n`, prompt)
	assert.Contains(t, prompt, "prefer another skill")
}

func TestOnlyActiveSkillsAreThereAndTheyAreReadOnly(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.addSkill("idle", "")
	f.addSkill("repo-main/skills/pdf", "")
	write(t, filepath.Join(f.config.Skills.Dir, "repo-main/skills/pdf/scripts/hello.sh"), "#!/bin/sh\necho hello")
	assert.Empty(t, f.output("ls /skills"))
	f.activate(admin, "pdf")
	assert.Equal(t, "pdf\nhello", f.output("ls /skills; /skills/pdf/scripts/hello.sh"))
	assert.Contains(t, f.run("echo >> /skills/pdf/SKILL.md").Output, "Read-only file system")
}
