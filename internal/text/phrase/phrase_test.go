package phrase_test

import (
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

func TestAPhraseIsEnglishUnlessChineseIsAskedFor(t *testing.T) {
	p := phrase.Phrase{En: "%s has %d", Zh: "%[2]d 个属于 %[1]s"}
	assert.Equal(t, "2 个属于 100%d", p.In("zh", "100%d", 2))
	assert.Equal(t, "Ann has 2", p.In("", "Ann", 2))
}

func TestSomeoneElsesTextStaysText(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList))
	render := func(source string) string {
		var rendered strings.Builder
		require.NoError(t, markdown.Convert([]byte(source), &rendered))
		return html.UnescapeString(strings.TrimSpace(rendered.String()))
	}
	pieces := append(strings.Fields("` `` ``` ~~~ * ** _ [a](b) ![ ] <b> &amp; # > - --- + 1. 2) = | \\ a 汉"), " ", "    ", "\n", "\n\n")
	random := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		text := ""
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		line := strings.Join(strings.Fields(text), " ")
		if line == "" {
			require.Equal(t, "<p><code> </code>, <code> </code></p>", render(phrase.Code(text)+", "+phrase.Code(text)))
			continue
		}
		require.Equal(t, "<p>"+line+"</p>", render(phrase.Literal(text)))
		require.Equal(t, "<p><code>"+line+"</code></p>", render(phrase.Code(text)))
		require.Equal(t, "<pre><code>"+strings.TrimSuffix(text, "\n")+"\n</code></pre>\n<p>end</p>", render(phrase.Block(text)+"\nend"))
	}
}

func TestAWordingInsideAnotherFollowsItsLanguage(t *testing.T) {
	inner := phrase.Phrase{En: "ask %s first", Zh: "先问 %s"}.With("100%")
	outer := phrase.Phrase{En: "refused: %s (%s)", Zh: "已拒绝：%s（%s）"}.With(inner, agent.Wording{En: "own words"})
	assert.Equal(t, agent.Wording{En: "refused: ask 100% first (own words)", Zh: "已拒绝：先问 100%（own words）"}, outer)
}
