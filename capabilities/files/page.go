package files

import (
	"math"

	"skillgate/agent"
	"skillgate/internal/text/plainjson"
)

// envelopeBytes covers a result's keys and numbers around its page.
const envelopeBytes = 96

// pageBytes is how long a page may be once it is encoded as JSON.
func (t tools) pageBytes(caller agent.Caller) int {
	return max(caller.ResultLimit(t.MaxReadBytes)-envelopeBytes, plainjson.WidestRune)
}

// encodedLen is the length of text as a JSON string, with a comma after it.
func encodedLen(text string) int {
	_, used := fit(text, math.MaxInt)
	return used + len(`"",`)
}

// fit returns the longest start of text, in whole characters, that takes at most
// budget bytes inside a JSON string, and how many it takes.
func fit(text string, budget int) (start string, used int) {
	for i, r := range text {
		width := plainjson.RuneSize(r)
		if used+width > budget {
			return text[:i], used
		}
		used += width
	}
	return text, used
}
