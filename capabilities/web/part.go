package web

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"skillgate/internal/confine/toolfile"
	"skillgate/internal/format/document"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

// part is a stretch of a page's text. Offsets count characters.
type part struct {
	URL        string `json:"url,omitempty"`
	Title      string `json:"title,omitempty"`
	Length     int    `json:"length"`
	NextOffset int    `json:"next_offset,omitempty"`
	Source     string `json:"source"`
	Content    string `json:"content"`
	document.Info
	toolfile.Set
}

// part returns the text from offset on, as far as the encoded result stays within
// limit bytes, and at least one character.
func (p page) part(offset, limit int) (part, error) {
	length := utf8.RuneCountInString(p.Text)
	if offset > length {
		return part{}, fmt.Errorf("offset is past the end: the text has %d characters", length)
	}
	result := part{Title: plaintext.Cut(p.Title, maxTitle), Length: length, NextOffset: length, Source: outsiders, Info: p.Info, Set: p.files}
	if len(p.URL) < limit/4 {
		result.URL = p.URL
	}
	envelope, _ := json.Marshal(result) // strings and numbers always encode
	room, next := limit-len(envelope)-len(`"ok":true,`), 0
	var content []rune
	for _, r := range p.Text {
		if next >= offset {
			if room -= plainjson.RuneSize(r); room < 0 && next > offset {
				break
			}
			content = append(content, r)
		}
		next++
	}
	result.Content, result.NextOffset = string(content), next
	if next == length {
		result.NextOffset = 0
	}
	return result, nil
}
