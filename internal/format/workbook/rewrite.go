package workbook

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// The widths of a new sheet's columns, in characters.
const (
	minWidth = 10
	maxWidth = 60
	// portraitWidth is what an upright page holds, and maxPrintedWidth one on its side in small print.
	portraitWidth, maxPrintedWidth = 80, 220
)

var bold = Look{Bold: new(true)}

// rewrite returns a sheet's XML with the entries and its formulas' new values, or nil if nothing changes.
func (c *change) rewrite(sheet *Sheet) ([]byte, error) {
	reader := c.book.newRowReader()
	editor, root, err := c.book.file.Edit(sheet.part, "sheetData", func(editor *ooxml.Editor, row *ooxml.Node) error {
		if err := reader.startRow(row); err != nil {
			return err
		}
		return c.rewriteRow(editor, sheet, reader, row)
	})
	if err != nil || sheet != c.sheet && !editor.Changed() {
		return nil, err
	}
	if sheet == c.sheet {
		rows := root.Child("sheetData")
		if rows == nil {
			return nil, ooxml.ErrDamaged
		}
		if dimension := root.Child("dimension"); dimension != nil {
			editor.Append(dimension, "", "ref", "A1:"+c.calculator.grids[sheet].last.String())
		}
		remaining := c.newRows(formula.MaxRows + 1)
		if c.outcome.NewSheet {
			before, after := c.newLayout()
			editor.Replace(rows, before+"<sheetData>"+remaining+"</sheetData>"+after)
		} else {
			editor.Append(rows, rows.Qualify(remaining))
		}
	}
	return editor.Bytes(), nil
}

func (c *change) rewriteRow(editor *ooxml.Editor, sheet *Sheet, reader *rowReader, row *ooxml.Node) error {
	number, target := reader.at.Row, sheet == c.sheet
	if target {
		if above := c.newRows(number); above != "" {
			editor.Before(row, row.Qualify(above))
		}
	}
	entered := target && len(c.waiting) > 0 && c.waiting[0].Row == number
	var content strings.Builder
	changed := entered
	for _, node := range row.All("c") {
		cell, err := reader.cell(node)
		if err != nil {
			return err
		}
		if entered {
			content.WriteString(row.Qualify(c.newCells(cell.Ref, row)))
		}
		if entered && len(c.waiting) > 0 && c.waiting[0] == cell.Ref {
			content.WriteString(row.Qualify(c.nextEntry(node.Int("s"))))
		} else if markup := c.refreshed(editor, sheet, reader, node, cell); markup != "" {
			changed = true
			content.WriteString(markup)
		} else {
			content.Write(editor.Source[node.Start:node.End])
		}
	}
	if entered {
		content.WriteString(row.Qualify(c.newCells(formula.Ref{Row: number, Column: formula.MaxColumns + 1}, row)))
	}
	if changed {
		editor.Replace(row, row.StartTag("r", strconv.Itoa(number), "spans", "")+content.String()+row.EndTag())
	}
	return nil
}

// refreshed returns a formula's cell with its new value, or "" if it stays as it is.
func (c *change) refreshed(editor *ooxml.Editor, sheet *Sheet, reader *rowReader, node *ooxml.Node, cell Cell) string {
	if s := c.calculator.grids[sheet].cells[cell.Ref]; cell.Formula == "" && (s == nil || s.array == nil) {
		return ""
	}
	f, markup := node.Child("f"), ""
	if f != nil {
		markup = editor.Outer(f)
	}
	value, changed := c.calculator.value(sheet, cell.Ref)
	if f.Attr("t") == "shared" && sheet == c.sheet && c.entries[reader.shared[f.Attr("si")].first] != nil {
		// The cell that held the formula for all is being replaced.
		markup, changed = node.Qualify("<f>"+ooxml.Escape(cell.Formula)+"</f>"), true
	}
	if isPlaceholder := cell.Kind == formula.Unknown && node.Child("v").Content() != ""; !changed && !isPlaceholder {
		return ""
	}
	kind, stored := c.valueMarkup(place{sheet, cell.Ref}, value)
	return node.StartTag("r", cell.Ref.String(), "t", kind, "vm", "") + markup + node.Qualify(stored) + node.EndTag()
}

// valueMarkup returns the type and the stored value of a number or of a formula's result.
func (c *change) valueMarkup(at place, value formula.Value) (kind, markup string) {
	text := strconv.FormatFloat(formula.Rounded(value.Number), 'f', -1, 64)
	switch value.Kind {
	case formula.Unknown:
		if c.outcome.Uncomputed++; len(c.outcome.Blank) < maxListedCells {
			c.outcome.Blank = append(c.outcome.Blank, at.String())
		}
		return "", ""
	case formula.Text:
		kind, text = "str", escapeText(value.Text)
	case formula.Error:
		kind, text = "e", ooxml.Escape(value.Text)
	case formula.Bool:
		kind = "b"
	}
	return kind, "<v>" + text + "</v>"
}

// newRows writes the waiting entries above a row, as rows of their own.
func (c *change) newRows(before int) string {
	var rows strings.Builder
	for len(c.waiting) > 0 && c.waiting[0].Row < before {
		number := c.waiting[0].Row
		fmt.Fprintf(&rows, `<row r="%d">%s</row>`, number, c.newCells(formula.Ref{Row: number, Column: formula.MaxColumns + 1}, nil))
	}
	return rows.String()
}

// newCells writes the waiting entries to the left of a cell, in the style of their row or column.
func (c *change) newCells(before formula.Ref, row *ooxml.Node) string {
	var cells strings.Builder
	for len(c.waiting) > 0 && c.waiting[0].Row == before.Row && c.waiting[0].Column < before.Column {
		cells.WriteString(c.nextEntry(cmp.Or(row.Int("s"), columnOf(c.layout, c.waiting[0].Column).Int("style"))))
	}
	return cells.String()
}

// nextEntry writes the first waiting entry. It keeps the style, unless the value needs a format to be understood.
func (c *change) nextEntry(style int) string {
	entry := c.entries[c.waiting[0]]
	c.waiting = c.waiting[1:]
	style = cmp.Or(entry.style, style)
	present, unit := c.book.format(style), c.book.style(style).unit
	// A cell that shows dollars must not turn €5 into $5.
	otherUnit := entry.Kind == formula.Number && entry.Unit != "" && entry.Unit != unit
	if entry.Format != General && present == General || entry.Format.hasDay() && !present.hasDay() || otherUnit {
		style = c.styles.derive(style, Look{Number: entry.Format})
	} else if c.boldHeader && entry.Row == 1 {
		style = c.styles.derive(style, bold)
	}
	var kind, content string
	switch value, _ := c.calculator.value(c.sheet, entry.Ref); {
	case entry.Formula != "":
		kind, content = c.valueMarkup(place{c.sheet, entry.Ref}, value)
		tag := "<f>"
		if entry.array != nil {
			tag = `<f t="array" ref="` + entry.Ref.String() + `">`
		}
		content = tag + ooxml.Escape(entry.Formula) + "</f>" + content
		if entry.Format.hasDay() && c.book.from1904 {
			value.Number += day1904
		}
		c.outcome.Formulas = append(c.outcome.Formulas, Cell{Ref: entry.Ref, Value: value, Formula: entry.Formula, Format: entry.Format})
	case value.Kind == formula.Text:
		kind, content = "inlineStr", `<is><t xml:space="preserve">`+escapeText(value.Text)+"</t></is>"
	case value.Kind != formula.Empty:
		kind, content = c.valueMarkup(place{c.sheet, entry.Ref}, value)
	}
	tag := `<c r="` + entry.Ref.String() + `"`
	if style != 0 {
		tag += ` s="` + strconv.Itoa(style) + `"`
	}
	if kind != "" {
		tag += ` t="` + kind + `"`
	}
	return tag + ">" + content + "</c>"
}

// newLayout fits a new sheet's columns to their content, and keeps its header in view. If they are
// few enough to stay readable, it fits them to one printed page. It returns what goes before and after the rows.
func (c *change) newLayout() (before, after string) {
	var layout strings.Builder
	fmt.Fprintf(&layout, `<dimension ref="A1:%s"/>`, c.calculator.grids[c.sheet].last)
	if c.boldHeader {
		layout.WriteString(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	widths := make([]int, c.calculator.grids[c.sheet].last.Column)
	for at, entry := range c.entries {
		shown := entry.Cell
		if shown.Value, _ = c.calculator.value(c.sheet, at); shown.Kind != formula.Unknown {
			widths[at.Column-1] = max(widths[at.Column-1], runewidth.StringWidth(cmp.Or(entry.Typed, shown.String()))+3)
		}
	}
	layout.WriteString("<cols>")
	all := 0
	for i, width := range widths {
		width = min(max(width, minWidth), maxWidth)
		all += width
		fmt.Fprintf(&layout, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	before = strings.TrimSuffix(layout.String()+"</cols>", "<cols></cols>")
	if all <= portraitWidth || all > maxPrintedWidth {
		return before, ""
	}
	return `<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>` + before, `<pageSetup paperSize="9" orientation="landscape" fitToHeight="0"/>`
}
