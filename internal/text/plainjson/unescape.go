package plainjson

import (
	"encoding/json"
	"strings"
	"unicode"

	"skillgate/internal/text/lazyregexp"
)

// escapeSyntax matches the escape of one character, which may be a surrogate pair.
var escapeSyntax = lazyregexp.New(`\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u(?i:[0-9a-f]{4})|\\.`)

// Unescape writes the \u escapes of a JSON text as their characters, apart from those that would not show or would change its meaning.
func Unescape(text string) string {
	if !strings.Contains(text, `\u`) || !json.Valid([]byte(text)) {
		return text
	}
	return escapeSyntax().ReplaceAllStringFunc(text, func(escape string) string {
		var character string
		if escape[1] != 'u' || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil || strings.ContainsFunc(character, func(r rune) bool {
			return r == '"' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsGraphic(r)
		}) {
			return escape
		}
		return character
	})
}

// PointedName returns the member's name that one step of a JSON Pointer stands for.
func PointedName(step string) string {
	return strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
}
