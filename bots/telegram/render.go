package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"

	"skillgate/internal/format/markdown"
)

const (
	maxTextLength    = 4096
	maxCaptionLength = 1024
	// maxEntities stays under the hundred past which Telegram drops formatting.
	maxEntities    = 90
	maxRichBlocks  = 500
	maxRichColumns = 20
)

// part is the blocks of one message.
type part []markdown.Block

// split cuts an answer so that each part fits as rich, HTML and plain text
// alike. So the parts, and the cursors that count them, are the same whichever
// form a server turns out to take.
func split(source string, mentions ...markdown.Mention) [][]markdown.Block {
	blocks := markdown.Parse(source)
	markdown.MarkMentions(blocks, mentions)
	return markdown.Split(blocks, func(blocks []markdown.Block) bool { return part(blocks).fits(maxTextLength) })
}

// fits measures the plain form, which shows all that HTML shows, and the link targets too.
func (p part) fits(limit int) bool {
	return utf16Length(markdown.Plain(p)) <= limit && strings.Count(p.html(), "</") <= maxEntities
}

func utf16Length(text string) (length int) {
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

// html renders an ordinary message, which has no tags for headings, lists or tables.
func (p part) html() string {
	return p.join(markdown.Gap, func(block markdown.Block) string {
		switch block.Kind {
		case markdown.Heading:
			return tag("b", inlineHTML(block.Text))
		case markdown.Code:
			return codeHTML(block)
		case markdown.Table:
			return tag("pre", escape(block.Monospace()))
		case markdown.Rule:
			return markdown.RuleText
		}
		return block.Prefix() + inlineHTML(block.Text)
	})
}

// wantsRich reports whether the part gains from a rich message, and is within the limits of one.
func (p part) wantsRich() bool {
	blocks := 2 * len(p) // each may be inside a quote
	for _, block := range p {
		if blocks += len(block.Rows); len(block.Align) > maxRichColumns {
			return false
		}
	}
	return blocks <= maxRichBlocks &&
		slices.ContainsFunc(p, func(b markdown.Block) bool { return b.Kind == markdown.Table || b.Kind == markdown.Heading })
}

// richHTML renders a rich message, in which white space collapses as on a web page.
func (p part) richHTML() string {
	return p.join(func(_, _ markdown.Block) string { return "" }, func(block markdown.Block) string {
		switch block.Kind {
		case markdown.Heading:
			return tag("h"+formatID(block.Level), richInlineHTML(block.Text))
		case markdown.Code:
			return codeHTML(block)
		case markdown.Table:
			return tableHTML(block)
		case markdown.Rule:
			return "<hr/>"
		}
		return tag("p", strings.ReplaceAll(block.Prefix(), "  ", "\u00a0\u00a0")+richInlineHTML(block.Text))
	})
}

// join renders the blocks, with one blockquote around each run of quoted ones.
func (p part) join(gap func(before, after markdown.Block) string, render func(markdown.Block) string) string {
	var out strings.Builder
	for i, block := range p {
		if i > 0 {
			out.WriteString(gap(p[i-1], block))
		}
		if block.Quoted && (i == 0 || !p[i-1].Quoted) {
			out.WriteString("<blockquote>")
		}
		out.WriteString(render(block))
		if block.Quoted && (i+1 == len(p) || !p[i+1].Quoted) {
			out.WriteString("</blockquote>")
		}
	}
	return out.String()
}

func codeHTML(block markdown.Block) string {
	code := escape(block.Text.String())
	if block.Language != "" {
		code = `<code class="language-` + block.Language + `">` + code + "</code>"
	}
	return tag("pre", code)
}

func tableHTML(table markdown.Block) string {
	aligned := [...]string{markdown.Center: ` align="center"`, markdown.Right: ` align="right"`}
	var out strings.Builder
	name := "th"
	for _, row := range table.Rows {
		out.WriteString("<tr>")
		for column, cell := range row {
			out.WriteString("<" + name + aligned[table.Align[column]] + ">" + richInlineHTML(cell) + "</" + name + ">")
		}
		out.WriteString("</tr>")
		name = "td"
	}
	return tag("table", out.String())
}

func richInlineHTML(text markdown.Text) string {
	return strings.ReplaceAll(inlineHTML(text), "\n", "<br>")
}

// inlineHTML closes every tag at the end of its span, so no two can overlap.
func inlineHTML(text markdown.Text) string {
	var out strings.Builder
	for _, span := range text {
		html := escape(span.Text)
		if span.Style&markdown.Mono != 0 && span.Link == "" { // code combines with nothing
			out.WriteString(tag("code", html))
			continue
		}
		if span.Style&markdown.Bold != 0 {
			html = tag("b", html)
		}
		if span.Style&markdown.Italic != 0 {
			html = tag("i", html)
		}
		if span.Style&markdown.Strike != 0 {
			html = tag("s", html)
		}
		if span.Link != "" && span.Link != span.Text { // Telegram links a bare URL by itself
			html = `<a href="` + escape(span.Link) + `">` + html + "</a>"
		}
		if isUser(span.Mention) {
			html = `<a href="tg://user?id=` + span.Mention + `">` + html + "</a>"
		}
		out.WriteString(html)
	}
	return out.String()
}

// isUser is false for the id of a group or channel, under which an anonymous admin writes.
func isUser(id string) bool { return id != "" && strings.Trim(id, "0123456789") == "" }

func tag(name, html string) string { return "<" + name + ">" + html + "</" + name + ">" }

// escaper writes the only named entities that Telegram knows.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

func escape(text string) string { return escaper.Replace(text) }
