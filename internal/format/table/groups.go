package table

import (
	"maps"
	"slices"

	"skillgate/internal/format/formula"
)

const (
	// maxLevel is the deepest of a sheet's outline.
	maxLevel = 7
	// maxGroupColumns is how many of a table's first columns may name its groups.
	maxGroupColumns = 4
)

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

// rolesAfterGroups judges each row that follows deeper ones, and counts those that add them up.
func (a *audit) rolesAfterGroups(rows []Row, declared map[int]role) (roles map[int]role, sums int) {
	roles, details := map[int]role{}, newLedger(a.data.columns)
	// starts has, for each level, where in details the latest run of deeper rows began.
	var starts [maxLevel + 1]int
	for i := range rows {
		row, level := &rows[i], min(max(rows[i].Level, 0), maxLevel)
		if f := details.fit(row, starts[level], len(details.rows)); f.rows() > 0 && a.hasFigures(*row) {
			smaller, _ := details.compare(row, f.from, f.to)
			switch addsUp := details.addsUp(row, f); {
			case addsUp && (f.rows() > 1 && (f.exact() || f.sizeable) || sums > 0):
				roles[row.Number], sums = totalRow, sums+1
			case addsUp, sums > 0, f.near > 0, smaller == 0 && f.rows() > 1:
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
	return roles, sums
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
