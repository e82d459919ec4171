package query

import (
	"slices"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
	"skillgate/internal/format/workbook"
)

func sheetContent(book *workbook.Book, sheet *workbook.Sheet) (c content, err error) {
	tables, err := book.Tables(sheet)
	if err != nil {
		return c, err
	}
	for _, t := range tables {
		c.tables = append(c.tables, table.Declared{Name: t.Name, Area: t.Area, Headed: t.Headers > 0, Totalled: t.Totals > 0})
	}
	if c.pivots, err = book.Pivots(sheet); err != nil {
		return c, err
	}
	err = book.Rows(sheet, func(cells []workbook.Cell) error {
		row := table.Row{Number: cells[0].Row, Hidden: cells[0].Hidden, Level: int(cells[0].Level), Values: make([]formula.Value, cells[len(cells)-1].Column)}
		if cells[0].Kind == formula.Text {
			row.Indent = int(cells[0].Indent) + table.Indent(cells[0].Text)
		}
		for _, cell := range cells {
			fact := table.Fact{Unit: cell.Unit, Struck: cell.Struck, Bold: cell.Bold, Computed: cell.Formula != "", Summary: book.Summary(sheet, tables, cell)}
			if cell.Format == workbook.Percent {
				fact.Unit = "%"
			}
			if cell.Kind == formula.Text || cell.Kind == formula.Number && !cell.IsQuantity() {
				cell.Value = table.TextValue(cell.String())
			}
			row.Values[cell.Column-1] = cell.Value
			row.SetFact(cell.Column-1, fact)
		}
		c.grid.Rows = append(c.grid.Rows, row)
		return nil
	})
	for _, area := range sheet.Merged {
		fillDown(c.grid.Rows, area)
	}
	return c, err
}

// fillDown gives the text of merged cells to each of their rows. A number stays in the first, so that it is added once.
func fillDown(rows []table.Row, merged formula.Area) {
	first, found := slices.BinarySearchFunc(rows, merged.From.Row, func(row table.Row, number int) int { return row.Number - number })
	column := merged.From.Column - 1
	if !found || column >= len(rows[first].Values) || rows[first].Values[column].Kind != formula.Text {
		return
	}
	label := rows[first].Values[column]
	if _, isNumber := table.ParseQuantity(label.Text, table.Point); isNumber {
		return
	}
	for i := first + 1; i < len(rows) && rows[i].Number <= merged.To.Row; i++ {
		if missing := column + 1 - len(rows[i].Values); missing > 0 {
			rows[i].Values = append(rows[i].Values, make([]formula.Value, missing)...)
		}
		rows[i].Values[column] = label
	}
}
