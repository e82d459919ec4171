// Package phrase words the bot's own sentences, which are Markdown, in English and Chinese.
package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"skillgate/agent"
	"skillgate/internal/text/plaintext"
)

// Phrase is one sentence in both languages, as format strings with the same arguments.
type Phrase struct {
	En, Zh string
}

// In fills the sentence in: in Chinese for "zh", otherwise in English. An agent.Wording among the arguments follows the language.
func (p Phrase) In(language string, args ...any) string {
	if language != "zh" {
		return fmt.Sprintf(p.En, args...)
	}
	filled := slices.Clone(args)
	for i, arg := range args {
		if wording, ok := arg.(agent.Wording); ok {
			filled[i] = wording.In(language)
		}
	}
	return fmt.Sprintf(p.Zh, filled...)
}

// With fills the sentence in for a reader whose language is not yet known.
func (p Phrase) With(args ...any) agent.Wording {
	return agent.Wording{En: p.In("en", args...), Zh: p.In("zh", args...)}
}

// Code shows someone else's short text literally, on one line.
func Code(text string) string {
	text = cmp.Or(plaintext.OneLine(text), " ") // two bare backticks would pair up with the next span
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

// Literal puts someone else's text on one line, escaped so that none of it is read as Markdown.
func Literal(text string) string {
	text = plaintext.OneLine(text)
	listMark := len(text) - len(strings.TrimLeft(text, "0123456789"))
	var escaped strings.Builder
	for i, r := range text {
		if strings.ContainsRune("\\`*_~[]<>&#|!", r) || i == listMark && strings.ContainsRune("-+.)", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// Lines is like Literal, but keeps the lines and their indentation.
func Lines(text string) string {
	var escaped strings.Builder
	lineStart := true
	for _, r := range text {
		switch {
		case lineStart && (r == ' ' || r == '\t'):
			fmt.Fprintf(&escaped, "&#%d;", r)
		case r < unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)):
			escaped.WriteString(`\` + string(r))
		default:
			escaped.WriteRune(r)
		}
		lineStart = r == '\n' || r == '\r'
	}
	return escaped.String()
}

// Visible spells out, as JSON's escapes, the characters that could hide or reorder what someone reads.
func Visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}

// Duration writes 1h where time.Duration would write 1h0m0s.
func Duration(length time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
}
