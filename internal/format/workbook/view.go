package workbook

import (
	"slices"
	"strings"

	"skillgate/internal/format/formula"
)

// view is the workbook as the formula in one cell sees it.
type view struct {
	*calculator
	place
}

func (v view) Here() formula.Area {
	area := formula.Area{From: v.Ref, To: v.Ref}
	if g := v.grids[v.sheet]; g != nil && g.cells[v.Ref] != nil && g.cells[v.Ref].array != nil {
		area = g.cells[v.Ref].array.area
	}
	area.Sheet = v.sheet.Name
	return area
}

func (v view) From1904() bool { return v.book.from1904 }

func (v view) Spend(values int) bool {
	v.work += values
	return v.work <= maxWork
}

// visit calls each for an area's cells, up to the sheet's last row and column. It returns how many rows and columns those are, or false if it cannot.
func (v view) visit(area formula.Area, each func(at place)) (used formula.Ref, ok bool) {
	sheet := v.book.sheet(area.Sheet)
	g := v.grids[sheet]
	if g == nil {
		return used, false
	}
	used = formula.Ref{Row: max(min(area.To.Row, g.last.Row)-area.From.Row+1, 0), Column: max(min(area.To.Column, g.last.Column)-area.From.Column+1, 0)}
	count := used.Row * used.Column
	if count > 1 && (count > 2*maxCached || !v.Spend(count*fetchCost)) {
		return used, false
	}
	for i := range count {
		each(place{sheet, formula.Ref{Row: area.From.Row + i/used.Column, Column: area.From.Column + i%used.Column}})
	}
	return used, true
}

// changed reports whether a cell of the area may have changed.
func (v view) changed(area formula.Area) bool {
	found, known := v.changedAreas[area]
	if known || v.book.sheet(area.Sheet) == nil {
		return found
	}
	loops := v.loops
	_, ok := v.visit(area, func(at place) {
		if !found {
			_, found = v.value(at.sheet, at.Ref)
		}
	})
	if found = found || !ok; area.From != area.To && (found || loops == v.loops) {
		v.changedAreas[area] = found
	}
	return found
}

func (v view) Values(area formula.Area) (*formula.Array, bool) {
	if array := v.ranges[area]; array != nil {
		return array, v.Spend(len(array.Values))
	}
	array, loops := &formula.Array{Size: area.Size()}, v.loops
	var ok bool
	array.Stored, ok = v.visit(area, func(at place) {
		value, _ := v.value(at.sheet, at.Ref)
		array.Values = append(array.Values, value)
	})
	if ok && len(array.Values) > fetchCost && loops == v.loops {
		if v.cached += len(array.Values); v.cached > maxCached {
			clear(v.ranges)
			v.cached = len(array.Values)
		}
		v.ranges[area] = array
	}
	return array, ok
}

func (v view) Subtotalled(area formula.Area, countsHidden bool) (values []formula.Value, ok bool) {
	var filters []formula.Area
	if sheet := v.book.sheet(area.Sheet); sheet != nil {
		filters = slices.Clone(sheet.filters)
	}
	for _, table := range v.tables {
		if table.filtered && strings.EqualFold(table.Area.Sheet, area.Sheet) {
			filters = append(filters, table.Area)
		}
	}
	_, ok = v.visit(area, func(at place) {
		g := v.grids[at.sheet]
		s, hidden := g.cells[at.Ref], g.hidden[at.Row]
		filtered := hidden && slices.ContainsFunc(filters, func(f formula.Area) bool { return f.Rows().Holds(at.Row) })
		switch {
		case s == nil || filtered || hidden && !countsHidden || strings.Contains(strings.ToUpper(s.formula), "SUBTOTAL("):
		case hidden && len(filters) > 0: // the file does not say what hid it
			values = append(values, unknownValue)
		default:
			value, _ := v.value(at.sheet, at.Ref)
			values = append(values, value)
		}
	})
	return values, ok
}

func (v view) Sheets(first, last string) (names []string) {
	from, to := slices.Index(v.book.Sheets, v.book.sheet(first)), slices.Index(v.book.Sheets, v.book.sheet(last))
	for i := min(from, to); i >= 0 && i <= max(from, to); i++ {
		names = append(names, v.book.Sheets[i].Name)
	}
	return names
}

func (v view) Table(name string) (formula.Table, bool) {
	table, ok := v.tableAt(v.place)
	if name != "" {
		i := slices.IndexFunc(v.tables, func(t Table) bool { return strings.EqualFold(t.Name, name) })
		if ok = i >= 0; ok {
			table = v.tables[i]
		}
	}
	return table.Table, ok
}

// Defined prefers the sheet's own name to the workbook's.
func (v view) Defined(sheet, name string) *formula.Expr {
	text, ok := v.book.names[definedName{strings.ToLower(sheet), strings.ToLower(name)}]
	if !ok {
		if text, ok = v.book.names[definedName{name: strings.ToLower(name)}]; !ok {
			return nil
		}
	}
	if expr := v.names[text]; expr != nil {
		return expr
	}
	// A reference without $ is stored as A1 would see it.
	move := formula.Mover(text)
	expr := formula.ParseStored(move(formula.Ref{Row: v.Row - 1, Column: v.Column - 1}))
	if v.names != nil && move(formula.Ref{Row: 1, Column: 1}) == move(formula.Ref{}) {
		v.names[text] = expr
	}
	return expr
}
