package links

import (
	"slices"
	"strings"

	"skillgate/internal/format/markdown"
	"skillgate/internal/text/lazyregexp"
)

// destination matches a Markdown link from the end of its label to the end of its address.
var destination = lazyregexp.New(`(?i)\]\(\s*<?((?:https?|mailto):(?:[^\s()<>]|\([^\s()<>]*\))*)`)

// Shown returns the addresses that a chat would show or link for this Markdown.
func Shown(source string) (shown []Mention) {
	if !strings.ContainsAny(source, ":&") && len(Find(strings.NewReplacer(`\`, "", "*", "", "_", "", "~", "", "`", "").Replace(source))) == 0 {
		return nil // which spares most answers the parser
	}
	for _, text := range texts(source) {
		for _, span := range text {
			if span.Link != "" {
				shown = append(shown, Mention{span.Link})
			}
		}
		shown = append(shown, slices.DeleteFunc(Find(text.String()), func(m Mention) bool { return !m.Certain() })...)
	}
	return shown
}

// Reveal writes each link to an unknown address as its label, and then the address in full.
func Reveal(source string, unknown []Mention) string {
	revealed := destination().ReplaceAllStringFunc(source, func(match string) string {
		if slices.Contains(unknown, Mention{destination().FindStringSubmatch(match)[1]}) {
			return "] " + match[1:]
		}
		return match
	})
	for _, text := range texts(revealed) {
		if slices.ContainsFunc(text, func(span markdown.Span) bool {
			return span.Link != "" && span.Link != span.Text && slices.Contains(unknown, Mention{span.Link})
		}) {
			return strings.ReplaceAll(source, "](", "] (") // the address was spelt with escapes
		}
	}
	return revealed
}

// Unlink leaves only the labels of links, for a preview whose addresses have not been judged yet.
func Unlink(source string) string {
	return strings.ReplaceAll(labelled().ReplaceAllString(source, "$1"), "](", "] (")
}

var labelled = lazyregexp.New(`!?\[([^\[\]]*)\]\(https?:(?:[^\s()]|\([^\s()]*\))*\)?`)

func texts(source string) (all []markdown.Text) {
	for _, block := range markdown.Parse(source) {
		all = append(all, block.Text)
		for _, row := range block.Rows {
			all = append(all, row...)
		}
	}
	return all
}
