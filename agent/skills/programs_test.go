package skills

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSkillsOfAClonedRepositoryLoadAndAMisnamedFileIsAProblem(t *testing.T) {
	dir := t.TempDir()
	for _, file := range []string{
		"repo-main/skills/pdf/SKILL.md", "repo-main/skills/pdf/examples/inner/SKILL.md", "repo-main/.git/hidden/SKILL.md",
		"repo-main/skills/own/SKILL.md", "own/SKILL.md", "notes/SKILL.md.txt",
	} {
		write(t, dir, file, described("About it"))
	}
	catalog := libraryAt(dir).Catalog()
	require.Equal(t, []string{"own", "pdf"}, ids(catalog))
	assert.Equal(t, []Problem{
		{File: "notes/SKILL.md.txt", SkillID: "notes", Cause: "the file must be named SKILL.md: rename it"},
		{File: "repo-main/skills/own/SKILL.md", SkillID: "own", Cause: "duplicate skill_id: own/SKILL.md already has it"},
	}, catalog.Problems)
	pdf := catalog.Skills[1]
	assert.Contains(t, pdf.Section(), "@skills/repo-main/skills/pdf/")
	assert.True(t, pdf.Holds("repo-main/skills/pdf/forms.md"))
	assert.False(t, pdf.Holds("repo-main/README.md") || pdf.Holds("pdf/forms.md"))
}

func TestScriptsGetANoteWhileThereIsNoShell(t *testing.T) {
	dir := t.TempDir()
	library := libraryAt(dir)
	write(t, dir, "pdf/SKILL.md", described("About it"))
	write(t, dir, "pdf/examples/use.py", "")
	write(t, dir, "pdf/tools.lua", "")
	age(t, dir)
	assert.Empty(t, library.Catalog().Skills[0].Notes)

	write(t, dir, "pdf/scripts/x.py", "")
	skills := library.Catalog().Skills
	assert.Equal(t, []string{programsNote + "scripts/x.py"}, skills[0].Notes)
	assert.Contains(t, Prompt(skills, nil, 1<<20), "- pdf: About it ("+programsNote+"scripts/x.py)")
	assert.Equal(t, []string{"python3"}, skills[0].Programs())
}
