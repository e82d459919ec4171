package markup

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

var errNoTable = errors.New("the file is a web page without a table, not a workbook; if Excel saved it, the sheets are in a folder beside it: ask the sender to save it as .xlsx")

// page puts a page's tables under one another on a sheet, as Excel does. Its values are text, as those of a CSV file are.
type page struct {
	sheet *cells.Sheet
	row   int
	// line is the text outside of tables that has not been given a row yet.
	line strings.Builder
	// spanned is the last row that a merged cell takes, by column.
	spanned  map[int]int
	hasTable bool
	// size counts the cells, and the columns of those that are merged.
	size int
}

func readHTML(text string) (*cells.Book, error) {
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, ooxml.ErrDamaged
	}
	book := &cells.Book{}
	p := page{sheet: book.AddSheet("Sheet1")}
	p.walk(root)
	p.endLine()
	switch {
	case p.isFull():
		return nil, cells.ErrTooLarge
	case !p.hasTable:
		return nil, errNoTable
	}
	return book, nil
}

func (p *page) isFull() bool { return p.size > cells.MaxCells || p.row > formula.MaxRows }

func (p *page) walk(node *html.Node) {
	switch {
	case node.Type == html.TextNode:
		p.line.WriteString(node.Data)
	case isUnshown(node) || p.isFull():
	case node.Data == "tr" && !holdsTable(node): // a row with a table in it only lays out the page
		p.addRow(node)
	default:
		if isBlock(node) {
			p.endLine()
		}
		if node.Data == "table" {
			p.spanned = map[int]int{}
		}
		for child := range node.ChildNodes() {
			p.walk(child)
		}
		if isBlock(node) {
			p.endLine()
		}
		if node.Data == "table" {
			p.row++
		}
	}
}

func (p *page) endLine() {
	if text := strings.Join(strings.Fields(p.line.String()), " "); text != "" {
		p.row++
		p.add(formula.Ref{Row: p.row, Column: 1}, text)
	}
	p.line.Reset()
}

func (p *page) add(at formula.Ref, text string) {
	if text != "" {
		p.sheet.Cells = append(p.sheet.Cells, cells.Cell{Ref: at, Value: formula.Value{Kind: formula.Text, Text: text}})
	}
}

func (p *page) addRow(row *html.Node) {
	p.endLine()
	p.row++
	if p.hasTable = true; strings.Contains(strings.ReplaceAll(attribute(row, "style"), " ", ""), "display:none") {
		p.sheet.HiddenRows[p.row] = true
	}
	at := formula.Ref{Row: p.row, Column: 1}
	for cell := range row.ChildNodes() {
		if cell.Type != html.ElementNode || cell.Data != "td" && cell.Data != "th" {
			continue
		}
		for ; p.spanned[at.Column] >= p.row; at.Column++ {
			p.size++
		}
		to := formula.Ref{Row: min(at.Row+span(cell, "rowspan")-1, formula.MaxRows), Column: at.Column + span(cell, "colspan") - 1}
		if p.size += to.Column - at.Column + 1; to.Column > formula.MaxColumns {
			p.size = cells.MaxCells + 1
		}
		if p.isFull() {
			return
		} else if to != at {
			p.sheet.Merged = append(p.sheet.Merged, formula.Area{From: at, To: to})
		}
		p.add(at, cellText(cell))
		for ; at.Column <= to.Column; at.Column++ {
			if to.Row > p.row && p.spanned != nil {
				p.spanned[at.Column] = to.Row
			}
		}
	}
}

func span(cell *html.Node, name string) int {
	count, _ := strconv.ParseInt(strings.TrimSpace(attribute(cell, name)), 10, 32) // what is no number is 1
	return max(int(count), 1)
}

func cellText(cell *html.Node) string {
	var lines []string
	for line := range strings.Lines(notation.Resolve(innerText(cell))) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func innerText(node *html.Node) string {
	if node.Type == html.TextNode {
		return strings.ReplaceAll(node.Data, "\n", " ")
	} else if isUnshown(node) {
		return ""
	}
	var text strings.Builder
	for child := range node.ChildNodes() {
		text.WriteString(innerText(child))
	}
	switch {
	case node.Data == "sup":
		return notation.Raised(text.String())
	case node.Data == "sub":
		return notation.Lowered(text.String())
	case isBlock(node):
		return "\n" + text.String() + "\n"
	}
	return text.String()
}

func attribute(node *html.Node, name string) string {
	for _, attr := range node.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	return ""
}

func holdsTable(node *html.Node) bool {
	for below := range node.Descendants() {
		if below.Type == html.ElementNode && below.Data == "table" {
			return true
		}
	}
	return false
}

func isUnshown(node *html.Node) bool {
	return node.Type == html.CommentNode || node.Data == "head" || node.Data == "script" || node.Data == "style" || node.Data == "xml"
}

func isBlock(node *html.Node) bool {
	switch node.Data {
	case "p", "div", "br", "li", "table", "caption", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6":
		return true
	}
	return false
}
