package formula

// maxArray bounds the values that one step of a formula makes. A whole column fits.
const maxArray = MaxRows

// Array is a rectangle of values. Only its upper left part is stored, so that a whole column costs no more than its used rows.
type Array struct {
	Size, Stored Ref
	// Values are the stored ones, row by row. They are shared, and never changed.
	Values []Value
	// rest is the value of all the others.
	rest Value
}

func filled(size Ref, values []Value) *Array { return &Array{Size: size, Stored: size, Values: values} }

func single(v Value) *Array { return filled(Ref{1, 1}, []Value{v}) }

func (r Ref) count() int { return r.Row * r.Column }

func (r Ref) atLeast(other Ref) Ref { return Ref{max(r.Row, other.Row), max(r.Column, other.Column)} }

// build makes an array of what value gives for each row and column, counted from 0.
func build(size Ref, value func(row, column int) Value) *Array {
	values := make([]Value, 0, size.count())
	for row := range size.Row {
		for column := range size.Column {
			values = append(values, value(row, column))
		}
	}
	return filled(size, values)
}

func (a *Array) at(row, column int) Value {
	if row < a.Stored.Row && column < a.Stored.Column {
		return a.Values[row*a.Stored.Column+column]
	}
	return a.rest
}

// Spread returns the value for a place of a larger rectangle, counted from 0. A single row or column repeats.
func (a *Array) Spread(row, column int) Value {
	if a.Size.Row == 1 {
		row = 0
	}
	if a.Size.Column == 1 {
		column = 0
	}
	if row >= a.Size.Row || column >= a.Size.Column {
		return notAvailable
	}
	return a.at(row, column)
}

// operand is what a part of a formula gives: a value, an array, a reference, or several references.
type operand struct {
	value Value
	array *Array
	area  *Area
	union []operand
}

func (o operand) isValue() bool { return o.array == nil && o.area == nil && o.union == nil }

func (o operand) size() Ref {
	switch {
	case o.area != nil:
		return o.area.Size()
	case o.array != nil:
		return o.array.Size
	}
	return Ref{1, 1}
}

// part returns a rectangle within the operand, from a place that is counted from 0. Of a reference, it reads no cell.
func (o operand) part(from, size Ref) operand {
	switch {
	case o.area != nil:
		first := Ref{o.area.From.Row + from.Row, o.area.From.Column + from.Column}
		return operand{area: &Area{o.area.Sheet, first, Ref{first.Row + size.Row - 1, first.Column + size.Column - 1}}}
	case o.array != nil:
		stored := Ref{max(min(size.Row, o.array.Stored.Row-from.Row), 0), max(min(size.Column, o.array.Stored.Column-from.Column), 0)}
		part := build(stored, func(row, column int) Value { return o.array.at(from.Row+row, from.Column+column) })
		part.Size, part.rest = size, o.array.rest
		return operand{array: part}
	}
	return o
}

// line returns one row, or else one column.
func (o operand) line(index int, isRow bool) operand {
	if isRow {
		return o.part(Ref{Row: index}, Ref{1, o.size().Column})
	}
	return o.part(Ref{Column: index}, Ref{o.size().Row, 1})
}
