package formula

import (
	"slices"
	"strings"

	"skillgate/internal/text/lazyregexp"
)

// Table is a range that formulas can name with its columns, as in Sales[Amount].
type Table struct {
	Area Area
	// Headers and Totals count the rows above and below the data.
	Headers, Totals int
	Columns         []string
}

// Data is the table without its header and its totals.
func (t Table) Data() Area {
	t.Area.From.Row, t.Area.To.Row = t.Area.From.Row+t.Headers, t.Area.To.Row-t.Totals
	return t.Area
}

var (
	// specifierPattern matches [Amount] or [#Totals]. In a column's name, ' escapes the next character.
	specifierPattern = lazyregexp.New(`\[((?:'.|[^\[\]'])*)\]`)
	escapePattern    = lazyregexp.New(`'(.)`)
)

// storedColumns spells out the @ of Sales[@Amount], as a file must.
func storedColumns(reference string) string {
	table, columns, found := strings.Cut(strings.TrimSuffix(reference, "]"), "[@")
	switch {
	case !found:
		return reference
	case columns == "":
		return table + "[#This Row]"
	case !strings.HasPrefix(columns, "["):
		columns = "[" + columns + "]"
	}
	return table + "[[#This Row]," + columns + "]"
}

// NameTable puts a table's name before each reference such as [Amount], which a file may not hold without one.
func NameTable(formula, table string) string {
	var named strings.Builder
	for _, t := range lex(formula) {
		if t.kind == tableToken && t.text[0] == '[' {
			named.WriteString(table)
		}
		named.WriteString(t.text)
	}
	return named.String()
}

// tableArea resolves a reference such as Sales, Sales[Amount] or Sales[[#This Row],[Net]:[Tax]].
func (s scope) tableArea(e *Expr) operand {
	name, _, _ := strings.Cut(e.name, "[")
	table, ok := s.Table(name)
	if !ok || isExternal(e.sheet) {
		return operand{value: unknown}
	}
	area, data := table.Data(), table.Data()
	var rows, columns []int
	for _, groups := range specifierPattern().FindAllStringSubmatch(storedColumns(e.name), -1) {
		var from, to int
		switch strings.ToLower(groups[1]) {
		case "":
			continue
		case "#all":
			from, to = table.Area.From.Row, table.Area.To.Row
		case "#data":
			from, to = data.From.Row, data.To.Row
		case "#headers":
			from, to = table.Area.From.Row, data.From.Row-1
		case "#totals":
			from, to = data.To.Row+1, table.Area.To.Row
		case "#this row":
			if from, to = s.Here().From.Row, s.Here().From.Row; from < data.From.Row || from > data.To.Row {
				return operand{value: unknown}
			}
		default:
			wanted := escapePattern().ReplaceAllString(groups[1], "$1")
			index := slices.IndexFunc(table.Columns, func(column string) bool { return strings.EqualFold(column, wanted) })
			if index < 0 {
				return operand{value: unknown}
			}
			columns = append(columns, table.Area.From.Column+index)
			continue
		}
		rows = append(rows, from, to)
		area.From.Row, area.To.Row = min(rows[0], from), max(rows[1], to)
	}
	if len(columns) > 0 {
		area.From.Column, area.To.Column = slices.Min(columns), slices.Max(columns)
	}
	if area.From.Row < 1 || area.From.Column < 1 || area.From.Row > area.To.Row || area.From.Column > area.To.Column {
		return operand{value: badReference}
	}
	return operand{area: &area}
}
