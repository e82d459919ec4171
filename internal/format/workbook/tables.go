package workbook

import (
	"fmt"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// Table is a range that was formatted as a table, which formulas can name.
type Table struct {
	Name string
	formula.Table

	part string
	// calculated says for each column whether a new row takes the formula of the row above it.
	calculated []bool
	// filtered says that its filter hides rows.
	filtered bool
}

// Tables returns those of a sheet.
func (b *Book) Tables(sheet *Sheet) ([]Table, error) {
	relations, err := b.file.Relations(sheet.part)
	var tables []Table
	for _, relation := range relations {
		if relation.Type != "table" {
			continue
		}
		root, err := b.file.Tree(relation.Target)
		if err != nil {
			return nil, err
		}
		table := Table{Name: root.Attr("displayName"), part: relation.Target, filtered: root.Child("autoFilter", "filterColumn") != nil}
		table.Headers, table.Totals = 1, root.Int("totalsRowCount")
		if root.Attr("headerRowCount") == "0" {
			table.Headers = 0
		}
		table.Area, _ = formula.ParseArea(root.Attr("ref")) // a bad one holds no cell
		table.Area.Sheet = sheet.Name
		for _, column := range root.All("tableColumn") {
			table.Columns = append(table.Columns, unescapeText(column.Attr("name")))
			table.calculated = append(table.calculated, column.Child("calculatedColumnFormula") != nil)
		}
		tables = append(tables, table)
	}
	return tables, err
}

// row is the part of a sheet's row that lies in the table's columns.
func (t Table) row(number int) formula.Area {
	return formula.Area{From: formula.Ref{Row: number, Column: t.Area.From.Column}, To: formula.Ref{Row: number, Column: t.Area.To.Column}}
}

// Summary says whether a cell's formula sums up other cells of its own column, as a total's does. tables are the sheet's.
func (b *Book) Summary(sheet *Sheet, tables []Table, cell Cell) formula.Summary {
	if !mayReadOwnColumn(cell) {
		return formula.NoSummary
	}
	expr, err := formula.Parse(cell.Formula)
	if err != nil {
		return formula.NoSummary
	}
	return expr.Summarises(view{&calculator{book: b, tables: tables}, place{sheet, cell.Ref}}, func(area formula.Area) bool {
		return strings.EqualFold(area.Sheet, sheet.Name) && area.From.Column == cell.Column && area.To.Column == cell.Column
	})
}

// mayReadOwnColumn saves parsing most of the formulas that are filled down a long table.
func mayReadOwnColumn(cell Cell) bool {
	if cell.Formula == "" || strings.Contains(cell.Formula, "[#This Row]") {
		return false
	}
	return strings.ContainsAny(cell.Formula, "([") || strings.Count(cell.Formula, formula.ColumnName(cell.Column)) > 1
}

// checkTables refuses entries that would rename a table's column, or put data where its totals are.
func (c *change) checkTables() error {
	for _, table := range c.calculator.tables {
		if table.Area.Sheet != c.sheet.Name {
			continue
		}
		for i, column := range table.Columns {
			entry := c.entries[formula.Ref{Row: table.Area.From.Row, Column: table.Area.From.Column + i}]
			if entry == nil || table.Headers == 0 {
				continue
			}
			if entry.Text != column && entry.Typed != column {
				return fmt.Errorf("%s is the heading %q of the table %s, which formulas may name: keep it as it is", entry.Ref, column, table.Name)
			}
			entry.Value, entry.Format = formula.Value{Kind: formula.Text, Text: column}, General
		}
		for _, entry := range c.within(table.row(table.Area.To.Row)) {
			if table.Totals > 0 && entry.Kind == formula.Number {
				return fmt.Errorf("%s is in the totals row of the table %s, where no sum would count it: make room with insert_rows \"%d\"", entry.Ref, table.Name, entry.Row)
			}
		}
	}
	return nil
}

// growTables extends each table over the rows that are written just under it, as Excel does for rows that are typed.
func (c *change) growTables() (parts []ooxml.Part, err error) {
	for i := range c.calculator.tables {
		table := &c.calculator.tables[i]
		if table.Area.Sheet != c.sheet.Name {
			continue
		}
		last := table.Area.To.Row
		for c.addsRow(*table) {
			if !c.hasRoomBelow(*table) {
				c.note("row %d is under the table %s but cannot join it, so the table's totals do not count it: insert_rows makes room within the table", table.Area.To.Row+1, table.Name)
				break
			}
			table.Area.To.Row++
			c.continueColumns(*table, last)
		}
		if table.Area.To.Row == last {
			continue
		}
		editor, root, err := c.book.file.Edit(table.part, "", nil)
		if err != nil {
			return nil, err
		}
		content := editor.Inner(root)
		if filter := root.Child("autoFilter"); filter != nil {
			content = strings.Replace(content, editor.Outer(filter), filter.StartTag("ref", table.Area.String())+editor.Inner(filter)+filter.EndTag(), 1)
		}
		editor.Replace(root, root.StartTag("ref", table.Area.String())+content+root.EndTag())
		parts = append(parts, ooxml.Part{Name: table.part, Content: editor.Bytes()})
		c.note("the table %s has grown to %s", table.Name, table.Area)
	}
	c.sortEntries()
	return parts, nil
}

// addsRow reports whether the entries fill the empty row under a table with something other than a total.
func (c *change) addsRow(table Table) bool {
	row, filled := table.row(table.Area.To.Row+1), false
	for at := row.From; at.Column <= row.To.Column; at.Column++ {
		if s := c.calculator.grids[c.sheet].cells[at]; s != nil && (s.Value != emptyText || s.formula != "") {
			return false
		}
	}
	for _, entry := range c.within(row) {
		if c.book.Summary(c.sheet, c.calculator.tables, entry.Cell) != formula.NoSummary {
			return false
		}
		filled = filled || entry.Kind != formula.Empty || entry.Formula != ""
	}
	return filled
}

// hasRoomBelow is false where a totals row, another table or merged cells are in the way.
func (c *change) hasRoomBelow(table Table) bool {
	row := table.row(table.Area.To.Row + 1)
	return table.Totals == 0 && !slices.ContainsFunc(c.sheet.Merged, row.Overlaps) &&
		!slices.ContainsFunc(c.calculator.tables, func(other Table) bool { return other.Area.Sheet == c.sheet.Name && other.Area.Overlaps(row) })
}

// continueColumns gives a table's new last row the styles and the calculated columns of its former last row.
func (c *change) continueColumns(table Table, formerRow int) {
	for i, calculated := range table.calculated {
		at := formula.Ref{Row: table.Area.To.Row, Column: table.Area.From.Column + i}
		above := c.calculator.grids[c.sheet].cells[formula.Ref{Row: formerRow, Column: at.Column}]
		if above == nil || formerRow < table.Area.From.Row+table.Headers {
			continue
		}
		if entry := c.entries[at]; calculated && above.formula != "" && (entry == nil || entry.Kind == formula.Empty && entry.Formula == "") {
			c.entries[at] = &Entry{Cell: Cell{Ref: at, Formula: formula.Mover(above.formula)(formula.Ref{Row: at.Row - formerRow})}}
		}
		if entry := c.entries[at]; entry != nil {
			entry.style = above.style
			entry.keepTyped(c.book.format(above.style))
		}
	}
}
