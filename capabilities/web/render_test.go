package web

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

func TestWithoutABrowserRenderIsNotOfferedAndSaysWhatIsMissing(t *testing.T) {
	group, err := newGroup(groupOptions{})
	require.NoError(t, err)
	offered, err := json.Marshal(group.Tools[0].OfferedSchema)
	require.NoError(t, err)
	assert.Contains(t, string(offered), "next_offset")
	assert.NotRegexp(t, "render|screenshot", string(offered)+group.Skill.Document)
	_, err = group.Tools[0].Run(t.Context(), agent.Caller{}, json.RawMessage(`{"url":"http://127.0.0.1/","screenshot":true}`))
	assert.ErrorContains(t, err, "install Chromium")
}
