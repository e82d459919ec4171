package doc

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/flow"
)

func TestTextThatIsMovedOffTheLineIsRaisedOrLowered(t *testing.T) {
	for halfPoints, want := range map[string]flow.Style{"\x06\x00": {Raised: true}, "\xfa\xff": {Lowered: true}, "\x01\x00": {}} {
		assert.Equal(t, want, (&document{}).character(0, compound.Bytes("\x45\x48"+halfPoints), nil).Style)
	}
}
