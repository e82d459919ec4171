package feishu

import (
	"slices"
	"strings"

	"skillgate/internal/format/markdown"
	"skillgate/internal/text/lazyregexp"
)

// mentionMark stands around a person's id until the text has been defused. No parsed text holds a control character.
const mentionMark = "\x00"

var openID = lazyregexp.New(`^ou_[\w-]+$`)

// isMention holds only for one person's id, and so never for "all".
func isMention(span markdown.Span) bool {
	return span.Mention != "" && openID().MatchString(span.Mention)
}

// text is the part as a text message, in which only its mentions are markup.
func (p part) text() string {
	blocks := slices.Clone(p.blocks)
	for i := range blocks {
		blocks[i].Text = slices.Clone(blocks[i].Text)
		for j, span := range blocks[i].Text {
			if isMention(span) {
				blocks[i].Text[j].Text = mentionMark + span.Mention + mentionMark
			}
		}
	}
	pieces := strings.Split(defuse(markdown.Plain(blocks)), mentionMark)
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = `<at user_id="` + pieces[i] + `"></at>`
	}
	return strings.Join(pieces, "")
}
