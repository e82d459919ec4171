// Package plainjson encodes JSON that no browser will read.
package plainjson

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Marshal is json.Marshal that leaves <, > and & as they are. Escaped, each would take six bytes of a model's context or a card's size.
func Marshal(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(encoded.Bytes(), []byte("\n")), err
}

// WidestRune is the length of an escape such as \u001b.
const WidestRune = 6

// RuneSize is the most that a character takes inside a string.
func RuneSize(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
		return 2
	case r < ' ' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return WidestRune
	}
	return utf8.RuneLen(r)
}

// Size is the most that a value takes, whether or not <, > and & are escaped. The value must be one that encodes.
func Size(value any) int {
	encoded, _ := json.Marshal(value)
	return len(encoded)
}
