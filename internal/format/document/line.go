package document

import (
	"strings"

	"skillgate/internal/text/lazyregexp"
)

// restOfWord matches how a word or a number goes on, in the scripts that put spaces between words.
var restOfWord = lazyregexp.New(`^(?:[.,'’-]?[\p{Latin}\p{Cyrillic}\p{Greek}\d])*`)

// inlineText gathers a paragraph's text. A comment's mark waits for the end of the word in which it stands.
type inlineText struct {
	text    []byte
	waiting string
}

func (t *inlineText) write(piece string) {
	if t.waiting != "" {
		end := len(restOfWord().FindString(piece))
		if t.text, piece = append(t.text, piece[:end]...), piece[end:]; piece != "" {
			t.text, t.waiting = append(t.text, t.waiting...), ""
		}
	}
	t.text = append(t.text, piece...)
}

func (t *inlineText) comment(mark string) {
	if len(t.text) == 0 || t.text[len(t.text)-1] == ' ' {
		t.write(mark)
	} else {
		t.waiting += mark
	}
}

// String joins struck-out stretches that meet.
func (t *inlineText) String() string {
	return strings.ReplaceAll(string(t.text)+t.waiting, "~~~~", "")
}
