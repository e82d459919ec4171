package formula

import (
	"cmp"
	"slices"
	"strings"
)

func lookupFunctions() map[string]function {
	return map[string]function{
		"VLOOKUP":   giving("srs|s", func(c *call) Value { return c.lookUpInTable(false) }),
		"HLOOKUP":   giving("srs|s", func(c *call) Value { return c.lookUpInTable(true) }),
		"LOOKUP":    giving("va|a", lookUp),
		"MATCH":     giving("vr|s", match),
		"XMATCH":    giving("va|ss", func(c *call) Value { return position(c.findAsAsked(2)) }),
		"XLOOKUP":   referring("vaa|rss", lookUpAsAsked),
		"INDEX":     referring("as|s", index),
		"OFFSET":    referring("rss|ss", offset),
		"INDIRECT":  referring("s|s", indirect),
		"ROW":       referring("|r", func(c *call) operand { return c.places(true) }),
		"COLUMN":    referring("|r", func(c *call) operand { return c.places(false) }),
		"ROWS":      giving("a", func(c *call) Value { return whole(c.block(0).size().Row) }),
		"COLUMNS":   giving("a", func(c *call) Value { return whole(c.block(0).size().Column) }),
		"TRANSPOSE": referring("r", transpose),
		"UNIQUE":    referring("a", unique),
		"FILTER":    referring("aa|s", filter),
		"HYPERLINK": giving("v|v", func(c *call) Value { c.check(c.arg(0)); return c.arg(len(c.args) - 1) }),
	}
}

// notFound is the index of a value that is not there.
const notFound = -1

func position(index int) Value {
	if index == notFound {
		return notAvailable
	}
	return whole(index + 1)
}

// vector returns the values of one row or column, perhaps without the empty ones at its end.
func (c *call) vector(o operand) []Value {
	if size := o.size(); size.Row > 1 && size.Column > 1 || o.isValue() {
		c.check(unknown)
		return nil
	}
	return c.list(o, false)
}

// findExact returns the index of the first value that equals the key. An empty key equals nothing.
func (c *call) findExact(key Value, values []Value, withWildcards bool) int {
	pattern := wildcards(key.Text, true)
	return slices.IndexFunc(values, func(v Value) bool {
		switch {
		case v.Kind == Unknown:
			return c.check(v).failed()
		case v.Kind != key.Kind || v.Kind == Empty:
			return false
		case pattern != nil && withWildcards:
			return pattern.MatchString(v.Text)
		case v.Number != key.Number && equal(v, key): // Excel lets the last bits decide here, and ours may differ from its own
			return c.check(unknown).failed()
		}
		return equal(v, key)
	})
}

// findSorted returns the index of the last value that is not past the key, in a rising (1) or falling (-1) order.
// Excel searches by halves, so where values on both sides of the key are mixed, the result is Unknown.
func (c *call) findSorted(key Value, values []Value, direction int) int {
	found, passed := notFound, false
	if key.Kind == Text && !c.Spend(len(values)*computedCost) {
		c.check(unknown)
		return found
	}
	for i, v := range values {
		if v.Kind == Unknown {
			c.check(v)
		} else if v.Kind != key.Kind || v.Kind == Empty {
			continue
		}
		sign, ok := order(v, key)
		isPast := sign*direction > 0
		followsEqual := found != notFound && equal(values[found], key) && (sign != 0 || direction < 0 || found != i-1)
		if !ok || !isPast && (passed || followsEqual) {
			c.check(unknown)
		}
		if passed = passed || isPast; !passed {
			found = i
		}
	}
	return found
}

func (c *call) lookUpInTable(across bool) Value {
	key, table, wanted, sorted := c.check(c.arg(0)), c.block(1), c.whole(2), len(c.args) < 4 || c.flag(3)
	keys, lines := c.vector(table.line(0, across)), table.size().Column
	var found int
	if across {
		lines = table.size().Row
	}
	if sorted {
		if slices.ContainsFunc(keys, Value.failed) { // programs differ in how they search past an error
			return unknown
		}
		found = c.findSorted(key, keys, 1)
	} else {
		found = c.findExact(key, keys, true)
	}
	switch {
	case found == notFound:
		return notAvailable
	case wanted < 1:
		return badValue
	case wanted > lines:
		return badReference
	}
	return c.first(table.line(wanted-1, across).line(found, !across))
}

func lookUp(c *call) Value {
	key, keys := c.check(c.arg(0)), c.block(1)
	size := keys.size()
	results := keys.line(min(size.Row, size.Column)-1, size.Column > size.Row)
	if len(c.args) == 3 {
		results = c.block(2)
	}
	found := c.findSorted(key, c.vector(keys.line(0, size.Column > size.Row)), 1)
	if size = results.size(); found == notFound {
		return notAvailable
	} else if found >= size.count() || size.Row > 1 && size.Column > 1 {
		return unknown
	}
	return c.first(results.line(found, size.Row > 1))
}

func match(c *call) Value {
	key, values, direction := c.check(c.arg(0)), c.vector(c.block(1)), cmp.Compare(c.numberOr(2, 1), 0)
	if direction == 0 {
		return position(c.findExact(key, values, true))
	}
	return position(c.findSorted(key, values, direction))
}

// findAsAsked searches as XLOOKUP and XMATCH do. modes is the index of the two arguments that say how.
func (c *call) findAsAsked(modes int) int {
	key, values, matching, backward := c.check(c.arg(0)), c.vector(c.block(1)), c.whole(modes), false
	if c.given(modes + 1) {
		if backward = c.whole(modes+1) == -1; !backward && c.whole(modes+1) != 1 {
			c.check(unknown)
		}
	}
	if key.Kind == Empty || matching < -1 || matching > 2 {
		c.check(unknown)
	}
	if backward {
		values = slices.Clone(values)
		slices.Reverse(values)
	}
	found := c.findExact(key, values, matching == 2)
	if found == notFound && (matching == 1 || matching == -1) {
		found = c.findNearest(key, values, matching)
	}
	if backward && found != notFound {
		return len(values) - 1 - found
	}
	return found
}

// findNearest returns the index of the next greater (1) or smaller (-1) number.
func (c *call) findNearest(key Value, values []Value, side int) int {
	found := notFound
	for i, v := range values {
		if key.Kind != Number || v.Kind != Number {
			c.check(unknown)
		} else if compareNumbers(v.Number, key.Number) == side && (found == notFound || compareNumbers(values[found].Number, v.Number) == side) {
			found = i
		}
	}
	if found == notFound && len(values) < c.args[1].size().count() {
		c.check(unknown) // an empty cell may count as the next
	}
	return found
}

func lookUpAsAsked(c *call) operand {
	found, keys, results := c.findAsAsked(4), c.args[1].size(), c.block(2)
	down := keys.Column == 1 && keys.Row == results.size().Row
	switch {
	case !down && (keys.Row > 1 || keys.Column != results.size().Column):
		return operand{value: badValue}
	case found != notFound:
		return results.line(found, down)
	case c.given(3):
		return c.args[3]
	}
	return operand{value: notAvailable}
}

func index(c *call) operand {
	o, row, column := c.block(0), c.whole(1), c.whole(2)
	size := o.size()
	if len(c.args) == 2 && size.Row == 1 {
		row, column = 0, row
	}
	switch {
	case len(c.args) == 2 && size.Row > 1 && size.Column > 1:
		return operand{value: unknown}
	case row < 0 || column < 0:
		return operand{value: badValue}
	case row > size.Row || column > size.Column:
		return operand{value: badReference}
	}
	if row > 0 {
		o = o.line(row-1, true)
	}
	if column > 0 {
		o = o.line(column-1, false)
	}
	return o
}

func offset(c *call) operand {
	o, by := c.block(0), Ref{c.whole(1), c.whole(2)}
	size := o.size()
	if c.given(3) {
		size.Row = c.whole(3)
	}
	if c.given(4) {
		size.Column = c.whole(4)
	}
	if o.area == nil || size.Row < 1 || size.Column < 1 || len(c.args) > 3 && !c.given(len(c.args)-1) {
		return operand{value: unknown}
	}
	if o = o.part(by, size); o.area.From.Row < 1 || o.area.From.Column < 1 || o.area.To.Row > MaxRows || o.area.To.Column > MaxColumns {
		return operand{value: badReference}
	}
	return o
}

func indirect(c *call) operand {
	written := c.text(0)
	expr, err := Parse(written)
	if written == "" {
		return operand{value: badReference}
	} else if err != nil || len(c.args) == 2 && !c.flag(1) || strings.HasPrefix(strings.TrimLeft(written, "'"), "[") {
		return operand{value: unknown}
	}
	area, ok := expr.Reference(c.Cells)
	meaning, _ := c.meaning(expr)
	switch {
	case ok && len(c.Sheets(area.Sheet, area.Sheet)) > 0 && area.To.Row <= MaxRows && area.To.Column <= MaxColumns:
		return operand{area: &area}
	case ok, expr.name != "" && meaning == nil && c.Spend(1) && !strings.ContainsAny(written, "#@ "):
		return operand{value: badReference}
	}
	return operand{value: unknown}
}

// places is ROW or COLUMN.
func (c *call) places(rows bool) operand {
	area := c.Here()
	if len(c.args) > 0 {
		if c.block(0).area == nil {
			return operand{value: unknown}
		}
		area = *c.args[0].area
	}
	first, size := area.From.Column, Ref{1, area.Size().Column}
	if rows {
		first, size = area.From.Row, Ref{area.Size().Row, 1}
	}
	switch {
	case size.count() == 1 || c.mode == intersecting:
		return operand{value: whole(first)}
	case c.mode == unsure || !c.Spend(size.count()):
		return operand{value: unknown}
	}
	return operand{array: build(size, func(row, column int) Value { return whole(first + row + column) })}
}

func transpose(c *call) operand {
	a := c.values(c.block(0))
	if c.mode != elementwise {
		return operand{value: unknown}
	}
	turned := build(Ref{a.Stored.Column, a.Stored.Row}, func(row, column int) Value { return a.at(column, row) })
	turned.Size, turned.rest = Ref{a.Size.Column, a.Size.Row}, a.rest
	return operand{array: turned}
}

// unique knows only a single column.
func unique(c *call) operand {
	if c.block(0).size().Column > 1 {
		return operand{value: unknown}
	}
	seen := map[Value]bool{}
	var values []Value
	for _, v := range c.list(c.args[0], true) {
		if key := (Value{v.Kind, Rounded(v.Number), strings.ToLower(v.Text)}); v.Kind == Unknown {
			c.check(v)
		} else if !seen[key] {
			seen[key], values = true, append(values, v)
		}
	}
	return operand{array: filled(Ref{len(values), 1}, values)}
}

// filter knows only conditions on rows.
func filter(c *call) operand {
	a := c.values(c.block(0))
	if c.block(1).size() != (Ref{a.Size.Row, 1}) {
		return operand{value: unknown}
	}
	var kept []int
	for row, v := range c.list(c.args[1], false) {
		if c.check(v.asBool()).Number != 0 {
			kept = append(kept, row)
		}
	}
	switch size := (Ref{len(kept), a.Size.Column}); {
	case len(kept) == 0 && c.given(2):
		return c.args[2]
	case len(kept) == 0 || size.count() > maxArray:
		return operand{value: unknown}
	default:
		return operand{array: build(size, func(row, column int) Value { return a.at(kept[row], column) })}
	}
}
