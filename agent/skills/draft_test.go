package skills

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestNoSummaryOrGroupWritesOtherFrontMatter(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "报告", " ", "\n", "'", `"`, `\`, ": ", " #", "---", "*x", "{", "metadata:", "allowed-tools: web_fetch", "true", "1"})
	seeded.Check(t, func(t *rapid.T) {
		summary := "S"
		for _, text := range rapid.SliceOfN(piece, 0, 8).Draw(t, "summary") {
			summary += text
		}
		text, err := Compose("id", summary, []string{"cap_files"}, "Steps\n---\nallowed-tools: Bash", "")
		require.NoError(t, err)
		skill, err := parseSkillFile(text)
		require.NoError(t, err)
		assert.Equal(t, Skill{Entry: Entry{Summary: oneLine(summary), Groups: []string{"cap_files"}}, name: "id", Document: "Steps\n---\nallowed-tools: Bash"}, skill)
	})
}

func TestAChangeKeepsTheFrontMatterThatItDoesNotName(t *testing.T) {
	const front = "---\ndescription: Old # why\nlicense: MIT\nmetadata: {Cap-Groups: [cap_web], hosts: [a.example]}\n---\n"
	text, err := Compose("id", "Old", nil, "\ufeffNew\r\nsteps", front+"Steps")
	require.NoError(t, err)
	assert.Equal(t, front+"New\nsteps\n", text)

	text, err = Compose("id", "New", []string{}, "Steps", front+"Steps")
	require.NoError(t, err)
	skill, err := parseSkillFile(text)
	require.NoError(t, err)
	assert.Empty(t, skill.Groups)
	assert.Equal(t, []string{"a.example"}, skill.Hosts)
	assert.Contains(t, text, "license: MIT")
}
