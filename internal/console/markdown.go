package console

import (
	"fmt"
	"html/template"
	"strings"

	"skillgate/internal/format/markdown"
	"skillgate/internal/ops/logging"
)

// maxIndent is the deepest list that the style sheet indents.
const maxIndent = 4

var styleTags = []struct {
	style markdown.Style
	tag   string
}{{markdown.Mono, "code"}, {markdown.Strike, "del"}, {markdown.Italic, "em"}, {markdown.Bold, "strong"}}

// markdownHTML draws the bot's Markdown. All tags are written here, and all text is escaped. The parser has made
// raw HTML into text, a picture into a link, and a link that is not http, https or mailto into text.
func markdownHTML(source string) template.HTML {
	var out strings.Builder
	for _, block := range markdown.Parse(logging.Redact(source)) {
		class := fmt.Sprint("depth-", min(block.Depth, maxIndent))
		if block.Quoted {
			class += " quoted"
		}
		fmt.Fprintf(&out, `<div class="%s">%s</div>`, class, blockHTML(block))
	}
	return template.HTML(out.String())
}

func blockHTML(block markdown.Block) string {
	switch block.Kind {
	case markdown.Heading:
		return "<h3>" + textHTML(block.Text) + "</h3>"
	case markdown.Code:
		return `<pre tabindex="0">` + template.HTMLEscapeString(block.Text.String()) + "</pre>"
	case markdown.Rule:
		return "<hr>"
	case markdown.Table:
		return tableHTML(block)
	}
	marker := ""
	if block.Marker != "" {
		marker = `<span class="marker">` + template.HTMLEscapeString(block.Marker) + "</span>"
	}
	return `<p dir="auto">` + marker + textHTML(block.Text) + "</p>"
}

func tableHTML(block markdown.Block) string {
	var out strings.Builder
	tag, classes := "th", map[markdown.Alignment]string{markdown.Left: "left", markdown.Center: "center", markdown.Right: "number"}
	for _, row := range block.Rows {
		out.WriteString("<tr>")
		for i, cell := range row {
			fmt.Fprintf(&out, `<%[1]s class="%[2]s">%[3]s</%[1]s>`, tag, classes[block.Align[i]], textHTML(cell))
		}
		out.WriteString("</tr>")
		tag = "td"
	}
	return `<div class="table" tabindex="0"><table>` + out.String() + "</table></div>"
}

func textHTML(text markdown.Text) string {
	var out strings.Builder
	for _, span := range text {
		html := template.HTMLEscapeString(span.Text)
		for _, style := range styleTags {
			if span.Style&style.style != 0 {
				html = "<" + style.tag + ">" + html + "</" + style.tag + ">"
			}
		}
		if span.Link != "" {
			html = fmt.Sprintf(`<a href="%[1]s" title="%[1]s" target="_blank" rel="noopener noreferrer">%[2]s</a>`, template.HTMLEscapeString(span.Link), html)
		}
		out.WriteString(html)
	}
	return out.String()
}
