package search

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/text/plaintext"
)

const maxColumnsRunes = 300

var (
	// lettersRow is how package document begins a sheet's table. Each row after it begins with its number.
	lettersRow = regexp.MustCompile(`^\| +\|( [A-Z]{1,3} \|)+$`)
	amount     = regexp.MustCompile(`^\PL*\d\PL*$`)
)

// SplitRows is Split for a file of separated values, whose later passages get its header.
func SplitRows(text string) []Passage {
	passages, table := Split(text), header{separated: true}
	for i := range passages {
		passages[i].Columns = table.columns()
		table.read(passages[i].Text)
	}
	return passages
}

// header follows a table's rows, and keeps those that name its columns. A Markdown table has them in its first row.
// In a sheet or a file of separated values they may stand under a title, take two rows, or come anew for another table.
type header struct {
	separated, sheet bool
	// top are the table's first rows. later is the latest row of words alone that followed a row with amounts, past a gap or a title.
	top   []string
	later string
	// rows counts those with several values, and width the values of the first.
	rows, width int
	// number is the sheet's own for the latest row.
	number                   int
	afterBreak, afterAmounts bool
}

func (h *header) columns() string {
	rows := slices.Clone(h.top)
	if h.later != "" {
		rows = append(rows, h.later)
	}
	return strings.Join(rows, "\n")
}

func (h *header) read(text string) {
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case h.separated:
			h.add(line, valuesOf(line, separatorOf(line)))
		case !strings.HasPrefix(line, "|"):
		case h.sheet:
			if values := valuesOf(line, "|"); len(values) > 0 {
				if number, err := strconv.Atoi(values[0]); err == nil {
					h.afterBreak, h.number = h.afterBreak || number != h.number+1, number
					h.add(line, values[1:])
				}
			}
		case h.top != nil:
			return
		case lettersRow.MatchString(line):
			h.sheet = true
		default:
			h.top = []string{plaintext.Clip(line, maxColumnsRunes)}
		}
	}
}

func (h *header) add(row string, values []string) {
	if len(values) < 2 {
		h.afterBreak = true
		return
	}
	hasAmounts := slices.ContainsFunc(values, amount.MatchString)
	switch h.rows++; {
	case h.rows == 1 || h.rows == 2 && len(values) > h.width:
		h.top, h.width = append(h.top, plaintext.Clip(row, maxColumnsRunes)), len(values)
	case h.afterBreak && h.afterAmounts && !hasAmounts:
		h.later = plaintext.Clip(row, maxColumnsRunes)
	}
	h.afterBreak, h.afterAmounts = false, hasAmounts
}

func separatorOf(row string) string {
	if at := strings.IndexAny(row, ";\t"); at >= 0 {
		return row[at : at+1]
	}
	return ","
}

// valuesOf returns the cells that are not empty.
func valuesOf(row, separator string) (values []string) {
	for cell := range strings.SplitSeq(row, separator) {
		if cell = strings.Trim(cell, ` "`); cell != "" {
			values = append(values, cell)
		}
	}
	return values
}
