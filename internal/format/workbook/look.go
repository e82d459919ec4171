package workbook

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

const (
	// maxFormattedCells bounds the cells that formats cover, other than by whole columns.
	maxFormattedCells = 1_000_000
	// defaultWidth is that of a column that the file says nothing about.
	defaultWidth = 8.43
)

// Look is how cells are shown. A field that is not set leaves them as they are.
type Look struct {
	Bold, Italic *bool
	// Color is the text's, and Fill the background's. Each is RRGGBB, and Fill may be NoFill.
	Color, Fill string
	Number      Format
}

// NoFill removes a background.
const NoFill = "none"

// Formatting gives an area a Look, and its columns a Width in characters unless that is 0.
type Formatting struct {
	Area formula.Area
	Look
	Width float64
}

func (f Formatting) isColumns() bool { return f.Area.Rows().Count() == formula.MaxRows }

// formatter applies formats to one sheet.
type formatter struct {
	book    *Book
	formats []Formatting
	styles  *styleSheet
	layout  *ooxml.Node
	// rows are the numbers of those that formats cover and that are not written yet, in order.
	rows []int
	// needed holds for each column the width of its longest number in a new format.
	needed map[int]float64
}

// applyFormats returns the parts that change. last is the sheet's last row and column.
func applyFormats(book *Book, sheet *Sheet, formats []Formatting, last formula.Ref) ([]ooxml.Part, error) {
	f := formatter{book: book, formats: slices.Clone(formats), needed: map[int]float64{}}
	err := f.findRows(last)
	if err != nil {
		return nil, err
	}
	if f.styles, err = book.editStyles(); err != nil {
		return nil, err
	} else if !f.styles.isComplete() {
		return nil, errNoStyles
	}
	if f.layout, err = book.file.Stream(sheet.part, "sheetData", func(*ooxml.Node) error { return nil }); err != nil {
		return nil, err
	}
	reader := book.newRowReader()
	editor, root, err := book.file.Edit(sheet.part, "sheetData", func(editor *ooxml.Editor, row *ooxml.Node) error {
		if err := reader.startRow(row); err != nil {
			return err
		}
		return f.formatRow(editor, reader, row)
	})
	if err != nil {
		return nil, err
	}
	rows := root.Child("sheetData")
	if columns := f.columns(); columns != "" {
		for _, former := range root.All("cols") {
			editor.Replace(former, "")
		}
		editor.Before(rows, root.Qualify("<cols>"+columns+"</cols>"))
	}
	editor.Append(rows, rows.Qualify(f.newRows(formula.MaxRows+1)))
	return append(f.styles.parts(), ooxml.Part{Name: sheet.part, Content: editor.Bytes()}), nil
}

// findRows also ends whole rows at the sheet's last column.
func (f *formatter) findRows(last formula.Ref) error {
	rows, count := map[int]bool{}, 0
	for i := range f.formats {
		format := &f.formats[i]
		if format.Area.To.Column == formula.MaxColumns {
			format.Area.To.Column = max(last.Column, format.Area.From.Column)
		}
		if format.isColumns() || format.Look == (Look{}) {
			continue
		}
		if count += format.Area.Size().Row * format.Area.Size().Column; count > maxFormattedCells {
			return fmt.Errorf("format covers more than %d cells: name whole columns, such as B:D", maxFormattedCells)
		}
		for row := format.Area.From.Row; row <= format.Area.To.Row; row++ {
			rows[row] = true
		}
	}
	f.rows = slices.Sorted(maps.Keys(rows))
	return nil
}

// restyle returns the style that a cell is to have, and whether it has a new number format.
func (f *formatter) restyle(at formula.Ref, style int) (restyled int, number Format) {
	for _, format := range f.formats {
		if format.Area.Holds(at) && format.Look != (Look{}) {
			style, number = f.styles.derive(style, format.Look), cmp.Or(format.Number, number)
		}
	}
	return style, number
}

func (f *formatter) formatRow(editor *ooxml.Editor, reader *rowReader, row *ooxml.Node) error {
	number := reader.at.Row
	if above := f.newRows(number); above != "" {
		editor.Before(row, row.Qualify(above))
	}
	covered := len(f.rows) > 0 && f.rows[0] == number
	if covered {
		f.rows = f.rows[1:]
	}
	var content strings.Builder
	next := 1
	for _, node := range row.All("c") {
		cell, err := reader.cell(node)
		if err != nil {
			return err
		}
		if covered {
			content.WriteString(row.Qualify(f.newCells(number, next, cell.Column-1, row.Int("s"))))
		}
		style, code := f.restyle(cell.Ref, cell.style)
		if next = cell.Column + 1; style == cell.style {
			content.WriteString(editor.Outer(node))
		} else {
			content.WriteString(node.StartTag("r", cell.Ref.String(), "s", strconv.Itoa(style)) + editor.Inner(node) + node.EndTag())
		}
		f.measure(cell, code)
	}
	if covered {
		content.WriteString(row.Qualify(f.newCells(number, next, formula.MaxColumns, row.Int("s"))))
	}
	if content.String() != editor.Inner(row) {
		editor.Replace(row, row.StartTag("r", strconv.Itoa(number), "spans", "")+content.String()+row.EndTag())
	}
	return nil
}

// measure notes how wide a number is in its new format, since one that does not fit shows as ####.
func (f *formatter) measure(cell Cell, code Format) {
	if code == General || cell.Kind != formula.Number {
		return
	}
	shown, ok := formula.Display(cell.Number, string(code), false)
	if !ok {
		shown, _ = formula.Display(cell.Number, "$"+string(Decimal), false)
	}
	f.needed[cell.Column] = max(f.needed[cell.Column], float64(runewidth.StringWidth(shown)+2))
}

func (f *formatter) newRows(before int) string {
	var rows strings.Builder
	for ; len(f.rows) > 0 && f.rows[0] < before; f.rows = f.rows[1:] {
		fmt.Fprintf(&rows, `<row r="%d">%s</row>`, f.rows[0], f.newCells(f.rows[0], 1, formula.MaxColumns, 0))
	}
	return rows.String()
}

// newCells writes the empty cells of a row that formats cover, between two columns.
func (f *formatter) newCells(row, from, to, rowStyle int) string {
	var columns []int
	for _, format := range f.formats {
		if !format.isColumns() && format.Look != (Look{}) && format.Area.Rows().Holds(row) {
			for column := max(from, format.Area.From.Column); column <= min(to, format.Area.To.Column); column++ {
				columns = append(columns, column)
			}
		}
	}
	slices.Sort(columns)
	var cells strings.Builder
	for _, column := range slices.Compact(columns) {
		at := formula.Ref{Row: row, Column: column}
		style, _ := f.restyle(at, cmp.Or(rowStyle, columnOf(f.layout, column).Int("style")))
		fmt.Fprintf(&cells, `<c r="%s" s="%d"/>`, at, style)
	}
	return cells.String()
}

// columnOf returns what a sheet's layout says of a column, or nil.
func columnOf(layout *ooxml.Node, column int) *ooxml.Node {
	for _, node := range layout.Child("cols").All("col") {
		if node.Int("min") <= column && column <= node.Int("max") {
			return node
		}
	}
	return nil
}

// columns returns the content of the sheet's cols, or "" if no column changes.
func (f *formatter) columns() string {
	// Columns are alike from one of these edges up to the next.
	edges := []int{1, formula.MaxColumns + 1}
	for _, node := range f.layout.All("col") {
		edges = append(edges, max(node.Int("min"), 1), min(node.Int("max"), formula.MaxColumns)+1)
	}
	for _, format := range f.formats {
		edges = append(edges, format.Area.From.Column, format.Area.To.Column+1)
	}
	for column := range f.needed {
		edges = append(edges, column, column+1)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var markup strings.Builder
	changed := false
	for i, column := range edges[:len(edges)-1] {
		former := columnOf(f.layout, column)
		if attrs := f.columnChanges(column, former); attrs != nil || former != nil {
			node := *cmp.Or(former, &ooxml.Node{Name: "col"})
			node.Prefix, changed = "", changed || attrs != nil
			markup.WriteString(node.StartTag(append([]string{"min", strconv.Itoa(column), "max", strconv.Itoa(edges[i+1] - 1)}, attrs...)...) + node.EndTag())
		}
	}
	if !changed {
		return ""
	}
	return markup.String()
}

// columnChanges returns a column's new attributes, or nil.
func (f *formatter) columnChanges(column int, former *ooxml.Node) []string {
	had, err := strconv.ParseFloat(cmp.Or(former.Attr("width"), f.layout.Child("sheetFormatPr").Attr("defaultColWidth")), 64)
	if err != nil {
		had = defaultWidth
	}
	width, style := had, former.Int("style")
	if f.needed[column] > math.Ceil(had)+1 {
		width = f.needed[column]
	}
	for _, format := range f.formats {
		if format.Area.From.Column <= column && column <= format.Area.To.Column {
			if width = cmp.Or(format.Width, width); format.isColumns() && format.Look != (Look{}) {
				style = f.styles.derive(style, format.Look)
			}
		}
	}
	if width == had && style == former.Int("style") {
		return nil
	}
	return []string{"width", strconv.FormatFloat(width, 'f', -1, 64), "customWidth", "1", "style", strconv.Itoa(style)}
}
