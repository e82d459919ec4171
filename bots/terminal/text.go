package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"skillgate/bots"
	"skillgate/internal/format/markdown"
)

// commandMark starts the id of a chat command, whose answer is the bot's and not the model's.
const commandMark = "/"

// worded leaves the model's Markdown as it was written, and takes the markup out of the bot's own sentences.
func worded(message bots.Outbound) string {
	text := message.Markdown
	if message.Kind != bots.KindAnswer || strings.HasPrefix(message.To.Message, commandMark) {
		text = markdown.Plain(markdown.Parse(text))
	}
	if file := message.File; file != nil {
		text = fmt.Sprintf("[file in the session's folder: %s, %d bytes] %s", file.Name, file.Size, text)
	}
	return text
}

// harmless leaves no character that a terminal would obey, apart from tabs and line feeds.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func writeLine(to io.Writer, text string) error {
	_, err := io.WriteString(to, strings.TrimRight(harmless(text), " \n")+"\n")
	return err
}
