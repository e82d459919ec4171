package document

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/workbook"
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

// chartRows returns a column for each series. A series whose labels or x values are not those of the one before gets a column of its own for them.
func chartRows(series []*ooxml.Node) (rows [][]string) {
	var columns [][]string
	var former []string
	for i, one := range series {
		if labels := chartPoints(cmp.Or(one.Child("cat"), one.Child("xVal"))); i == 0 || len(labels) > 0 && !slices.Equal(labels, former) {
			columns, former = append(columns, append([]string{""}, labels...)), labels
		}
		columns = append(columns, append([]string{one.Child("tx").First("v").Content()}, chartPoints(cmp.Or(one.Child("val"), one.Child("yVal")))...))
	}
	for i, column := range columns {
		for row, text := range column {
			if row == len(rows) {
				rows = append(rows, make([]string, len(columns)))
			}
			rows[row][i] = text
		}
	}
	return rows
}

// chartPoints returns a series' labels or values, with dates and percentages as such. A label under another, as H1 under 2024, has both.
func chartPoints(source *ooxml.Node) (points []string) {
	levels, code := source.All("lvl"), source.First("formatCode").Content()
	if len(levels) == 0 {
		levels = append(levels, source)
	}
	for depth, level := range levels {
		texts := map[int]string{}
		for _, point := range level.All("pt") {
			if at := point.Int("idx"); at >= 0 && at < maxChartPoints {
				texts[at] = workbook.InFormat(point.Child("v").Content(), code)
				points = append(points, make([]string, max(at+1-len(points), 0))...)
			}
		}
		outer := ""
		for i := range points {
			if depth == 0 {
				points[i] = texts[i]
			} else if outer = cmp.Or(texts[i], outer); outer != "" {
				points[i] = outer + " " + points[i]
			}
		}
	}
	return points
}
