package table

import (
	"maps"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
)

const (
	// maxLevel is the deepest of a sheet's outline.
	maxLevel = 7
	// maxGroupColumns is how many of a table's first columns may name its groups.
	maxGroupColumns = 4
)

// inferLevels gives a table without an outline the one that its indents show, or its codes, as 6602 over 660201 or 1 over 1.1.
func (a *audit) inferLevels() {
	if len(a.rows) == 0 || slices.ContainsFunc(a.rows, func(row Row) bool { return row.Level > 0 }) {
		return
	}
	var indents []int
	for _, row := range a.rows {
		if len(indents) <= maxLevel && !slices.Contains(indents, row.Indent) && row.first() >= 0 && row.Values[row.first()].Kind == formula.Text {
			indents = append(indents, row.Indent)
		}
	}
	if slices.Sort(indents); len(indents) > 1 {
		a.looseLevels = true
		for i, row := range a.rows {
			a.rows[i].Level = max(slices.Index(indents, row.Indent), 0)
		}
		return
	}
	a.inferCodeLevels()
}

// inferCodeLevels keeps the levels only if most codes add up those under them, since 5 and 5.25 are as likely to be measures.
func (a *audit) inferCodeLevels() {
	var open []string
	levels, parents := make([]int, len(a.rows)), 0
	for i, row := range a.rows {
		code := row.Values[0].String()
		for len(open) > 0 && !isSubcode(code, open[len(open)-1]) {
			open = open[:len(open)-1]
		}
		if levels[i], open = len(open), append(open, code); i > 0 && levels[i] > levels[i-1] {
			parents++
		}
	}
	if parents == 0 {
		return
	}
	// The codes are no figures, although they may read as numbers.
	trial := audit{looseLevels: true, rows: slices.Clone(a.rows), data: newLedger(slices.DeleteFunc(slices.Clone(a.data.columns), func(column int) bool { return column == 0 }))}
	for i := range trial.rows {
		trial.rows[i].Level = levels[i]
	}
	upwards := slices.Clone(trial.rows)
	slices.Reverse(upwards)
	roles, _ := trial.rolesAfterGroups(upwards, nil)
	if 2*len(roles) > parents && slices.Contains(slices.Collect(maps.Values(roles)), totalRow) {
		a.rows, a.data = trial.rows, trial.data
	}
}

// isSubcode reports whether a code goes on from another by a separator and a number, or by two digits or more.
func isSubcode(code, parent string) bool {
	rest, found := strings.CutPrefix(code, parent)
	if !found || len(rest) < 2 || parent == "" || !isDigits(parent[len(parent)-1:]) {
		return false
	}
	return isDigits(rest[1:2]) && (rest[0] == '.' || rest[0] == '-' || len(parent) > 2 && isDigits(rest))
}

// outlineTotals adds to declared the rows that a sheet's outline sets under or over their groups. Rows are
// also grouped only to fold them away, so the arithmetic says on which side the totals are, if there are any.
func (a *audit) outlineTotals(declared map[int]role) {
	if !slices.ContainsFunc(a.rows, func(row Row) bool { return row.Level > 0 }) {
		return
	}
	upwards := slices.Clone(a.rows)
	slices.Reverse(upwards)
	under, sumsUnder := a.rolesAfterGroups(a.rows, declared)
	over, sumsOver := a.rolesAfterGroups(upwards, declared)
	switch {
	case sumsOver > sumsUnder:
		under = over
	case sumsUnder == 0:
		maps.Copy(under, over)
	}
	for number, role := range under {
		declared[number] = max(declared[number], role)
	}
}

// rolesAfterGroups judges each row that follows deeper ones, and counts those that add them up or average them.
func (a *audit) rolesAfterGroups(rows []Row, declared map[int]role) (roles map[int]role, sums int) {
	roles, details := map[int]role{}, newLedger(a.data.columns)
	// starts has, for each level, where in details the latest run of deeper rows began.
	var starts [maxLevel + 1]int
	means := 0
	for i := range rows {
		row, level := &rows[i], min(max(rows[i].Level, 0), maxLevel)
		if f := details.fit(row, starts[level], len(details.rows)); f.rows() > 0 && a.hasFigures(*row) {
			smaller, _ := details.compare(row, f.from, f.to)
			switch addsUp := details.addsUp(row, f); {
			case addsUp && (f.rows() > 1 && (f.exact() || f.sizeable) || sums > 0):
				roles[row.Number], sums = totalRow, sums+1
			case addsUp:
				roles[row.Number] = doubtfulRow
			case a.looseLevels:
			case f.rows() > 1 && details.meanDigits(row, f.from, f.to) > 1:
				roles[row.Number], means = doubtfulRow, means+1
			case means > 1, sums > 0, f.near > 0, smaller == 0 && f.rows() > 1:
				roles[row.Number] = doubtfulRow
			}
		}
		if a.hasFigures(*row) && max(roles[row.Number], declared[row.Number]) == dataRow {
			details.add(row)
		}
		for ; level <= maxLevel; level++ {
			starts[level] = len(details.rows)
		}
	}
	return roles, sums + means
}

// doubtGroupSums finds subtotals whose figures are too small to tell by arithmetic alone: the table's layout
// divides it into groups, and most of those end with their sum, or start with it. It reports whether it found any.
func (a *audit) doubtGroupSums() (found bool) {
	if len(a.data.rows) == 0 {
		return false
	}
	// Each of these says whether a group ends between two rows: at a heading or a gap, at a missing label, or with its name.
	borders := []func(above, below *Row) bool{
		func(above, below *Row) bool { return below.Number > above.Number+1 },
		func(above, below *Row) bool { return above.texts() < below.texts() },
		func(above, below *Row) bool { return above.texts() > below.texts() },
	}
	for column := range min(len(a.data.rows[0].Values), maxGroupColumns) {
		if !slices.Contains(a.data.columns, column) {
			borders = append(borders, func(above, below *Row) bool { return above.Values[column] != below.Values[column] })
		}
	}
	for _, isBorder := range borders {
		for _, heads := range []bool{false, true} {
			for _, row := range a.data.groupSums(isBorder, heads) {
				a.roles[row.Number], found = doubtfulRow, true
			}
		}
	}
	return found
}

// groupSums returns the groups' last rows, or with heads their first, if several and most of them add up the rest of their group.
func (l *ledger) groupSums(isBorder func(above, below *Row) bool, heads bool) (sums []*Row) {
	groups, telling, start := 0, 0, 0
	for end := 1; end <= len(l.rows); end++ {
		if end < len(l.rows) && !isBorder(l.rows[end-1], l.rows[end]) {
			continue
		}
		row, from, to := l.rows[end-1], start, end-1
		if heads {
			row, from, to = l.rows[start], start+1, end
		}
		if start = end; from == to {
			continue
		}
		f, lacksLabel := l.fit(row, from, to), row.texts() < l.rows[from].texts()
		if groups++; f.exact() || (lacksLabel || f.sizeable) && l.addsUp(row, f) {
			// A row that only repeats the one beside it is as likely to be data.
			if sums = append(sums, row); lacksLabel || f.rows() > 1 && (!heads || f.sizeable) {
				telling++
			}
		}
	}
	if telling < 2 || 2*len(sums) <= groups {
		return nil
	}
	return sums
}

func (r Row) texts() (count int) {
	for _, v := range r.Values {
		if v.Kind == formula.Text {
			count++
		}
	}
	return count
}
