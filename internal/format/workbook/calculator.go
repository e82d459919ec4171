package workbook

import (
	"cmp"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
)

const (
	// maxReads bounds the cells that all formulas together may read, at a second or
	// two. Past it they are left to the spreadsheet program.
	maxReads = 20_000_000
	// maxChain bounds how many formulas may wait for one another.
	maxChain = 10_000
)

// calculator holds a workbook's cells, and computes the formulas that have no
// value or that read a changed cell.
type calculator struct {
	book   *Book
	grids  map[*Sheet]*grid
	tables []Table
	pivots []Pivot
	// changedAreas remembers for each area that was asked about whether a cell in it changed.
	changedAreas map[formula.Area]bool
	reads, chain int
}

type grid struct {
	cells map[formula.Ref]*slot
	last  formula.Ref
}

type slot struct {
	formula.Value
	formula                     string
	changed, computing, settled bool
	isDate                      bool
	style                       int
}

func newCalculator(b *Book) (*calculator, error) {
	c := &calculator{book: b, grids: map[*Sheet]*grid{}, changedAreas: map[formula.Area]bool{}}
	for _, sheet := range b.Sheets {
		g := &grid{cells: map[formula.Ref]*slot{}}
		c.grids[sheet] = g
		err := b.storedRows(sheet, func(cells []Cell) error {
			for _, cell := range cells {
				g.put(cell.Ref, &slot{Value: b.storedValue(cell), formula: cell.Formula, isDate: cell.Format.hasDay(), style: cell.style})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		tables, err := b.Tables(sheet)
		if err != nil {
			return nil, err
		}
		c.tables = append(c.tables, tables...)
		pivots, err := b.Pivots(sheet)
		if err != nil {
			return nil, err
		}
		c.pivots = append(c.pivots, pivots...)
	}
	for _, pivot := range c.pivots {
		if pivot.Stale {
			c.distrust(pivot.Area)
		}
	}
	return c, nil
}

func (g *grid) put(at formula.Ref, s *slot) {
	g.cells[at] = s
	g.last = formula.Ref{Row: max(g.last.Row, at.Row), Column: max(g.last.Column, at.Column)}
}

// set changes a cell. It must come before any call of value.
func (c *calculator) set(sheet *Sheet, cell Cell) {
	c.grids[sheet].put(cell.Ref, &slot{Value: c.book.storedValue(cell), formula: cell.Formula, changed: true, isDate: cell.Format.hasDay()})
}

// distrust makes the values in an area unknown, and so those of the formulas that read them.
func (c *calculator) distrust(area formula.Area) {
	clear(c.changedAreas)
	for sheet, g := range c.grids {
		for at, s := range g.cells {
			if s.settled = false; sheet.Name == area.Sheet && area.Holds(at) && !s.changed {
				s.Value, s.changed = formula.Value{Kind: formula.Unknown}, true
			}
		}
	}
}

// givesDate reports whether a formula on a sheet is one like A1+30, where A1 is a date.
func (c *calculator) givesDate(sheet *Sheet, text string) bool {
	expr, err := formula.Parse(text)
	return err == nil && expr.IsDate(func(area formula.Area) bool {
		g := c.grids[c.book.sheet(cmp.Or(area.Sheet, sheet.Name))]
		return g != nil && g.cells[area.From] != nil && g.cells[area.From].isDate
	})
}

// value returns what a cell holds now, and whether that may differ from what the file has.
func (c *calculator) value(sheet *Sheet, at formula.Ref) (value formula.Value, changed bool) {
	s := c.grids[sheet].cells[at]
	switch {
	case s == nil:
		return formula.Value{}, false
	case s.formula == "" || s.settled:
		return s.Value, s.changed
	case s.computing || c.chain >= maxChain:
		return formula.Value{Kind: formula.Unknown}, true
	}
	s.computing = true
	c.chain++
	expr, err := formula.Parse(s.formula)
	cells := view{c, sheet, at}
	if err != nil {
		s.Value, s.changed = formula.Value{Kind: formula.Unknown}, true
	} else if s.changed || s.Kind == formula.Unknown || expr.Reads(cells, cells.changed) {
		s.Value, s.changed = expr.Eval(cells), true
	}
	c.chain--
	s.computing, s.settled = false, true
	return s.Value, s.changed
}

// view is the workbook as the formula in one cell sees it.
type view struct {
	*calculator
	sheet *Sheet
	at    formula.Ref
}

// visit calls each for the cells of an area, down to the sheet's last row, and reports whether it could.
func (v view) visit(area formula.Area, each func(value formula.Value, changed bool)) bool {
	sheet := v.sheet
	if area.Sheet != "" {
		if sheet = v.book.sheet(area.Sheet); sheet == nil {
			return false
		}
	}
	lastRow := min(area.To.Row, v.grids[sheet].last.Row)
	count := max(lastRow-area.From.Row+1, 0) * (area.To.Column - area.From.Column + 1)
	if count > 1 && v.reads+count > maxReads {
		return false
	}
	v.reads += count
	for row := area.From.Row; row <= lastRow; row++ {
		for column := area.From.Column; column <= area.To.Column; column++ {
			each(v.value(sheet, formula.Ref{Row: row, Column: column}))
		}
	}
	return true
}

func (v view) changed(area formula.Area) bool {
	if area.Sheet == "" {
		area.Sheet = v.sheet.Name
	}
	found, known := v.changedAreas[area]
	if !known {
		found = !v.visit(area, func(_ formula.Value, changed bool) { known = known || changed }) || known
		if area.From != area.To {
			v.changedAreas[area] = found
		}
	}
	return found
}

func (v view) Values(area formula.Area) (values []formula.Value, ok bool) {
	ok = v.visit(area, func(value formula.Value, _ bool) { values = append(values, value) })
	return values, ok
}

func (v view) Named(name string) (formula.Area, bool) {
	if table, column, isTable := strings.Cut(name, "["); isTable {
		return v.tableColumn(table, strings.TrimSuffix(column, "]"))
	}
	if i := slices.IndexFunc(v.tables, func(table Table) bool { return strings.EqualFold(table.Name, name) }); i >= 0 {
		area := v.tables[i].Area
		area.From.Row, area.To.Row = area.From.Row+v.tables[i].Headers, area.To.Row-v.tables[i].Totals
		return area, true
	}
	if expr := v.Defined(name); expr != nil {
		return expr.Area()
	}
	return formula.Area{}, false
}

func (v view) Defined(name string) *formula.Expr {
	var meanings []string
	for _, defined := range v.book.root.Child("definedNames").All("definedName") {
		if strings.EqualFold(defined.Attr("name"), name) {
			meanings = append(meanings, defined.Text)
		}
	}
	// A name that sheets define differently, or that moves with its user, is not followed.
	if len(meanings) == 1 && formula.Mover(meanings[0])(formula.Ref{Row: 1, Column: 1}) == meanings[0] {
		if expr, err := formula.Parse(meanings[0]); err == nil {
			return expr
		}
	}
	return nil
}

// tableColumn resolves Sales[Amount] and Sales[[#This Row],[Amount]].
func (v view) tableColumn(name, column string) (formula.Area, bool) {
	column, thisRow := strings.CutPrefix(column, "[#This Row],")
	column = strings.Trim(column, "[]")
	for _, table := range v.tables {
		index := slices.IndexFunc(table.columns, func(other tableColumn) bool { return strings.EqualFold(other.name, column) })
		if !strings.EqualFold(table.Name, name) || index < 0 {
			continue
		}
		area := table.Area
		area.From = formula.Ref{Row: area.From.Row + table.Headers, Column: area.From.Column + index}
		area.To = formula.Ref{Row: area.To.Row - table.Totals, Column: area.From.Column}
		if thisRow {
			area.From.Row, area.To.Row = v.at.Row, v.at.Row
		}
		return area, true
	}
	return formula.Area{}, false
}
