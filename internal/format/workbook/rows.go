package workbook

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// emptyText looks like an empty cell, but not to formulas.
var emptyText = formula.Value{Kind: formula.Text}

// Rows calls visit with the cells of each row that is not empty. A formula without
// a stored value is computed where that can be done, and is Unknown otherwise.
func (b *Book) Rows(sheet *Sheet, visit func(cells []Cell) error) error {
	return b.storedRows(sheet, func(cells []Cell) (err error) {
		cells = slices.DeleteFunc(cells, func(cell Cell) bool { return cell.Value == emptyText && cell.Formula == "" })
		if len(cells) == 0 {
			return nil
		}
		for i, cell := range cells {
			if cells[i].Text = cmp.Or(cell.marked, cell.Text); cell.Kind != formula.Unknown {
				continue
			}
			if cell.array != nil && cell.array.area.From != cell.array.area.To { // its other cells are not in the file
				continue
			}
			if b.calculator == nil {
				if b.calculator, err = newCalculator(b); err != nil {
					return err
				}
			}
			cells[i].Value, _ = b.calculator.value(sheet, cell.Ref)
			if cell.Format.hasDay() && b.from1904 {
				cells[i].Number += day1904
			}
		}
		return visit(cells)
	})
}

func (b *Book) storedRows(sheet *Sheet, visit func(cells []Cell) error) error {
	reader := b.newRowReader()
	layout, err := b.file.Stream(sheet.part, "sheetData", func(row *ooxml.Node) error {
		if err := reader.startRow(row); err != nil {
			return err
		}
		cells := make([]Cell, 0, len(row.Children))
		for _, node := range row.All("c") {
			cell, err := reader.cell(node)
			if err != nil {
				return err
			}
			if cell.Kind != formula.Empty {
				cells = append(cells, cell)
			}
		}
		if len(cells) == 0 {
			return nil
		}
		return visit(cells)
	})
	if err != nil {
		return err
	}
	sheet.Merged, sheet.HiddenColumns, sheet.filters, sheet.layout = nil, nil, nil, layout
	if area, ok := formula.ParseArea(layout.Child("autoFilter").Attr("ref")); ok && layout.Child("autoFilter", "filterColumn") != nil {
		sheet.filters = append(sheet.filters, area)
	}
	for _, node := range layout.Child("cols").All("col") {
		if node.Flag("hidden") {
			sheet.HiddenColumns = append(sheet.HiddenColumns, formula.Area{From: formula.Ref{Column: node.Int("min")}, To: formula.Ref{Column: node.Int("max")}})
		}
	}
	for _, node := range layout.All("mergeCell") {
		if area, ok := formula.ParseArea(node.Attr("ref")); ok {
			sheet.Merged = append(sheet.Merged, area)
		}
	}
	return nil
}

// rowReader reads one sheet's cells in order, since a cell may leave its place
// and its formula to those before it.
type rowReader struct {
	book   *Book
	at     formula.Ref
	hidden bool
	level  uint8
	shared map[string]sharedFormula
}

// sharedFormula is one that was filled down or across, and is stored in its first cell only.
type sharedFormula struct {
	first formula.Ref
	move  func(by formula.Ref) string
}

func (b *Book) newRowReader() *rowReader {
	return &rowReader{book: b, shared: map[string]sharedFormula{}}
}

func (r *rowReader) startRow(row *ooxml.Node) error {
	r.at, r.hidden = formula.Ref{Row: cmp.Or(row.Int("r"), r.at.Row+1)}, row.Flag("hidden")
	r.level = uint8(row.Int("outlineLevel"))
	if r.at.Row < 1 || r.at.Row > formula.MaxRows {
		return ooxml.ErrDamaged
	}
	return nil
}

func (r *rowReader) cell(node *ooxml.Node) (Cell, error) {
	given, _ := formula.ParseRef(node.Attr("r")) // it is optional
	column := cmp.Or(given.Column, r.at.Column+1)
	if column <= r.at.Column || column > formula.MaxColumns {
		return Cell{}, ooxml.ErrDamaged
	}
	r.at.Column = column
	cell := Cell{Ref: r.at, Formula: r.formula(node.Child("f")), Hidden: r.hidden, Level: r.level, style: node.Int("s")}
	if f := node.Child("f"); cell.Formula != "" && (f.Attr("t") == "array" || f.Attr("t") == "dataTable") {
		area, ok := formula.ParseArea(f.Attr("ref"))
		if !ok || area.From != r.at || !area.Holds(r.at) {
			area = formula.Area{From: r.at, To: r.at}
		}
		cell.array = &arrayFormula{area: area, spills: node.Attr("cm") != ""}
	}
	style := r.book.style(cell.style)
	cell.Format, cell.Unit, cell.Struck, cell.Bold, cell.Indent = style.format, style.unit, style.struck, style.bold, style.indent
	stored, kind := node.Child("v").Content(), node.Attr("t")
	switch {
	case kind == "inlineStr":
		text := readRichText(node.Child("is"))
		cell.Kind, cell.Text, cell.marked = formula.Text, text.plain, text.marked
	case stored == "" && cell.Formula != "" && (kind != "str" || node.Child("v") == nil):
		cell.Kind = formula.Unknown
	case kind == "str":
		cell.Kind, cell.Text = formula.Text, unescapeText(stored)
	case stored == "":
	case kind == "s":
		index, err := strconv.Atoi(strings.TrimSpace(stored))
		if err != nil || index < 0 || index >= len(r.book.strings) {
			return Cell{}, ooxml.ErrDamaged
		}
		cell.Kind, cell.Text, cell.marked = formula.Text, r.book.strings[index].plain, r.book.strings[index].marked
	case kind == "e":
		cell.Kind, cell.Text = formula.Error, stored
	case kind == "d":
		cell.Kind, cell.Text = formula.Text, stored
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
			if day, err := time.Parse(layout, stored); err == nil {
				cell.Value, cell.Format = DateCell(day).Value, DateCell(day).Format
			}
		}
	default:
		r.readNumber(&cell, stored, kind == "b")
	}
	return cell, nil
}

func (r *rowReader) readNumber(cell *Cell, stored string, isBool bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		cell.Kind, cell.Text = formula.Text, stored
	case number == 0 && cell.Formula != "" && r.book.placeholders():
		cell.Kind = formula.Unknown
	case isBool:
		cell.Kind, cell.Number = formula.Bool, number
	case cell.Format.hasDay() && r.book.from1904:
		cell.Kind, cell.Number = formula.Number, number+day1904
	default:
		cell.Kind, cell.Number = formula.Number, number
	}
}

func (r *rowReader) formula(node *ooxml.Node) string {
	if node.Attr("t") == "dataTable" {
		return formula.DataTable
	} else if node.Attr("t") != "shared" {
		return node.Content()
	}
	if node.Text != "" {
		r.shared[node.Attr("si")] = sharedFormula{r.at, formula.Mover(node.Text)}
		return node.Text
	}
	if shared, ok := r.shared[node.Attr("si")]; ok {
		return shared.move(formula.Ref{Row: r.at.Row - shared.first.Row, Column: r.at.Column - shared.first.Column})
	}
	return ""
}

func (b *Book) style(index int) numberStyle {
	if index < 0 || index >= len(b.styles) {
		return numberStyle{}
	}
	return b.styles[index]
}

func (b *Book) format(style int) Format { return b.style(style).format }

// storedValue undoes the shift of a Mac workbook's dates.
func (b *Book) storedValue(cell Cell) formula.Value {
	if cell.Kind == formula.Number && cell.Format.hasDay() && b.from1904 {
		cell.Number -= day1904
	}
	return cell.Value
}
