package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/text/lazyregexp"
)

// rowCount matches what a database's client prints under a result: "(3 rows)" in any language, "3 rows in set" or "3 rows selected".
var rowCount = lazyregexp.New(`^(?:\((\d+) ?\pL[\pL ]*\)|(\d+) rows? (?:in set|selected|affected)\b.*)$`)

// statedRows returns the number in such a line.
func statedRows(line string) (int, bool) {
	parts := rowCount().FindStringSubmatch(line)
	if parts == nil {
		return 0, false
	}
	count, err := strconv.Atoi(parts[1] + parts[2])
	return count, err == nil
}

// isRule reports whether text is a line that is drawn across a table.
func isRule(text string) bool {
	const boxFirst, boxLast = '─', '╿'
	return (strings.Contains(text, "--") || strings.Contains(text, "==") || strings.ContainsAny(text, "─═━")) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !strings.ContainsRune("-=+|: \t", r) && (r < boxFirst || r > boxLast) })
}

// openQuote matches CSV that ends within a quoted value.
var openQuote = lazyregexp.New(`(?:^|[,;\t\n])"(?:[^"]|"")*$`)

// framedHeader returns the line near the top that has bars, and under it a rule of the table. It is "" if there is none.
// A table within a quoted value of CSV, such as a ticket's text, does not count.
func framedHeader(text string) string {
	lines := strings.SplitN(text, "\n", maxNoteRows+2)
	for i := 1; i < min(len(lines), maxNoteRows); i++ {
		header, rule := strings.TrimSpace(lines[i-1]), strings.TrimSpace(lines[i])
		if bars(header) == 0 || isRule(header) || !isRule(rule) || strings.Trim(rule, "-=─═━") == "" && !headsPlainRule(lines, i) {
			continue
		}
		if above := strings.Join(lines[:i], "\n"); strings.Count(above, `"`)%2 == 0 || !openQuote().MatchString(above) {
			return header
		}
	}
	return ""
}

// headsPlainRule reports whether the line above a rule that shows no columns is a header: bars go on
// under the rule, and it is neither a title over the real header, nor a row of CSV like the one before it.
func headsPlainRule(lines []string, rule int) bool {
	header, below := lines[rule-1], lines[rule+1:]
	if len(below) == 0 || bars(below[0]) == 0 {
		return false
	}
	isTitle := bars(below[0]) != bars(header) && len(below) > 1 && isRule(strings.TrimSpace(below[1]))
	isCSV := rule > 1 && slices.ContainsFunc([]string{",", ";", "\t"}, func(separator string) bool {
		return strings.Contains(header, separator) && strings.Count(header, separator) == strings.Count(lines[rule-2], separator)
	})
	return !isTitle && !isCSV
}

func bars(line string) int { return strings.Count(line, "|") + strings.Count(line, "│") }

// withoutFrame takes the rules and the outer bars from a table as Markdown has it, or as psql and mysql print it.
// It returns "" for any other text.
func withoutFrame(text string) (string, error) {
	header := framedHeader(text)
	if header == "" {
		return "", nil
	}
	bar := "|"
	if strings.Contains(header, "│") {
		bar = "│"
	}
	// Without outer bars, one at a row's edge stands beside an empty cell. Markdown may have them in some rows only.
	isFramed, inner := strings.HasPrefix(header, bar), strings.Count(strings.Trim(header, bar), bar)
	var bare strings.Builder
	rows := -1
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		// Under the header's rule, dashes between bars stand for no value.
		if isRule(line) && (rows < 1 || !strings.Contains(line, bar)) {
			continue
		}
		if stated, ok := statedRows(line); ok && stated < rows {
			return "", fmt.Errorf("it says %q but has %d lines, so a value may run over several: have it saved as CSV", line, rows)
		} else if ok || line == "" {
			rows = -1
		} else if strings.Contains(line, bar) {
			rows++
		}
		if isFramed || strings.Count(line, bar) > inner {
			line = strings.TrimSuffix(strings.TrimPrefix(line, bar), bar)
		}
		bare.WriteString(strings.ReplaceAll(line, bar, "|") + "\n")
	}
	return bare.String(), nil
}

// dropPrinted leaves out a rule under the header, and a count of the rows with the few lines under it.
func (t *Table) dropPrinted() {
	if len(t.Rows) > 0 && slices.ContainsFunc(t.Rows[0].Values, func(v formula.Value) bool { return len(v.Text) > len("--") && isRule(v.Text) }) &&
		!slices.ContainsFunc(t.Rows[0].Values, func(v formula.Value) bool { return strings.Trim(v.String(), "-") != "" && !isRule(v.Text) }) {
		t.note("row %d is a line under the header, and is left out", t.Rows[0].Number)
		t.Rows = t.Rows[1:]
	}
	for i := len(t.Rows) - 1; i >= max(len(t.Rows)-maxNoteRows, 0); i-- {
		text := t.Rows[i].at(0).Text
		if stated, ok := statedRows(text); ok && (stated == i || strings.Contains(text, " row")) && t.Rows[i].filled() <= 2 && t.Rows[i].allWords() {
			t.note("the count of rows in row %d is left out, with any lines under it", t.Rows[i].Number)
			t.Rows = t.Rows[:i]
			return
		} else if t.Rows[i].filled() > 1 {
			return
		}
	}
}
