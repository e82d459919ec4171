package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/plaintext"
)

// maxChartPoints is how many of a series' points are written.
const maxChartPoints = 10_000

// drawnText returns the paragraphs of a shape, a table's cell or a chart's title as lines.
func drawnText(node *ooxml.Node, relations ooxml.Relations) string {
	var lines []string
	for _, p := range node.All("p") {
		if text := drawnParagraph(p, relations); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

func drawnParagraph(p *ooxml.Node, relations ooxml.Relations) string {
	var text strings.Builder
	for _, run := range p.Children {
		switch run.Name {
		case "br":
			text.WriteString("\n")
		case "m":
			for _, child := range run.Children {
				text.WriteString(equation(child))
			}
		case "AlternateContent":
			text.WriteString(drawnParagraph(cmp.Or(run.Child("Choice"), run), relations))
		default:
			text.WriteString(link(drawnRun(run), relations.Target(run.Child("rPr", "hlinkClick").RelationID())))
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(text.String(), "~~~~", ""))
}

func drawnRun(run *ooxml.Node) string {
	style := run.Child("rPr")
	text := inFont(style.Child("latin").Attr("typeface"), run.Child("t").Content())
	if font := style.Child("sym").Attr("typeface"); font != "" {
		text = withSymbols(font, text)
	}
	// The shift is in thousandths of a percent, or in percent with the sign.
	switch shift, _ := strconv.ParseFloat(strings.TrimSuffix(style.Attr("baseline"), "%"), 64); {
	case text == "":
		return ""
	case shift > 0:
		text = notation.Raised(text)
	case shift < 0:
		text = notation.Lowered(text)
	}
	if strike := style.Attr("strike"); strike != "" && strike != "noStrike" {
		return "~~" + text + "~~"
	}
	return text
}

// writeGraphic writes the numbers behind a chart, or the words of a diagram, if the frame holds one.
func writeGraphic(office *ooxml.Package, relations ooxml.Relations, frame *ooxml.Node, out *writer) {
	root, err := office.Tree(relations.Target(cmp.Or(frame.First("chart").RelationID(), frame.First("relIds").Attr("dm"))))
	chart := root.Child("chart")
	switch {
	case err != nil:
		out.block(out.unread("Chart or diagram"))
	case chart == nil:
		for line := range strings.Lines(drawnText(root, nil)) {
			out.item(0, "-", line)
		}
	default:
		out.block(strings.TrimSuffix("[Chart: "+plaintext.OneLine(drawnText(chart.Child("title"), nil)), ": ") + "]")
		rows := chartRows(chart.All("ser"))
		out.table(rows)
		if len(rows) < 2 {
			out.block(out.unread("The chart's numbers"))
		} else if len(rows) > maxChartPoints {
			out.block(out.unread(fmt.Sprintf("Any points after the first %d", maxChartPoints)))
		}
	}
}

func chartRows(series []*ooxml.Node) [][]string {
	if len(series) == 0 {
		return nil
	}
	rows := [][]string{make([]string, len(series)+1)}
	fill := func(column int, points *ooxml.Node) {
		for _, point := range cmp.Or(points.First("lvl"), points).All("pt") {
			row := point.Int("idx") + 1
			if row < 1 || row > maxChartPoints {
				continue
			}
			for len(rows) <= row {
				rows = append(rows, make([]string, len(series)+1))
			}
			rows[row][column] = point.Child("v").Content()
		}
	}
	for i, one := range series {
		rows[0][i+1] = one.Child("tx").First("v").Content()
		fill(0, cmp.Or(one.Child("cat"), one.Child("xVal")))
		fill(i+1, cmp.Or(one.Child("val"), one.Child("yVal")))
	}
	return rows
}
