package markdown

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// RuleText stands for a Rule where there is no markup for one.
const RuleText = "──────────"

// maxColumnWidth keeps one long cell from padding every other row.
const maxColumnWidth = 40

// Plain renders blocks without markup. Link targets follow their labels.
func Plain(blocks []Block) string {
	var out strings.Builder
	for i, block := range blocks {
		if i > 0 {
			out.WriteString(Gap(blocks[i-1], block))
		}
		if block.Quoted {
			out.WriteString("> ")
		}
		switch block.Kind {
		case Table:
			out.WriteString(block.Monospace())
		case Rule:
			out.WriteString(RuleText)
		case Code:
			out.WriteString(block.Text.String())
		default:
			out.WriteString(block.Prefix())
			out.WriteString(block.Text.Plain())
		}
	}
	return out.String()
}

// Plain returns the text with each link's target in brackets after its label.
func (t Text) Plain() string {
	var out strings.Builder
	for i, span := range t {
		out.WriteString(span.Text)
		endsLink := span.Link != "" && (i+1 == len(t) || t[i+1].Link != span.Link)
		if endsLink && span.Link != span.Text {
			out.WriteString(" (" + span.Link + ")")
		}
	}
	return out.String()
}

// Monospace draws a Table for a fixed-width font, in which Chinese and emoji take two columns.
func (b Block) Monospace() string {
	// The host's locale must not change the widths: every node has to split alike.
	font := runewidth.Condition{StrictEmojiNeutral: true}
	widths := make([]int, len(b.Align))
	for _, row := range b.Rows {
		for column, cell := range row {
			widths[column] = max(widths[column], min(font.StringWidth(cell.Plain()), maxColumnWidth))
		}
	}
	var lines []string
	cells := make([]string, len(widths))
	for i, row := range b.Rows {
		for column, cell := range row {
			text := cell.Plain()
			cells[column] = pad(text, max(widths[column]-font.StringWidth(text), 0), b.Align[column])
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
		if i == 0 {
			for column, width := range widths {
				cells[column] = strings.Repeat("-", width)
			}
			lines = append(lines, strings.Join(cells, "-+-"))
		}
	}
	return strings.Join(lines, "\n")
}

func pad(text string, spaces int, align Alignment) string {
	before := 0
	switch align {
	case Center:
		before = spaces / 2
	case Right:
		before = spaces
	}
	return strings.Repeat(" ", before) + text + strings.Repeat(" ", spaces-before)
}
