package feishu

import (
	"slices"
	"strings"

	"skillgate/internal/format/markdown"
)

// listIndent is the indentation that Feishu documents for a level of a list.
const listIndent = 4

// openItem is a list item that later blocks may be nested in.
type openItem struct {
	depth  int
	indent string
}

// rowLines keeps the line of each table row, by the row's first cell. Finding where to
// cut a table writes each row some twenty times. A nil one keeps nothing.
type rowLines map[*markdown.Text]string

func (kept rowLines) line(row []markdown.Text) string {
	if line, ok := kept[&row[0]]; ok {
		return line
	}
	cells := make([]string, len(row))
	for column, cell := range row {
		cells[column] = inline(cell, cellBreak)
	}
	line := tableLine(cells)
	if kept != nil {
		kept[&row[0]] = line
	}
	return line
}

func tableLine(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

// cardMarkdown writes blocks as the CommonMark of a card, in which all text is inert.
func cardMarkdown(blocks []markdown.Block, rows rowLines) string {
	var out strings.Builder
	var items []openItem
	for i, block := range blocks {
		if i > 0 {
			out.WriteString(gap(blocks[i-1], block))
		}
		if block.Kind != markdown.Paragraph || i > 0 && blocks[i-1].Quoted != block.Quoted {
			items = nil
		}
		switch block.Kind { // Feishu wants all but paragraphs at the start of the line
		case markdown.Code:
			out.WriteString(fenced(defuseMentions(block.Text.String()), block.Language))
		case markdown.Table:
			out.WriteString(table(block, rows))
		case markdown.Rule:
			out.WriteString("---")
		case markdown.Heading:
			out.WriteString(quoteMark(block) + strings.Repeat("#", block.Level) + " " + inline(block.Text, " "))
		default:
			var text string
			text, items = paragraph(block, items)
			out.WriteString(text)
		}
	}
	return out.String()
}

// gap keeps a list tight where CommonMark lets its next item follow at once.
func gap(before, after markdown.Block) string {
	mayFollow := after.Depth == before.Depth || after.Marker == "•" || after.Marker == "1."
	switch {
	case before.Marker != "" && after.Marker != "" && before.Quoted == after.Quoted && mayFollow:
		return "\n"
	case before.Quoted && after.Quoted && before.Kind == markdown.Paragraph && after.Kind == markdown.Paragraph:
		return "\n>\n"
	}
	return "\n\n"
}

func quoteMark(block markdown.Block) string {
	if block.Quoted {
		return "> "
	}
	return ""
}

// paragraph indents by the items that are open in this card, as a part may begin deep in a list.
func paragraph(block markdown.Block, items []openItem) (string, []openItem) {
	items = slices.DeleteFunc(items, func(item openItem) bool {
		return item.depth > block.Depth || item.depth == block.Depth && block.Marker != ""
	})
	indent := quoteMark(block)
	if len(items) > 0 {
		indent = items[len(items)-1].indent
	}
	first := indent
	if block.Marker != "" {
		marker := strings.Replace(block.Marker, "•", "-", 1) + " "
		first, indent = indent+marker, indent+strings.Repeat(" ", max(listIndent, len(marker)))
		items = append(items, openItem{block.Depth, indent})
	}
	text := strings.Trim(inline(block.Text, "\n"), "\n")
	if text == "" {
		text = separator // a bare "-" would underline the line above
	}
	return first + strings.ReplaceAll(text, "\n", "\n"+indent), items
}

func table(block markdown.Block, rows rowLines) string {
	rules := make([]string, len(block.Align))
	for column, align := range block.Align {
		rules[column] = [...]string{markdown.Left: "---", markdown.Center: ":-:", markdown.Right: "--:"}[align]
	}
	lines := make([]string, 0, len(block.Rows)+1)
	for i, row := range block.Rows {
		if lines = append(lines, rows.line(row)); i == 0 {
			lines = append(lines, tableLine(rules))
		}
	}
	return strings.Join(lines, "\n")
}
