package odf

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/lazyregexp"
)

const (
	secondsInDay            = 24 * 60 * 60
	clockCode, durationCode = "hh:mm:ss", "[h]:mm:ss"
)

// bookReader builds a workbook as its rows are parsed.
type bookReader struct {
	cells.Book
	text *textReader
	// table is the element of sheet, which has so many rows so far.
	table *ooxml.Node
	sheet *cells.Sheet
	rows  int
	// columnStyles are for the cells that name no style.
	columnStyles []string
	cellCount    int
}

// take reads an element that has just closed within the spreadsheet, if it is a part of a sheet.
func (b *bookReader) take(open []*ooxml.Node, closed *ooxml.Node) (bool, error) {
	table := closed
	if len(open) > 0 {
		table = open[0]
	}
	if table.Name != "table" || slices.ContainsFunc(open, func(n *ooxml.Node) bool { return !strings.HasPrefix(n.Name, "table") || n.Name == "table-row" }) {
		return false, nil
	}
	if table != b.table {
		b.table, b.sheet, b.rows, b.columnStyles = table, b.AddSheet(table.Attr("name")), 0, nil
		b.sheet.Hidden = b.text.styles.property("table", table.Attr("style-name"), "table-properties", "display") == "false"
		page := b.text.styles[styleKey{pageFamily, b.text.styles.property("table", table.Attr("style-name"), "", "master-page-name")}]
		b.sheet.Header, b.sheet.Footer = marginText(page.Child("header")), marginText(page.Child("footer"))
	}
	switch closed.Name {
	case "table-column":
		from := len(b.columnStyles) + 1
		count := min(max(closed.Int("number-columns-repeated"), 1), formula.MaxColumns-len(b.columnStyles))
		if b.columnStyles = append(b.columnStyles, slices.Repeat([]string{closed.Attr("default-cell-style-name")}, count)...); isHidden(closed) && count > 0 {
			b.sheet.HiddenColumns = append(b.sheet.HiddenColumns, formula.Area{From: formula.Ref{Column: from}, To: formula.Ref{Column: len(b.columnStyles)}})
		}
	case "table-row":
		groups := slices.DeleteFunc(slices.Clone(open), func(n *ooxml.Node) bool { return n.Name != "table-row-group" })
		return true, b.readRow(closed, len(groups))
	case "shapes":
		b.readShapes(closed)
	default:
		return closed == table, nil
	}
	return true, nil
}

// marginText returns a printed page's header or footer without its fields, such as the page's number, and with each & doubled.
func marginText(node *ooxml.Node) (text string) {
	if node == nil || node.Attr("display") == "false" {
		return ""
	}
	for _, child := range node.Children {
		if text += strings.ReplaceAll(child.Text, "&", "&&"); child.Name == "span" || child.Name == "a" {
			text += marginText(child)
		} else if child.Name == "p" || child.Name == "s" || strings.HasPrefix(child.Name, "region") {
			text += " " + marginText(child)
		}
	}
	return text
}

func isHidden(node *ooxml.Node) bool {
	return node.Attr("visibility") != "" && node.Attr("visibility") != "visible"
}

func (b *bookReader) readRow(row *ooxml.Node, level int) error {
	first, count := b.rows+1, max(row.Int("number-rows-repeated"), 1)
	b.rows += count
	column := 1
	for _, node := range row.Children {
		if node.Name != "table-cell" && node.Name != "covered-table-cell" {
			continue
		}
		at, width := formula.Ref{Row: first, Column: column}, max(node.Int("number-columns-repeated"), 1)
		column += width
		b.readAnnotations(node, at)
		value, code := b.valueOf(node)
		cell := cells.Cell{Value: value, Formula: translate(node.Attr("formula"))}
		if value.Kind == formula.Empty && cell.Formula == "" {
			continue
		}
		if b.cellCount += min(width, cells.MaxCells+1) * min(count, cells.MaxCells+1); b.cellCount > cells.MaxCells || b.rows > formula.MaxRows || column-1 > formula.MaxColumns {
			return cells.ErrTooLarge
		}
		for cell.Column = at.Column; cell.Column < column; cell.Column++ {
			format := b.text.styles.cellFormat(cmp.Or(node.Attr("style-name"), row.Attr("default-cell-style-name"), b.columnStyle(cell.Column)), ownText(node.Child("p")))
			if code != "" && (code != durationCode || format.Code != clockCode) { // a clock shows no days
				format.Code = code
			}
			cell.Format = b.IndexOf(format)
			for cell.Row = first; cell.Row <= b.rows; cell.Row++ {
				if b.sheet.Cells = append(b.sheet.Cells, cell); isHidden(row) {
					b.sheet.HiddenRows[cell.Row] = true
				}
				if level > 0 {
					b.sheet.Levels[cell.Row] = level
				}
			}
		}
	}
	return nil
}

func (b *bookReader) columnStyle(column int) string {
	if column > len(b.columnStyles) {
		return ""
	}
	return b.columnStyles[column-1]
}

// readAnnotations reads what a cell has beside its value.
func (b *bookReader) readAnnotations(cell *ooxml.Node, at formula.Ref) {
	to := formula.Ref{Row: at.Row + max(cell.Int("number-rows-spanned"), 1) - 1, Column: at.Column + max(cell.Int("number-columns-spanned"), 1) - 1}
	if to.Row > formula.MaxRows || to.Column > formula.MaxColumns {
		return
	} else if to != at {
		b.sheet.Merged = append(b.sheet.Merged, formula.Area{From: at, To: to})
	}
	if note := cell.Child("annotation"); note != nil {
		b.sheet.Comments = append(b.sheet.Comments, cells.Comment{At: at, Author: ownText(note.Child("creator")), Text: b.plain(note.All("p"))})
	}
	b.readShapes(cell)
}

func (b *bookReader) readShapes(parent *ooxml.Node) {
	for _, shape := range parent.Children {
		if shape.Prefix != "draw" {
			continue
		}
		if text := b.plain(shape.All("p")) + b.text.answers[shape.Attr("control")]; strings.TrimSpace(text) != "" {
			b.sheet.TextBoxes = append(b.sheet.TextBoxes, text)
		} else {
			b.LeaveOut("the workbook's charts, pictures and embedded objects")
		}
	}
}

// plain returns the paragraphs among some elements as lines.
func (b *bookReader) plain(nodes []*ooxml.Node) string {
	var out flow.Builder
	for _, node := range nodes {
		if node.Name == "p" {
			b.text.addParagraph(&out, node, flow.Layout{})
		}
	}
	var lines []string
	for _, block := range out.Blocks() {
		var line strings.Builder
		for _, run := range block.Runs {
			text := string(run.Text)
			if run.Raised {
				text = notation.Raised(text)
			} else if run.Lowered {
				text = notation.Lowered(text)
			}
			if run.Struck {
				text = notation.Struck(text)
			}
			if line.WriteString(text); run.Link != "" {
				b.LeaveOut("the addresses of the cells' links")
			}
		}
		lines = append(lines, line.String())
	}
	return notation.Resolve(strings.Join(lines, "\n"))
}

// valueOf returns a cell's value, and the format that its type calls for, if any. What cannot be read as its type is the text shown.
func (b *bookReader) valueOf(cell *ooxml.Node) (value formula.Value, code string) {
	number, known := 0.0, false
	switch kind := cell.Attr("value-type"); kind {
	case "float", "currency", "percentage":
		var err error
		number, err = strconv.ParseFloat(cell.Attr("value"), 64)
		if known = err == nil && !math.IsNaN(number) && !math.IsInf(number, 0); kind == "percentage" {
			code = "0.00%"
		}
	case "date":
		for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z"} {
			if date, err := time.Parse(layout, cell.Attr("date-value")); err == nil {
				return cells.Date(date)
			}
		}
	case "time":
		number, known = daysOfDuration(cell.Attr("time-value"))
		if code = clockCode; number >= 1 {
			code = durationCode
		}
	case "boolean":
		if value.Kind = formula.Bool; cell.Flag("boolean-value") {
			value.Number = 1
		}
		return value, ""
	}
	// LibreOffice marks an error by a second value-type.
	failed := false
	for _, attr := range cell.Attrs {
		failed = failed || attr.Name.Local == "value-type" && attr.Value == "error"
	}
	if known && !failed {
		return formula.Value{Kind: formula.Number, Number: number}, code
	}
	switch text := cmp.Or(cell.Attr("string-value"), b.plain(cell.Children), cell.Attr("date-value")); {
	case failed || cell.Attr("formula") != "" && strings.HasPrefix(text, "#") && cell.Attr("string-value") == "":
		return formula.Value{Kind: formula.Error, Text: text}, ""
	case text != "" || cell.Attr("formula") != "" && cell.Child("p") != nil:
		return formula.Value{Kind: formula.Text, Text: text}, ""
	}
	return formula.Value{}, ""
}

func daysOfDuration(text string) (days float64, known bool) {
	clock, found := strings.CutPrefix(text, "PT")
	duration, err := time.ParseDuration(strings.ToLower(clock))
	return duration.Seconds() / secondsInDay, found && err == nil
}

var (
	// formulaPiece matches a text in quotes, a reference, or a separator.
	formulaPiece = lazyregexp.New(`"[^"]*"|\[(?:'[^']*'|[^\]'])*\]|;`)
	// sheetPiece matches the start of one end of a reference: its sheet, if any, and a full stop.
	sheetPiece = lazyregexp.New(`\$?((?:'[^']*')+|[^.:'$]*)\.`)
)

// translate writes of:=SUM([$Sales.A1:.A9];1) as SUM(Sales!A1:A9,1).
func translate(text string) string {
	_, text, _ = strings.Cut(text, "=")
	if text == "" {
		return ""
	}
	return formulaPiece().ReplaceAllStringFunc(text, func(piece string) string {
		switch piece[0] {
		case ';':
			return ","
		case '[':
			last := ""
			return sheetPiece().ReplaceAllStringFunc(piece[1:len(piece)-1], func(start string) string {
				sheet := strings.TrimPrefix(strings.TrimSuffix(start, "."), "$")
				if sheet == "" || sheet == last {
					return ""
				}
				last = sheet
				return sheet + "!"
			})
		}
		return piece
	})
}
