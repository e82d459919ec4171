// Package plaintext fits text into a line.
package plaintext

import "strings"

// OneLine puts one space in place of each run of white space, and trims the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Clip keeps the first maxRunes characters, and adds an ellipsis if there were more.
func Clip(text string, maxRunes int) string {
	for offset := range text {
		if maxRunes--; maxRunes < 0 {
			return text[:offset] + "…"
		}
	}
	return text
}

// Excerpt is the start of a text, on one line.
func Excerpt(text string, maxRunes int) string { return Clip(OneLine(text), maxRunes) }
