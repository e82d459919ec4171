// Package phrase words the bot's own sentences, which are Markdown, in English and Chinese.
package phrase

import (
	"fmt"
	"strings"
)

// Phrase is one sentence in both languages, as format strings with the same arguments.
type Phrase struct {
	En, Zh string
}

// In fills the sentence in: in Chinese for "zh", otherwise in English.
func (p Phrase) In(language string, args ...any) string {
	if language == "zh" {
		return fmt.Sprintf(p.Zh, args...)
	}
	return fmt.Sprintf(p.En, args...)
}

// Code shows someone else's short text literally, on one line.
func Code(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := fence(text, "`")
	return ticks + " " + text + " " + ticks
}

// Block shows someone else's text literally, as a code block.
func Block(text string) string {
	ticks := fence(text, "```")
	return ticks + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks
}

// fence returns a run of backticks that text cannot close.
func fence(text, shortest string) string {
	length, run := len(shortest), 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}

// Literal escapes someone else's text, so that none of it is read as Markdown.
func Literal(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_~[]<>&#|!", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
