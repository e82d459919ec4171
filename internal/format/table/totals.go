package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
)

const (
	// maxStarts is how many places above a total are tried as the start of its rows.
	maxStarts = 500
	// maxChainStarts is the same for rows without a label, which all are tried.
	maxChainStarts = 4
	maxListedRows  = 10
)

// Ruling answers the question about rows that may be totals. The zero Ruling leaves it open.
type Ruling string

// The rulings.
const (
	Drop Ruling = "drop"
	Keep Ruling = "keep"
)

// role is what a row is taken for.
type role uint8

const (
	dataRow role = iota
	// suspectRow is data whose words mention a total.
	suspectRow
	// chanceRow is data in mid-table that equals the sum of the rows above it.
	chanceRow
	// largeRow is data at the end that is about as large as all the rest.
	largeRow
	doubtfulRow
	totalRow
)

// audit tells a table's totals from its data: by what the file says, or else by a label together with arithmetic.
type audit struct {
	rows  []Row
	roles map[int]role // by row number
	// counted holds the numbers of the rows that a total adds up.
	counted map[int]bool
	// data holds the rows so far that count as data.
	data *ledger
	// starts are the places in data where a group may have begun.
	starts []int
	// hasSubtotals says that a row whose label names a group has added up.
	hasSubtotals bool
	// closedAt is the index of the latest total, if that covers all the rows above it.
	closedAt int
	// looseLevels says that the rows' levels may be chance, as a stray space is. Only a row that adds up counts then.
	looseLevels bool
}

// dropTotals leaves out the rows that sum up others, and sets Ambiguity if it cannot tell for some.
func (t *Table) dropTotals(ruling Ruling) {
	var columns []int
	for i, column := range t.Columns {
		if column.Type == Numbers || column.Ambiguity != "" {
			columns = append(columns, i)
		}
	}
	a := audit{rows: t.Rows, roles: map[int]role{}, counted: map[int]bool{}, data: newLedger(columns)}
	a.run()
	var suspects, chances, large, doubtful, dropped []Row
	t.Rows = slices.DeleteFunc(t.Rows, func(row Row) bool {
		switch role := a.roles[row.Number]; {
		case role == totalRow, role == doubtfulRow && ruling == Drop:
			dropped = append(dropped, row)
			return true
		case role == doubtfulRow && ruling == "":
			doubtful = append(doubtful, row)
		case role == suspectRow:
			suspects = append(suspects, row)
		case role == chanceRow:
			chances = append(chances, row)
		case role == largeRow:
			large = append(large, row)
		}
		return false
	})
	if len(dropped) > 0 {
		t.note("left out as totals of other rows: %s", listRows(dropped))
		t.dropRemarksAfter(dropped[len(dropped)-1].Number)
	}
	if len(suspects) > 0 {
		t.note("counted as data, since they total no other rows: %s", listRows(suspects))
	}
	if len(chances) > 0 {
		t.note("%s equals the sum of the rows above it, and is counted as data: if it is a subtotal, leave it out with WHERE", listRows(chances))
	}
	if len(large) > 0 {
		t.note("%s is about as large as all the others, and is counted as data: if it is their total, leave it out with WHERE", listRows(large))
	}
	if len(doubtful) > 0 {
		t.Ambiguity = listRows(doubtful) + " may be data, or may sum up other rows or be part of one"
	}
}

// dropRemarksAfter leaves out lines of text under a table's last total.
func (t *Table) dropRemarksAfter(total int) {
	first := slices.IndexFunc(t.Rows, func(row Row) bool { return row.Number > total })
	if first > 0 && len(t.Rows)-first <= maxNoteRows && !slices.ContainsFunc(t.Rows[first:], func(row Row) bool { return !row.allWords() }) {
		t.note("the remarks from row %d on are left out", t.Rows[first].Number)
		t.Rows = t.Rows[:first]
	}
}

// listRows names the first rows by their numbers and first texts.
func listRows(rows []Row) string {
	var names []string
	for _, row := range rows[:min(len(rows), maxListedRows)] {
		name := "row " + strconv.Itoa(row.Number)
		if i := slices.IndexFunc(row.Values, func(v formula.Value) bool { return v.Kind == formula.Text }); i >= 0 {
			name += fmt.Sprintf(" (%.30s)", row.Values[i].Text)
		}
		names = append(names, name)
	}
	if more := len(rows) - len(names); more > 0 {
		names = append(names, fmt.Sprint("and ", more, " more"))
	}
	return strings.Join(names, ", ")
}

func (a *audit) run() {
	last := len(a.rows) - 1
	for last >= 0 && !a.hasFigures(a.rows[last]) {
		last--
	}
	declared := a.declaredTotals()
	a.inferLevels()
	a.outlineTotals(declared)
	for i := range a.rows {
		row := &a.rows[i]
		var role role
		if !a.hasFigures(*row) || a.gapAfter(i-1) {
			a.startGroup()
		}
		switch {
		case declared[row.Number] == totalRow:
			role = totalRow
			a.close(i, a.fitAbove(row))
		case a.hasFigures(*row):
			role = max(a.judge(i, i == last), declared[row.Number])
		default:
			continue
		}
		if role != dataRow {
			a.roles[row.Number] = role
		}
		if role < doubtfulRow {
			a.data.add(row)
		} else {
			a.startGroup()
		}
	}
	a.doubtNamesakes()
	a.doubtUnlabelled()
	if a.closedAt == 0 && !a.hasSubtotals && a.doubtGroupSums() { // a total of the groups shows once their sums are set aside
		rows := a.data.rows
		a.data = newLedger(a.data.columns)
		for _, row := range rows {
			if a.roles[row.Number] < doubtfulRow {
				a.data.add(row)
			}
		}
		a.doubtUnlabelled()
	}
	if a.closedAt == 0 {
		a.doubtSummaries()
		a.doubtLoneSubtotals()
	}
	a.doubtCharges()
	// What follows a table's total, such as a count or an amount paid, is seldom more of its data.
	if a.closedAt > 0 && last-a.closedAt <= maxNoteRows && a.roles[a.rows[max(last, 0)].Number] < doubtfulRow {
		for _, row := range a.rows[a.closedAt+1:] {
			if a.hasFigures(row) && a.roles[row.Number] != totalRow {
				a.roles[row.Number] = doubtfulRow
			}
		}
	}
}

// doubtNamesakes has a row that mentions a total share the doubt about another of its label, or about a table with subtotals.
func (a *audit) doubtNamesakes() {
	doubted := map[string]bool{}
	for _, wanted := range []role{doubtfulRow, suspectRow} {
		for _, row := range a.rows {
			if a.roles[row.Number] != wanted {
				continue
			}
			if _, group := row.label(); wanted == doubtfulRow || a.hasSubtotals || doubted[group] {
				a.roles[row.Number], doubted[group] = doubtfulRow, true
			}
		}
	}
}

// hasFigures reports whether a row could change a sum.
func (a *audit) hasFigures(row Row) bool {
	return row.has(formula.Unknown) || slices.ContainsFunc(a.data.columns, func(column int) bool { return isFigure(row.Values[column]) })
}

func (a *audit) gapAfter(i int) bool {
	return i >= 0 && i+1 < len(a.rows) && a.rows[i+1].Number > a.rows[i].Number+1
}

func (a *audit) startGroup() {
	if at := len(a.data.rows); len(a.starts) == 0 || a.starts[len(a.starts)-1] != at {
		a.starts = append(a.starts, at)
	}
}

// declaredTotals finds the rows that the file itself calls totals. A formula other than a sum counts only in
// a row without typed numbers, and in a column where it is the exception: it may also number the rows, or forecast.
// One that goes on from a sum may be the sum with tax, or the tax alone.
func (a *audit) declaredTotals() map[int]role {
	derived, declared := map[int]int{}, map[int]role{}
	for _, row := range a.rows {
		for column, fact := range row.Facts {
			if fact.Summary == formula.Derived || fact.Summary == formula.FromSum {
				derived[column]++
			}
		}
	}
	for _, row := range a.rows {
		isDerived, typed := false, false
		for column, fact := range row.Facts {
			isException := 2*derived[column] <= len(a.rows)
			if fact.Summary == formula.Sum {
				declared[row.Number] = totalRow
			} else if fact.Summary == formula.FromSum && isException {
				declared[row.Number] = max(declared[row.Number], doubtfulRow)
			}
			isDerived = isDerived || fact.Summary == formula.Derived && isException
			typed = typed || !fact.Computed && row.Values[column].Kind == formula.Number
		}
		if isDerived && !typed {
			declared[row.Number] = totalRow
		}
	}
	return declared
}

// judge weighs a row's label against its arithmetic.
func (a *audit) judge(i int, isLast bool) role {
	row, count := &a.rows[i], len(a.data.rows)
	label, group := row.label()
	bare := count > 1 && !row.has(formula.Text) && a.data.rows[count-1].has(formula.Text)
	if len(a.rows)-i <= maxNoteRows && count > 1 && row.says(averageWords...) && a.data.isMean(row, 0, count) && !a.isCategory(averageWords) {
		if isLast || a.roles[a.rows[i-1].Number] == totalRow {
			return totalRow
		}
		return doubtfulRow
	}
	if count > 0 && row.isPart() || len(a.rows)-i <= maxNoteRows && count > 1 && row.says(statisticWords...) && a.data.isStatistic(row) && !a.isCategory(statisticWords) || a.isGroupMean(row) {
		return doubtfulRow
	}
	if count > 0 && row.says(carryWords...) {
		// "Report" and "Transporte" also name rows of data.
		if f := a.data.fit(row, 0, count); f.exact() && f.sizeable && count > 1 {
			return totalRow
		} else if f.exact() {
			return doubtfulRow
		}
	}
	if label == noLabel && !bare {
		return dataRow
	}
	f := a.fitAbove(row)
	if label != noLabel && !f.exact() {
		if below := a.fitBelow(i); below.convincing() || below.exact() && label == onlyTotal {
			return totalRow
		}
	}
	// "Net" under "Net" is a kind of row, and no sum of a group.
	namesGroup := count > 0 && a.data.rows[count-1].says(group) && !slices.Contains(sumWords, group)
	expected := label == onlyTotal || namesGroup || a.hasSubtotals && label != noLabel || f.rows() > 1 && (isLast || a.gapAfter(i) && !a.gapAfter(i-1))
	smaller, _ := a.data.compare(row, max(f.from, count-maxStarts), count)
	partial := a.data.addsUp(row, f)
	allZero := f.equal+f.near+f.different == 0 && row.has(formula.Number)
	switch {
	case f.exact() && expected, f.convincing() && label != noLabel, partial && f.distinctive && expected,
		label == onlyTotal && (f.sizeable || partial || f.equal > 0 && f.distinctive || allZero):
		a.hasSubtotals = a.hasSubtotals || group != ""
		a.close(i, f)
		return totalRow
	case label == noLabel:
		if f.exact() && (f.rows() > 1 || len(a.roles) > 0) || isLast && smaller == 0 {
			return doubtfulRow
		}
		return dataRow
	case label == onlyTotal, namesGroup, partial, f.distinctive, f.near > 0 && f.different == 0, smaller == 0 && (isLast || label == headsTotal):
		return doubtfulRow
	}
	return suspectRow
}

// isCategory reports whether rows of data have one of these words too, as a rating of "Average" does.
func (a *audit) isCategory(words []string) bool {
	return slices.ContainsFunc(a.data.rows[max(len(a.data.rows)-maxStarts, 0):], func(row *Row) bool { return row.says(words...) })
}

// isGroupMean reports whether a row is called an average, and is that of the latest group.
func (a *audit) isGroupMean(row *Row) bool {
	from, to := 0, len(a.data.rows)
	if len(a.starts) > 0 {
		from = a.starts[len(a.starts)-1]
	}
	return to-from > 1 && to-from <= maxStarts && row.mentionsAverage() && a.data.meanDigits(row, from, to) > 1 &&
		!slices.ContainsFunc(a.data.rows[from:], (*Row).mentionsAverage)
}

// fitAbove finds the run of rows just above that the row sums up best. If none does, it is the latest group.
func (a *audit) fitAbove(row *Row) fit {
	to := len(a.data.rows)
	best := fit{from: to, to: to}
	for _, from := range slices.Backward(slices.Concat([]int{0}, a.starts[max(len(a.starts)-maxStarts, 0):])) {
		if f := a.data.fit(row, from, to); from < to && (best.rows() == 0 || f.better(best)) {
			if best = f; f.exact() {
				break
			}
		}
	}
	return best
}

// fitBelow is for a total at the head of its rows. They end at the next label or, if none is above it, with the table.
func (a *audit) fitBelow(i int) fit {
	below := newLedger(a.data.columns)
	for next := i + 1; next < len(a.rows); next++ {
		if label, _ := a.rows[next].label(); label == noLabel {
			below.add(&a.rows[next])
		} else if f := below.fit(&a.rows[i], 0, len(below.rows)); f.exact() || i >= maxNoteRows {
			return f
		}
	}
	return below.fit(&a.rows[i], 0, len(below.rows))
}

// close records a total. The rows that it counts are data, whatever they are called.
func (a *audit) close(i int, f fit) {
	if a.closedAt = 0; f.equal > 0 && f.from == 0 {
		a.closedAt = i
	}
	if f.equal > 0 {
		for _, row := range a.data.rows[f.from:f.to] {
			delete(a.roles, row.Number)
			a.counted[row.Number] = true
		}
	}
}

// doubtUnlabelled finds totals by arithmetic alone, under their rows or above them.
func (a *audit) doubtUnlabelled() {
	reversed := newLedger(a.data.columns)
	for _, row := range slices.Backward(a.data.rows) {
		reversed.add(row)
	}
	for _, l := range []*ledger{a.data, reversed} {
		fits, chance := l.chain()
		if l == a.data && fits == nil && l.resemblesTotal() {
			fits = []fit{{to: len(l.rows) - 1}}
		} else if l == a.data && fits == nil && chance != nil && a.closedAt == 0 { // else the table's total counts it
			a.roles[chance.Number] = chanceRow
		}
		if l == reversed && !slices.ContainsFunc(fits, fit.convincing) && !l.isCovered(fits) {
			continue
		}
		for _, f := range fits {
			a.roles[l.rows[f.to].Number] = doubtfulRow
		}
	}
}

// isCovered reports whether exact sums of several rows each account for the whole ledger, and that is too long for chance.
func (l *ledger) isCovered(fits []fit) bool {
	covered := 0
	for _, f := range fits {
		if f.exact() && f.sizeable && f.rows() > 1 {
			covered += f.rows() + 1
		}
	}
	return covered == len(l.rows) && covered > 3
}

// chain returns the fits of rows that divide the ledger into groups, each closed by its sum: the last row alone,
// or subtotals with or without a total after them. A single match in mid-table is chance, and is returned apart.
func (l *ledger) chain() (best []fit, chance *Row) {
	last := len(l.rows) - 1
	if last < 2 {
		return nil, nil
	}
	// A step is a row that closes a group, and so a place where the next may start.
	type step struct {
		fit
		before *step
	}
	starts := []*step{{fit: fit{to: -1}}}
	for i, row := range l.rows {
		for _, start := range slices.Concat(starts[:1], starts[max(len(starts)-maxChainStarts, 1):]) {
			f := l.fit(row, start.to+1, i)
			if f.rows() > 0 && (f.exact() || f.rows() > 1 && (f.sizeable || f.distinctive && (f.equal > 0 || f.different == 0))) {
				starts = append(starts, &step{f, start})
				break
			}
		}
	}
	for _, end := range slices.Backward(starts[max(len(starts)-maxChainStarts, 1):]) {
		var path []fit
		groups, convincing := 0, 0
		for s := end; s.before != nil; s = s.before {
			if path = append(path, s.fit); s.rows() > 1 {
				groups++
			}
			if s.convincing() || s.exact() && s.sizeable && s.rows() > 1 {
				convincing, chance = convincing+1, l.rows[s.to]
			}
		}
		total := l.fitGroups(path)
		if end.to == last-1 && total.equal > 0 && (total.exact() || total.sizeable || total.distinctive) && len(path) > 1 {
			return append(path, total), nil
		}
		if next := end.to + 1; end.rows() > 1 && end.exact() && next <= last && last-next < maxNoteRows {
			// A row that goes on from this one shows it to be a total: a sum after tax, or an average.
			if carried := l.fit(l.rows[last], end.to, last); next < last && carried.exact() {
				return append(path, carried), nil
			} else if next == last && end.sizeable && end.rows() > 2 && l.isMean(l.rows[last], 0, end.to) {
				return append(path, fit{to: last}), nil
			}
		}
		if best == nil && (end.to == last && groups > 0 || convincing > 1) {
			best = path
		}
	}
	return best, chance
}

// fitGroups compares the last row with the sum of the subtotals on a path.
func (l *ledger) fitGroups(path []fit) fit {
	subtotals := newLedger(l.columns)
	for _, f := range path {
		subtotals.add(l.rows[f.to])
	}
	f := subtotals.fit(l.rows[len(l.rows)-1], 0, len(path))
	f.from, f.to = 0, len(l.rows)-1
	return f
}

// TotalsAmong returns the numbers of the rows under a header that are certainly totals, or remarks under the last. It changes no row.
func TotalsAmong(header Row, rows []Row) map[int]bool {
	grid, totals := Grid{headed: true}, map[int]bool{}
	for _, row := range append([]Row{header}, rows...) {
		row.Values = slices.Clone(row.Values)
		if grid.Rows = append(grid.Rows, row); row.Number != header.Number && row.filled() > 0 {
			totals[row.Number] = true
		}
	}
	t, err := Read(grid, Options{})
	if err != nil {
		return nil
	}
	for _, row := range t.Rows {
		delete(totals, row.Number)
	}
	return totals
}
