package workbook

import (
	"cmp"
	"slices"

	"skillgate/internal/format/formula"
)

const (
	// maxWork bounds the values that all formulas together may look at, at some seconds.
	// Past it they are left to the spreadsheet program.
	maxWork = 300_000_000
	// fetchCost is how much more it takes to fetch a cell than to look at a value.
	fetchCost = 10
	// maxChain bounds how many formulas may wait for one another.
	maxChain = 10_000
	// maxArrayCells bounds the cells of a workbook's array formulas, and maxCached the values of the ranges that are remembered.
	maxArrayCells, maxCached = 1 << 21, 1 << 21
)

var unknownValue = formula.Value{Kind: formula.Unknown}

// place is a cell of a workbook.
type place struct {
	sheet *Sheet
	formula.Ref
}

func (p place) String() string { return p.sheet.Name + "!" + p.Ref.String() }

// calculator holds a workbook's cells, and computes the formulas that have no
// value or that read a changed cell.
type calculator struct {
	book   *Book
	grids  map[*Sheet]*grid
	tables []Table
	pivots []Pivot
	// formulas are the places of all that were there or were set, in that order.
	formulas []place
	// changedAreas remembers for each area that was asked about whether a cell in it changed, and ranges its values.
	changedAreas map[formula.Area]bool
	ranges       map[formula.Area]*formula.Array
	// names holds the parsed formulas of defined names, by their text.
	names map[string]*formula.Expr
	// loops counts the times that a formula was met again while it was being computed.
	loops int
	// unsettled says that a formula in such a loop has changed, after others took it for unchanged.
	unsettled                       bool
	work, chain, cached, arrayCells int
}

type grid struct {
	cells  map[formula.Ref]*slot
	last   formula.Ref
	hidden map[int]bool
}

type slot struct {
	formula.Value
	// stored is what the file has, or Unknown.
	stored  formula.Value
	formula string
	array   *arrayFormula
	// dirty says that its formula must be computed, and changed that its value is not the stored one.
	dirty, changed bool
	// looped says that it was asked for while it was being computed.
	computing, settled, looped bool
	isDate                     bool
	style                      int
}

// arrayFormula is one formula that fills an area. Its first cell holds the text.
type arrayFormula struct {
	area formula.Area
	// spills says that the area is to have the size of the result.
	spills bool
	// result is nil until it is computed.
	result *formula.Array
}

func newCalculator(b *Book) (*calculator, error) {
	c := &calculator{
		book: b, grids: map[*Sheet]*grid{}, changedAreas: map[formula.Area]bool{},
		ranges: map[formula.Area]*formula.Array{}, names: map[string]*formula.Expr{},
	}
	for _, sheet := range b.Sheets {
		if err := c.load(sheet); err != nil {
			return nil, err
		}
	}
	for _, pivot := range c.pivots {
		if pivot.Stale {
			c.distrust(pivot.Area)
		}
	}
	return c, nil
}

func (c *calculator) load(sheet *Sheet) error {
	g := &grid{cells: map[formula.Ref]*slot{}, hidden: map[int]bool{}}
	c.grids[sheet] = g
	var arrays []*arrayFormula
	err := c.book.storedRows(sheet, func(cells []Cell) error {
		if cells[0].Hidden {
			g.hidden[cells[0].Row] = true
		}
		for _, cell := range cells {
			value := c.book.storedValue(cell)
			c.put(place{sheet, cell.Ref}, &slot{Value: value, stored: value, formula: cell.Formula, isDate: cell.Format.hasDay(), style: cell.style})
			if cell.array != nil {
				arrays = append(arrays, cell.array)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, array := range arrays {
		if err := c.fill(sheet, array); err != nil {
			return err
		}
	}
	tables, err := c.book.Tables(sheet)
	if err != nil {
		return err
	}
	pivots, err := c.book.Pivots(sheet)
	c.tables, c.pivots = append(c.tables, tables...), append(c.pivots, pivots...)
	return err
}

// fill ties the cells of an array formula to it.
func (c *calculator) fill(sheet *Sheet, array *arrayFormula) error {
	size := array.area.Size()
	if c.arrayCells += size.Row * size.Column; c.arrayCells > maxArrayCells {
		return errTooManyArrayCells
	}
	for i := range size.Row * size.Column {
		at := formula.Ref{Row: array.area.From.Row + i/size.Column, Column: array.area.From.Column + i%size.Column}
		if c.grids[sheet].cells[at] == nil {
			c.put(place{sheet, at}, &slot{})
		}
		if s := c.grids[sheet].cells[at]; i == 0 || s.formula == "" {
			s.array = array
		}
	}
	return nil
}

func (c *calculator) put(at place, s *slot) {
	g := c.grids[at.sheet]
	g.cells[at.Ref] = s
	g.last = formula.Ref{Row: max(g.last.Row, at.Row), Column: max(g.last.Column, at.Column)}
	if s.formula != "" {
		s.dirty, c.formulas = s.stored.Kind == formula.Unknown, append(c.formulas, at)
	}
}

// set changes a cell. It must come before any call of value.
func (c *calculator) set(sheet *Sheet, cell Cell) {
	former := cmp.Or(c.grids[sheet].cells[cell.Ref], &slot{})
	s := &slot{Value: c.book.storedValue(cell), stored: unknownValue, formula: cell.Formula, isDate: cell.Format.hasDay(), array: cell.array}
	s.changed = s.formula != "" || former.formula != "" || former.changed || s.Value != former.Value
	c.put(place{sheet, cell.Ref}, s)
}

// distrust makes the values in an area unknown, and so those of the formulas that read them.
func (c *calculator) distrust(area formula.Area) {
	if g := c.grids[c.book.sheet(area.Sheet)]; g != nil {
		for at, s := range g.cells {
			if area.Holds(at) && !s.changed {
				s.Value, s.changed = unknownValue, true
			}
		}
	}
	c.forget()
}

// forget has each formula looked at again.
func (c *calculator) forget() {
	clear(c.changedAreas)
	clear(c.ranges)
	c.cached, c.unsettled = 0, false
	for _, at := range c.formulas {
		c.grids[at.sheet].cells[at.Ref].settled = false
	}
}

// settle gives every formula its final value.
func (c *calculator) settle() {
	for {
		for _, at := range c.formulas {
			c.value(at.sheet, at.Ref)
		}
		if !c.unsettled {
			return
		}
		c.forget()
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
	case s.formula == "" && s.array != nil:
		return c.arrayValue(sheet, at, s)
	case s.formula == "" || s.settled:
		return s.Value, s.changed
	case s.computing:
		// A loop that no change reaches keeps its values.
		s.looped = true
		c.loops++
		return unknownValue, s.dirty
	case c.chain >= maxChain:
		return unknownValue, true
	}
	s.computing, s.looped = true, false
	c.chain++
	c.compute(view{c, place{sheet, at}}, s)
	c.chain--
	s.computing, s.settled = false, true
	return s.Value, s.changed
}

func (c *calculator) compute(cells view, s *slot) {
	expr := formula.ParseStored(s.formula)
	if !s.dirty && expr.Reads(cells, cells.changed) {
		s.dirty, c.unsettled = true, c.unsettled || s.looped
	}
	switch {
	case !s.dirty:
		return
	case s.array != nil:
		s.array.result = expr.EvalArray(cells)
		s.Value = s.array.at(cells.Ref)
	default:
		s.Value = expr.Eval(cells)
	}
	s.changed = !s.Same(s.stored)
}

// arrayValue is value for a cell of an array formula other than the first.
func (c *calculator) arrayValue(sheet *Sheet, at formula.Ref, s *slot) (value formula.Value, changed bool) {
	_, changed = c.value(sheet, s.array.area.From)
	switch first := c.grids[sheet].cells[s.array.area.From]; {
	case !first.settled:
		return unknownValue, changed
	case !first.dirty:
		return s.Value, s.changed
	}
	value = s.array.at(at)
	return value, !value.Same(s.stored)
}

func (a *arrayFormula) at(cell formula.Ref) formula.Value {
	if a.result == nil || a.spills && a.result.Size != a.area.Size() {
		return unknownValue
	}
	return cmp.Or(a.result.Spread(cell.Row-a.area.From.Row, cell.Column-a.area.From.Column), formula.Value{Kind: formula.Number})
}

// tableAt returns the table that a cell is in.
func (c *calculator) tableAt(at place) (Table, bool) {
	i := slices.IndexFunc(c.tables, func(t Table) bool { return t.Area.Sheet == at.sheet.Name && t.Area.Holds(at.Ref) })
	if i < 0 {
		return Table{}, false
	}
	return c.tables[i], true
}
