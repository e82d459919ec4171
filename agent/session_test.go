package agent_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

func TestSessionIDsSplitIntoTheirParts(t *testing.T) {
	for text, parts := range map[string][3]string{
		"tg::-123456": {"tg", "-123456", ""}, "feishu::oc_a::omt_b": {"feishu", "oc_a", "omt_b"}, "cli::笔记": {"cli", "笔记", ""},
	} {
		id, err := agent.ParseSessionID(text)
		require.NoError(t, err)
		chat, thread := id.Chat()
		assert.Equal(t, parts, [3]string{string(id.Platform()), chat, thread})
		assert.Equal(t, id, agent.NewSessionID(id.Platform(), chat, thread))
	}
	for _, text := range []string{"", "tg", "tg::", "::1", "tg:1", "tg::1::2::3", "cli::a\nb", "cli::\xff", "cli::" + strings.Repeat("a", 124)} {
		_, err := agent.ParseSessionID(text)
		assert.Error(t, err, text)
	}
}
