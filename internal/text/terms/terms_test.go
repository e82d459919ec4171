package terms_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/text/terms"
)

func matches(text, query string) bool {
	have, want := terms.OfText("s", text), terms.Digests("s", terms.Words(query))
	return len(want) > 0 && !slices.ContainsFunc(want, func(term string) bool { return !slices.Contains(have, term) })
}

func TestAQueryMatchesTheWordsOfAText(t *testing.T) {
	const text = "We DECIDED on Go（v1.26），下周去北京开会。Ｔｅａ, meetings, the cities' planning; Привет; コーヒー, 회의는; José Müller's cafés"
	for _, query := range []string{
		"decide", "deciding go", "V1", "北京", "京", "会", "去北京开会", "北京 go", "tea", "meeting", "city", "plans", "привет", "コーヒー", "회의", "jose muller", "Müller", "cafe", `"go" -(tea*)`,
	} {
		assert.True(t, matches(text, query), query)
	}
	for _, query := range []string{"京北", "北海", "会T", "g", "golang", "go rust", "Möller", "", "?! ❤️"} {
		assert.False(t, matches(text, query), query)
	}
}

func TestAnyPieceOfChineseIsFoundInItsOwnScopeOnly(t *testing.T) {
	alphabet, random := []rune("北京上海开会周末𠮷"), rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := make([]rune, 1+random.IntN(12))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		start := random.IntN(len(text))
		piece := string(text[start : start+1+random.IntN(len(text)-start)])
		assert.True(t, matches("a"+string(text)+"1", piece), "%s in %s", piece, string(text))
		for _, term := range terms.Digests("other", terms.Words(piece)) {
			assert.Regexp(t, `^[a-z0-9]{1,13}$`, term)
			assert.NotContains(t, terms.OfText("s", string(text)), term)
		}
	}
}
