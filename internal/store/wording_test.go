package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

func TestAWordingIsReadBackAndSoIsTheEnglishOfAnEarlierRelease(t *testing.T) {
	for _, wording := range []agent.Wording{{}, {En: "only English"}, {En: "idle", Zh: "闲置"}, {En: `["looks","like a pair"]`}} {
		stored, err := AsWording(&wording).Value()
		require.NoError(t, err)
		assert.Equal(t, wording.IsZero(), stored == "", "queries know a lost message by its text")
		var read agent.Wording
		require.NoError(t, AsWording(&read).Scan(stored))
		assert.Equal(t, wording, read)
	}
	for _, released := range []string{"activate the skill cap_files first", "[::1] is not public"} {
		var read agent.Wording
		require.NoError(t, AsWording(&read).Scan(released))
		assert.Equal(t, released, read.In("zh"))
	}
}
