package formula

import (
	"cmp"
	"slices"
	"strings"
)

// maxNesting bounds how many names may stand for one another, so that none can loop.
const maxNesting = 8

// Cells is the workbook as one formula sees it. The areas that it is asked about name their sheet.
type Cells interface {
	// Here returns the formula's own cell or, for an array formula, its cells.
	Here() Area
	// Values returns an area's cells. It is false if they cannot be read.
	Values(Area) (*Array, bool)
	// Subtotalled returns the cells that SUBTOTAL counts: no other subtotal, and no row that a filter hides.
	Subtotalled(area Area, countsHidden bool) ([]Value, bool)
	// Defined returns the formula that a name stands for on a sheet, or nil.
	Defined(sheet, name string) *Expr
	// Table returns the table of that name or, for no name, the one that the formula is in.
	Table(name string) (Table, bool)
	// Sheets returns the names of the sheets from one to another.
	Sheets(first, last string) []string
	// From1904 reports whether the workbook counts its days from 1904.
	From1904() bool
	// Spend accounts for work on so many values, and reports whether there is time for it.
	Spend(values int) bool
}

// mode says what a range means where one value is expected.
type mode uint8

const (
	// intersecting takes the range's cell in the formula's own row or column, as an ordinary formula does.
	intersecting mode = iota
	// unsure is within an argument such as SUM's, where spreadsheet programs differ. It gives Unknown.
	unsure
	// forced is within an argument such as SUMPRODUCT's. It works on each value, but IF does not.
	forced
	// elementwise works on each value, as an array formula does.
	elementwise
)

// within returns the mode of an argument.
func (m mode) within(p parameter) mode {
	switch p {
	case arrayParameter:
		return max(m, forced)
	case rangeParameter:
		return max(m, unsure)
	}
	return m
}

// scope is where a part of a formula is computed.
type scope struct {
	Cells
	mode    mode
	nesting int
}

// Eval computes the formula, or gives Unknown.
func (e *Expr) Eval(cells Cells) Value {
	s := scope{Cells: cells}
	return cmp.Or(s.first(s.narrow(s.eval(e))), number(0))
}

// EvalArray computes the formula as an array formula. Its empty values stand for 0.
func (e *Expr) EvalArray(cells Cells) *Array {
	s := scope{Cells: cells, mode: elementwise}
	return s.values(s.eval(e))
}

// Reference returns the cells that the formula names, if that is all that it does.
func (e *Expr) Reference(cells Cells) (Area, bool) {
	s := scope{Cells: cells}
	for e != nil && e.call == "" {
		meaning, inner := s.meaning(e)
		if meaning == nil {
			if area := s.eval(e).area; area != nil {
				return *area, true
			}
		}
		e, s = meaning, inner
	}
	return Area{}, false
}

// meaning returns the formula behind a name, or nil, and the scope for it.
func (s scope) meaning(e *Expr) (*Expr, scope) {
	if s.nesting++; e.name == "" || s.nesting > maxNesting || isExternal(e.sheet) || !s.Spend(1) {
		return nil, s
	}
	return s.Defined(cmp.Or(e.sheet, s.Here().Sheet), e.name), s
}

// isExternal reports whether a sheet is one of another file, such as [1]Prices.
func isExternal(sheet string) bool { return strings.HasPrefix(sheet, "[") && sheet != "[0]" }

func (s scope) eval(e *Expr) operand {
	switch {
	case e.constant != nil:
		return operand{value: *e.constant}
	case e.array != nil:
		return operand{array: e.array}
	case e.area != nil:
		return s.locate(*e.area)
	case e.name != "":
		meaning, inner := s.meaning(e)
		if meaning == nil {
			return s.tableArea(e)
		}
		inner.mode = elementwise // as Excel computes every name
		return inner.eval(meaning)
	}
	switch e.call {
	case spanOperator:
		first, last := s.eval(e.args[0]).area, s.eval(e.args[1]).area
		if first == nil || last == nil || !strings.EqualFold(first.Sheet, last.Sheet) {
			return operand{value: unknown}
		}
		return operand{area: enclosing(*first, *last)}
	case unionOperator:
		return operand{union: []operand{s.eval(e.args[0]), s.eval(e.args[1])}}
	}
	f, ok := functions()[e.call]
	if !ok || !f.takes(len(e.args)) {
		return operand{value: unknown}
	}
	if f.choose != nil {
		return s.branch(e, f)
	}
	return s.apply(e, f)
}

// locate gives an area its sheet. One such as Jan:Dec!B2 becomes a reference for each sheet.
func (s scope) locate(area Area) (located operand) {
	first, last, isSpan := strings.Cut(area.Sheet, ":")
	if isExternal(area.Sheet) {
		return operand{value: unknown}
	} else if !isSpan {
		area.Sheet = cmp.Or(area.Sheet, s.Here().Sheet)
		return operand{area: &area}
	}
	located.value = unknown
	for _, sheet := range s.Sheets(first, last) {
		located.union = append(located.union, operand{area: &Area{sheet, area.From, area.To}})
	}
	return located
}

func (s scope) values(o operand) *Array {
	switch {
	case o.array != nil:
		return o.array
	case o.isValue():
		return single(o.value)
	case o.area != nil:
		if values, ok := s.Values(*o.area); ok {
			return values
		}
	}
	return &Array{Size: o.size(), rest: unknown}
}

// first returns the upper left value.
func (s scope) first(o operand) Value {
	if o.isValue() {
		return o.value
	}
	return s.values(o.part(Ref{}, Ref{1, 1})).at(0, 0)
}

// narrow makes one cell of a range, unless the mode works on each of them.
func (s scope) narrow(o operand) operand {
	size := o.size()
	if o.area == nil || size.count() == 1 || s.mode >= forced {
		return o
	}
	var offset Ref
	if size.Row > 1 {
		offset.Row = s.Here().From.Row - o.area.From.Row
	}
	if size.Column > 1 {
		offset.Column = s.Here().From.Column - o.area.From.Column
	}
	// Outside the range Excel gives #VALUE!, but the program that wrote such a formula meant an array.
	if s.mode == unsure || offset.Row < 0 || offset.Row >= size.Row || offset.Column < 0 || offset.Column >= size.Column {
		return operand{value: unknown}
	}
	return o.part(offset, Ref{1, 1})
}

// branch computes only the argument that the first one chooses, and passes a reference on as it is.
func (s scope) branch(e *Expr, f function) operand {
	if s.mode == forced {
		s.mode = unsure
	}
	selector := s.narrow(s.eval(e.args[0]))
	if selector.size().count() > 1 {
		return s.apply(e, f)
	}
	index, instead := f.choose(s.first(selector), len(e.args))
	if index == 0 {
		return operand{value: instead}
	}
	return s.eval(e.args[index])
}

// apply calls a function once or, where an argument has many values in the place of one, for each of them.
func (s scope) apply(e *Expr, f function) operand {
	args := make([]operand, len(e.args))
	var many []int
	for i, arg := range e.args {
		p, inner := f.parameter(i), s
		inner.mode = s.mode.within(p)
		if args[i] = inner.eval(arg); p == rangeParameter || p == arrayParameter {
			continue
		}
		switch args[i] = s.narrow(args[i]); {
		case args[i].size().count() == 1:
			args[i] = operand{value: s.first(args[i])}
		case p == singleParameter:
			return operand{value: unknown}
		default:
			many = append(many, i)
		}
	}
	if len(many) == 0 {
		return f.run(s, args)
	}
	return s.applyToEach(f, args, many)
}

func (s scope) applyToEach(f function, args []operand, many []int) operand {
	var arrays []*Array
	var size, stored Ref
	for _, i := range many {
		a := s.values(args[i])
		arrays, size, stored = append(arrays, a), size.atLeast(a.Size), stored.atLeast(a.Stored)
	}
	if slices.ContainsFunc(arrays, func(a *Array) bool { return a.Size != size }) {
		stored = size
	}
	if stored.count() > maxArray || !s.Spend(stored.count()*computedCost) {
		return operand{value: unknown}
	}
	valueAt := func(row, column int) Value {
		for n, i := range many {
			args[i] = operand{value: arrays[n].Spread(row, column)}
		}
		if result := f.run(s, args); result.size().count() == 1 {
			return s.first(result)
		}
		return unknown
	}
	result := build(stored, valueAt)
	if result.Size = size; stored != size {
		result.rest = valueAt(size.Row-1, size.Column-1)
	}
	return operand{array: result}
}
