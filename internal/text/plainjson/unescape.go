package plainjson

import (
	"encoding/json"
	"strings"
	"unicode"

	"skillgate/internal/text/lazyregexp"
)

var escapeRuns = lazyregexp.New(`(?:\\u[0-9a-fA-F]{4})+|\\.`)

// Unescape writes the \u escapes of a JSON text as their characters, apart from those that would not show or would change its meaning.
func Unescape(text string) string {
	if !strings.Contains(text, `\u`) || !json.Valid([]byte(text)) {
		return text
	}
	return escapeRuns().ReplaceAllStringFunc(text, func(escapes string) string {
		var characters string
		if escapes[1] != 'u' || json.Unmarshal([]byte(`"`+escapes+`"`), &characters) != nil || strings.ContainsFunc(characters, func(r rune) bool {
			return r == '"' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsGraphic(r)
		}) {
			return escapes
		}
		return characters
	})
}
