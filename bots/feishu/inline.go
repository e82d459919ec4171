package feishu

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillgate/internal/format/markdown"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/phrase"
)

const (
	zeroWidthSpace = "\u200b"
	// separator is invisible, and counts as punctuation when CommonMark decides whether a ** is markup.
	separator = "&#8203;"
	cellBreak = "<br>"
)

var (
	mentionTags = lazyregexp.New(`(?i)(<)(\s*/?\s*at\b)`)
	// textMarkup is what even a text message reads as a tag, a link or a mention.
	textMarkup = lazyregexp.New(`(?i)(<)(\s*/?\s*(?:at|a|b|i|u|s)\b)|(\])(\()|(@)(_all|_user_)`)
)

// defuseMentions guards code, where entities do not work.
func defuseMentions(code string) string {
	return mentionTags().ReplaceAllString(code, "${1}"+zeroWidthSpace+"${2}")
}

// defuse guards a text message, which has no way of escaping.
func defuse(text string) string {
	return textMarkup().ReplaceAllString(text, "${1}${3}${5}"+zeroWidthSpace+"${2}${4}${6}")
}

func fenced(code, language string) string {
	return strings.Replace(phrase.Block(code), "\n", language+"\n", 1)
}

// piece is finished markup for part of a line.
type piece struct {
	text   string
	marked bool
	// Emphasis with punctuation just inside its mark needs a space or punctuation just outside.
	fragileStart, fragileEnd bool
}

// inline writes spans as card Markdown. No markup reaches across a line break.
func inline(text markdown.Text, lineBreak string) string {
	var out strings.Builder
	var last piece
	write := func(next piece) {
		if next.text == "" {
			return
		}
		touching := last.text != "" && !strings.HasSuffix(last.text, " ") && !strings.HasPrefix(next.text, " ")
		if touching && (last.marked && next.marked || last.fragileEnd || next.fragileStart) {
			out.WriteString(separator)
		}
		out.WriteString(next.text)
		last = next
	}
	for _, span := range text {
		if isMention(span) {
			write(piece{text: "<at id=" + span.Mention + "></at>", marked: true})
			continue
		}
		if strings.HasPrefix(span.Link, "mailto:") { // cards link only to the web
			span = markdown.Span{Text: markdown.Text{span}.Plain(), Style: span.Style}
		}
		for i, line := range strings.Split(span.Text, "\n") {
			if i > 0 {
				out.WriteString(lineBreak)
				last = piece{}
			}
			core := strings.TrimSpace(line)
			before, after, _ := strings.Cut(line, core)
			if core == "" {
				before, after = line, ""
			}
			if last.text == "" { // indentation would be dropped, or start a code block
				before = strings.Repeat("&nbsp;", utf8.RuneCountInString(before))
			}
			write(piece{text: before})
			write(styled(core, span, lineBreak == cellBreak))
			write(piece{text: after})
		}
	}
	return out.String()
}

// styled marks up text that has no space at either end.
func styled(text string, look markdown.Span, inCell bool) piece {
	if text == "" {
		return piece{}
	}
	p := piece{text: escape(text), marked: look.Style != 0 || look.Link != ""}
	endsEarly := inCell && strings.Contains(text, "|") || look.Link != "" && strings.Contains(text, "]")
	if look.Style&markdown.Mono != 0 && !endsEarly {
		p.text = codeSpan(defuseMentions(text))
	}
	if look.Link != "" {
		p.text = "[" + p.text + "](" + escapeTarget(look.Link) + ")"
	}
	var stars string
	if look.Style&markdown.Bold != 0 {
		stars = "**"
	}
	if look.Style&markdown.Italic != 0 {
		stars += "*"
	}
	p.wrap(stars)
	if look.Style&markdown.Strike != 0 {
		p.wrap("~~")
	}
	return p
}

func (p *piece) wrap(mark string) {
	if mark == "" {
		return
	}
	first, _ := utf8.DecodeRuneInString(p.text)
	last, _ := utf8.DecodeLastRuneInString(p.text)
	p.text, p.fragileStart, p.fragileEnd = mark+p.text+mark, !isWordRune(first), !isWordRune(last)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func codeSpan(code string) string {
	if !strings.Contains(code, "`") {
		return "`" + code + "`"
	}
	ticks, _, _ := strings.Cut(phrase.Block(code), "\n")
	return ticks + " " + code + " " + ticks
}

// escape turns whatever could be markup into entities, the one way that Feishu documents.
// text may start a line, and be followed by a link.
func escape(text string) string {
	var out strings.Builder
	afterNumber := len(text) - len(strings.TrimLeft(text, "0123456789"))
	for i, r := range text {
		var risky bool
		switch r {
		case '\\', '`', '*', '_', '~', '[', ']', '<', '>', '&', '|', '#', '$':
			risky = true
		case '-', '+', '=':
			risky = i == 0
		case '.', ')': // a list's number
			risky = i > 0 && i == afterNumber
		case '!': // a picture
			risky = i == len(text)-1
		case ':': // a table's ruler, or an emoji such as :DONE:
			risky = i == 0 || strings.Contains(text[:i], ":")
		}
		if risky {
			out.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func escapeTarget(link string) string {
	return strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C", "|", "%7C", "`", "%60", "\t", "%09").Replace(link)
}
