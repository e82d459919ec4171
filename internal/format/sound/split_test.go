package sound

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPartsEndInPausesAndAddUpToTheRecording(t *testing.T) {
	for _, seconds := range []int{1, 300, 304, 305, 306, 700} {
		samples := bytes.Repeat([]byte{1, 64, 2, 200}, seconds*bytesPerSecond/4)
		if seconds > 292 {
			clear(samples[291*bytesPerSecond : 292*bytesPerSecond])
		}
		var joined []byte
		var parts []Part
		require.NoError(t, split(bytes.NewReader(samples), func(part Part) error {
			assert.Equal(t, lengthOf(len(joined)), part.Start)
			joined, parts = append(joined, part.WAV[44:]...), append(parts, part)
			return nil
		}))
		assert.True(t, bytes.Equal(samples, joined), seconds)
		last := parts[len(parts)-1]
		assert.True(t, last.Last)
		assert.GreaterOrEqual(t, last.Length, time.Second)
		if seconds >= 305 {
			assert.Equal(t, 292*time.Second, parts[0].Length)
		}
	}
	assert.ErrorIs(t, split(bytes.NewReader(nil), nil), errNoSound)
}
