package docx

import (
	"fmt"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"skillgate/internal/format/markdown"
)

// A table's columns share the page by their longest text, counted within these bounds.
const minColumnRunes, maxColumnRunes = 6, 40

// place is where a block stands: in which style, and within how many lists.
type place struct {
	style string
	depth int
}

func (d *document) properties(p place, style string) (markup string) {
	if style != "" {
		markup = `<w:pStyle w:val="` + d.styleIDs[style] + `"/>`
	}
	if p.depth > 0 {
		markup += fmt.Sprintf(`<w:ind w:left="%d"/>`, listIndent*min(p.depth, listLevels))
	}
	return markup
}

func (d *document) blocks(parent ast.Node, at place) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		d.block(node, at)
	}
}

func (d *document) block(node ast.Node, at place) {
	switch node := node.(type) {
	case *ast.Heading:
		d.paragraph(node, d.properties(at, fmt.Sprint("Heading", node.Level)), look{})
	case *ast.Paragraph, *ast.TextBlock:
		d.paragraph(node, d.properties(at, at.style), look{})
	case *ast.Blockquote:
		d.blocks(node, place{"Quote", at.depth})
	case *ast.List:
		d.list(node, at)
	case *gfm.Table:
		d.table(node)
	case *ast.ThematicBreak:
		d.add(`<w:p><w:pPr><w:pBdr><w:bottom w:val="single" w:sz="6" w:space="1" w:color="%s"/></w:pBdr></w:pPr></w:p>`, ruleColour)
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		d.verbatim(string(node.Lines().Value(d.source)), d.properties(at, "Code"))
	}
}

func (d *document) paragraph(node ast.Node, properties string, l look) {
	d.add("<w:p><w:pPr>%s</w:pPr>", properties)
	d.inlines(node, l)
	d.add("</w:p>")
}

func (d *document) verbatim(text, properties string) {
	d.add("<w:p><w:pPr>%s</w:pPr>", properties)
	d.run(strings.TrimRight(text, "\n"), look{})
	d.add("</w:p>")
}

func (d *document) list(node *ast.List, at place) {
	level := min(at.depth, listLevels-1)
	d.lists = append(d.lists, list{ordered: node.IsOrdered(), start: node.Start, level: level})
	marked := d.properties(place{}, "ListParagraph") + fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, d.lastList+len(d.lists))
	for item := node.FirstChild(); item != nil; item = item.NextSibling() {
		rest := item.FirstChild()
		if rest != nil && (rest.Kind() == ast.KindParagraph || rest.Kind() == ast.KindTextBlock) {
			d.paragraph(rest, marked, look{})
			rest = rest.NextSibling()
		} else {
			d.verbatim("", marked)
		}
		for ; rest != nil; rest = rest.NextSibling() {
			d.block(rest, place{at.style, at.depth + 1})
		}
	}
}

func (d *document) table(table *gfm.Table) {
	widths := d.columnWidths(table)
	d.add(`<w:tbl><w:tblPr><w:tblStyle w:val="%s"/><w:tblW w:w="%d" w:type="dxa"/></w:tblPr><w:tblGrid>`, d.styleIDs["TableGrid"], d.textWidth)
	for _, width := range widths {
		d.add(`<w:gridCol w:w="%d"/>`, width)
	}
	d.add("</w:tblGrid>")
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		isHeader, shading := row.Kind() == gfm.KindTableHeader, ""
		if d.add("<w:tr>"); isHeader {
			d.add("<w:trPr><w:tblHeader/></w:trPr>")
			shading = `<w:shd w:val="clear" w:color="auto" w:fill="` + shadeColour + `"/>`
		}
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(widths); i, cell = i+1, cell.NextSibling() {
			properties := d.properties(place{}, "TableText")
			if alignment := table.Alignments[i]; alignment != gfm.AlignNone {
				properties += `<w:jc w:val="` + alignment.String() + `"/>`
			}
			d.add(`<w:tc><w:tcPr><w:tcW w:w="%d" w:type="dxa"/>%s</w:tcPr>`, widths[i], shading)
			d.paragraph(cell, properties, look{bold: isHeader, room: widths[i] - 2*cellMargin})
			d.add("</w:tc>")
		}
		d.add("</w:tr>")
	}
	// Word joins tables that have no paragraph between them.
	d.add(`</w:tbl><w:p><w:pPr><w:spacing w:after="0"/></w:pPr></w:p>`)
}

func (d *document) columnWidths(table *gfm.Table) []int {
	if len(table.Alignments) > maxColumns {
		d.err = fmt.Errorf("a table in Word has at most %d columns: use a workbook", maxColumns)
	}
	shares, total := make([]float64, len(table.Alignments)), 0.0
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(shares); i, cell = i+1, cell.NextSibling() {
			runes := min(max(runewidth.StringWidth(markdown.WordsWithin(d.source, cell))+2, minColumnRunes), maxColumnRunes)
			shares[i] = max(shares[i], math.Sqrt(float64(runes))) // long texts can wrap, and short ones cannot
		}
	}
	for _, share := range shares {
		total += share
	}
	widths := make([]int, len(shares))
	for i, share := range shares {
		widths[i] = int(float64(d.textWidth) * share / total)
	}
	return widths
}
