package formula

import (
	"slices"
	"strings"
)

// DataTable is the formula that stands for a what-if table, whose values depend on the whole workbook.
const DataTable = "TABLE()"

// Reads reports whether the formula may read an area for which test is true. It need not be one that can be computed.
func (e *Expr) Reads(cells Cells, test func(Area) bool) bool {
	return scope{Cells: cells}.reads(e, test)
}

func (s scope) reads(e *Expr, test func(Area) bool) bool {
	if meaning, inner := s.meaning(e); meaning != nil {
		return inner.reads(meaning, test)
	} else if e.name != "" && (inner.nesting > maxNesting || !s.Spend(1)) {
		return true
	}
	if slices.ContainsFunc(e.args, func(arg *Expr) bool { return s.reads(arg, test) }) {
		return true
	}
	switch e.call {
	case "":
		found := s.eval(e)
		if table, _, isTable := strings.Cut(e.name, "["); isTable && found.area == nil && !isExternal(e.sheet) {
			t, ok := s.Table(table)
			return ok && test(t.Area)
		}
		return slices.ContainsFunc(append(found.union, found), func(o operand) bool { return o.area != nil && test(*o.area) })
	case "INDIRECT", "OFFSET", spanOperator:
		found := s.eval(e)
		return found.area == nil && found.value.Kind != Error || found.area != nil && test(*found.area)
	case "SUMIF", "AVERAGEIF":
		if len(e.args) == 3 {
			summed := resized(s.eval(e.args[2]), s.eval(e.args[0]).size())
			return summed.area != nil && test(*summed.area)
		}
	case "TABLE", "ANCHORARRAY":
		return true
	}
	return false
}

// walk calls found for the formula's parts, those behind its names too, until it is true for one.
// isOne says that one value is expected in the part's place.
func (s scope) walk(e *Expr, isOne bool, found func(s scope, e *Expr, isOne bool) bool) bool {
	if found(s, e, isOne) {
		return true
	}
	if meaning, inner := s.meaning(e); meaning != nil {
		inner.mode = elementwise
		return inner.walk(meaning, false, found)
	}
	f, known := functions()[e.call]
	if f.choose != nil && s.mode == forced {
		s.mode = unsure
	}
	for i, arg := range e.args {
		p, inner := rangeParameter, s
		if known && f.takes(len(e.args)) {
			p = f.parameter(i)
		}
		inner.mode = s.mode.within(p)
		takesOne := p == valueParameter || p == singleParameter
		if f.choose != nil && i > 0 {
			takesOne = isOne
		}
		if inner.walk(arg, takesOne, found) {
			return true
		}
	}
	return false
}

func (s scope) isRange(e *Expr) bool {
	if (e.call == "ROW" || e.call == "COLUMN") && len(e.args) == 1 {
		e = e.args[0]
	}
	area, ok := e.Reference(s.Cells)
	return ok && area.From != area.To
}

// NeedsArray reports whether a formula such as SUM(A1:A9*B1:B9) must be stored as an array formula, to mean what it does when typed today.
func (e *Expr) NeedsArray(cells Cells) bool {
	return scope{Cells: cells}.walk(e, true, func(s scope, e *Expr, isOne bool) bool { return isOne && s.mode == unsure && s.isRange(e) })
}

// Spills reports whether the formula is a call of a function that is meant to fill several cells.
func (e *Expr) Spills() bool {
	return slices.Contains([]string{"UNIQUE", "FILTER", "TRANSPOSE", "SORT", "SORTBY", "SEQUENCE", "TEXTSPLIT"}, e.call)
}

// placeBound are the functions whose result depends on where cells are.
var placeBound = []string{"ROW", "INDIRECT", "OFFSET", "CELL", "FORMULATEXT"}

// DependsOnPlace reports whether the formula may give another value once it, or what it reads, is in another row.
func (e *Expr) DependsOnPlace(cells Cells) bool {
	return scope{Cells: cells}.walk(e, true, func(s scope, e *Expr, isOne bool) bool {
		return slices.Contains(placeBound, e.call) || e.area != nil && strings.Contains(e.area.Sheet, ":") || isOne && s.mode < forced && s.isRange(e)
	})
}

// IsDate reports whether the formula is known to give a date, given which cells hold one.
func (e *Expr) IsDate(holdsDate func(Area) bool) bool {
	switch e.call {
	case "":
		return e.area != nil && holdsDate(*e.area)
	case "TODAY", "DATE", "DATEVALUE", "EDATE", "EOMONTH", "WORKDAY":
		return true
	case "MIN", "MAX":
		return len(e.args) > 0 && e.args[0].IsDate(holdsDate)
	case "+":
		return e.args[0].IsDate(holdsDate) != e.args[1].IsDate(holdsDate)
	case "-": // a function on the right may give a date too, and the difference be days
		return e.args[1].call == "" && e.args[0].IsDate(holdsDate) && !e.args[1].IsDate(holdsDate)
	}
	return false
}
