package workbook

import (
	"cmp"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
)

// around returns the former numbers of the rows that end up just above and just below some new ones. The first may be 0.
func (r *rowChange) around(inserted formula.Span) (above, below int) {
	if inserted.From > 1 {
		above = r.Former(inserted.From - 1)
	}
	return above, r.Former(inserted.To + 1)
}

// findLists finds the runs of rows that a table holds or a total adds up. Excel leaves a row that is inserted at
// the very start or end of one out of its sums, which nobody means, unless that row is to hold a total itself.
func (r *rowChange) findLists(entries map[formula.Ref]*Entry) {
	g, lists := r.before.grids[r.sheet], map[formula.List]bool{}
	for _, table := range r.before.tables {
		if table.Area.Sheet == r.Sheet {
			lists[formula.List{Span: table.Data().Rows(), Headed: table.Headers > 0}] = true
		}
	}
	for _, at := range r.before.formulas {
		if at.sheet != r.sheet {
			continue
		}
		for _, area := range r.summedInOwnColumn(at.Ref, g.cells[at.Ref].formula) {
			first := g.cells[area.From]
			lists[formula.List{Span: area.Rows(), Headed: area.From.Row > 1 && (first == nil || first.Kind != formula.Text)}] = true
		}
	}
	var totalled []int
	for at, entry := range entries {
		i := slices.IndexFunc(r.Inserted, func(span formula.Span) bool { return span.Holds(at.Row) })
		if i >= 0 && len(r.summedInOwnColumn(at, entry.Formula)) > 0 {
			above, _ := r.around(r.Inserted[i])
			totalled = append(totalled, above)
		}
	}
	for list := range lists {
		touches := func(span formula.Span) bool {
			above, below := r.around(span)
			return above < list.From && below >= list.From && list.Headed || above <= list.To && below > list.To
		}
		if slices.ContainsFunc(r.Inserted, touches) && !slices.Contains(totalled, list.To) {
			r.Lists = append(r.Lists, list)
		}
	}
	if len(r.Lists) > 0 {
		r.note("the new rows join the list around them, and count in the ranges over it")
	}
}

// summedInOwnColumn returns the ranges above or below a cell that its formula sums up.
func (r *rowChange) summedInOwnColumn(at formula.Ref, text string) []formula.Area {
	if !strings.Contains(text, "(") {
		return nil
	}
	expr, err := formula.Parse(text)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(expr.Summed(), func(area formula.Area) bool {
		isOneCell := area.From == area.To && !strings.Contains(text, ":")
		return area.Sheet != "" && !strings.EqualFold(area.Sheet, r.Sheet) || area.From.Column != at.Column || area.To.Column != at.Column || area.Holds(at) || isOneCell
	})
}

// modelOf returns the former row whose look new ones take: the one above, unless that is a header.
func (r *rowChange) modelOf(inserted formula.Span) int {
	above, below := r.around(inserted)
	for _, list := range r.Lists {
		if list.Headed && above < list.From && below >= list.From {
			return list.From
		} else if list.Holds(above) {
			return above
		}
	}
	if above > 0 && !r.hasFigures(above) && r.hasFigures(above+1) {
		return above + 1
	}
	return above
}

func (r *rowChange) hasFigures(row int) bool {
	g := r.before.grids[r.sheet]
	for at := (formula.Ref{Row: row, Column: 1}); at.Column <= g.last.Column; at.Column++ {
		if s := g.cells[at]; s != nil && s.Kind != formula.Text {
			return true
		}
	}
	return false
}

// continueFormulas carries a table's calculated columns into its new rows, and a formula that was filled down into those that get entries.
func (r *rowChange) continueFormulas(entries map[formula.Ref]*Entry) {
	written := map[int]bool{}
	for at, entry := range entries {
		written[at.Row] = written[at.Row] || entry.Kind == formula.Number
	}
	g := r.before.grids[r.sheet]
	for _, span := range r.Inserted {
		for at := (formula.Ref{Row: r.modelOf(span), Column: 1}); at.Column <= g.last.Column; at.Column++ {
			if s := g.cells[at]; s != nil && s.formula != "" && s.array == nil {
				r.continueColumn(at, span, written)
			}
		}
	}
}

func (r *rowChange) continueColumn(model formula.Ref, inserted formula.Span, written map[int]bool) {
	g := r.before.grids[r.sheet]
	text, copied := g.cells[model].formula, formula.Mover(g.cells[model].formula)
	repeats := func(row int) bool {
		other := cmp.Or(g.cells[formula.Ref{Row: row, Column: model.Column}], &slot{})
		return other.formula == copied(formula.Ref{Row: row - model.Row})
	}
	table, inTable := r.before.tableAt(place{r.sheet, model})
	data, _ := r.Grown(table.Data().Rows())
	column := model.Column - table.Area.From.Column
	calculated := inTable && data.Holds(inserted.From) && table.Data().Holds(model) && column < len(table.calculated) && table.calculated[column]
	_, below := r.around(inserted)
	reach, isLocal := formula.Reach(text, model.Row)
	filledDown := isLocal && reach <= 1 && (repeats(model.Row-1) || repeats(model.Row+1))
	if !calculated && !filledDown {
		return
	}
	// Copying settles the references without $, so only the others are left to move.
	copyTo := func(row int) Entry {
		moved := r.Fixed(copied(formula.Ref{Row: row - model.Row}), r.Sheet)
		return Entry{Cell: Cell{Ref: formula.Ref{Row: row, Column: model.Column}, Formula: moved}}
	}
	complete := true
	for row := inserted.From; row <= inserted.To; row++ {
		if calculated || written[row] {
			r.continued = append(r.continued, copyTo(row))
		} else {
			complete = false
		}
	}
	// The row under the new ones is to go on from the last of them, as a running balance does.
	if complete && filledDown && reach == 1 && repeats(below) {
		r.continued = append(r.continued, copyTo(inserted.To+1))
	}
}
