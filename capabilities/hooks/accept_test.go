package hooks

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/markdown"
)

func TestWhateverIsRelayedShowsAsWrittenAndMentionsNobody(t *testing.T) {
	pieces := append(strings.Fields("* ** _ ` ``` ~~ # - 1. > | = [ ]( ) ! <b> &amp; &#64; \\ @ @ann ann www.a.org 张三"), " ", "    ", "\t", "\nx", "\n  x", "\n=")
	random := rand.New(rand.NewPCG(16, 4))
	for range 2000 {
		text := "x"
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		text = strings.TrimSpace(text)
		shown := markdown.Plain(markdown.Parse(relayed(Event{Text: text}).Markdown))
		require.Equal(t, strings.Fields(text), strings.Fields(strings.ReplaceAll(shown, wordJoiner, "")), "%q", text)
		require.Equal(t, strings.Count(text, "\n"), strings.Count(shown, "\n"), "%q", text)
		require.NotRegexp(t, `\W@\w`, shown)
	}
}

func TestARelayKeepsAddressesWorking(t *testing.T) {
	assert.Equal(t, "ann@example.org https://example.org/%40ann/a_b", withoutMentions("ann@example.org https://example.org/@ann/a_b"))
}
