// Package sheet writes CSV text, formulas and formats into a workbook and changes its rows, in a child process.
// Its errors are fit for a model.
package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/table"
	"skillgate/internal/format/workbook"
)

// Request is what is to be written.
type Request struct {
	Sheet string
	// At is the cell of CSV's first value. Empty is A1.
	At       string
	CSV      string
	Formulas []Formula
	// DeleteRows and InsertRows are lists such as "5,8:9".
	DeleteRows, InsertRows string
	Formats                []Format
}

// Formula is one for a cell.
type Formula struct {
	Cell    string `json:"cell" jsonschema:"such as D2"`
	Formula string `json:"formula" jsonschema:"such as =SUM(B2:C2), in English and with commas"`
}

// Result says what was written.
type Result struct {
	workbook.Outcome
	// Range is that of the CSV's values, such as A1:C9.
	Range string
}

// Job writes to its output a changed copy of its one file or, without a file, a new workbook.
var Job = child.Job[Request, Result]{Name: "sheet", MemoryMB: 1024, Timeout: time.Minute, Do: write}

func write(r Request, parent child.Parent) (result Result, err error) {
	if strings.TrimSpace(r.InsertRows) != "" && r.CSV != "" && strings.TrimSpace(r.At) == "" {
		return result, errors.New("csv needs at here: the first cell of the new rows")
	}
	entries, area, err := valueEntries(r.CSV, cmp.Or(strings.TrimSpace(r.At), "A1"))
	if err != nil {
		return result, err
	}
	for _, f := range r.Formulas {
		entry, err := f.entry()
		if err != nil {
			return result, err
		}
		entries = append(entries, entry)
	}
	edit := workbook.Edit{Sheet: r.Sheet, Entries: entries}
	if edit.Delete, err = rowList("delete_rows", r.DeleteRows); err != nil {
		return result, err
	}
	if edit.Insert, err = rowList("insert_rows", r.InsertRows); err != nil {
		return result, err
	}
	if edit.Formats, err = formattings(r.Formats); err != nil {
		return result, err
	}
	if len(entries)+len(edit.Delete)+len(edit.Insert)+len(edit.Formats) == 0 {
		return result, errors.New("there is nothing to write: give csv, formulas, format, insert_rows or delete_rows")
	}
	var former *ooxml.Package
	if len(parent.Files) > 0 {
		content, err := ooxml.Whole(parent.Files[0])
		if err == nil {
			former, err = document.OpenOffice(content)
		}
		if err != nil {
			return result, err
		}
	}
	outcome, err := workbook.Apply(parent.Output, former, edit)
	return Result{outcome, area}, err
}

// maxRowRuns bounds the items of a list of rows.
const maxRowRuns = 1000

func rowList(argument, list string) (spans []formula.Span, err error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		span, ok := formula.ParseSpan(item)
		if !ok {
			return nil, fmt.Errorf(`%s takes row numbers such as "5" or "5:7,12", not %.40q`, argument, item)
		}
		if spans = append(spans, span); len(spans) > maxRowRuns {
			return nil, fmt.Errorf("%s takes at most %d rows or runs of rows", argument, maxRowRuns)
		}
	}
	return spans, nil
}

func (f Formula) entry() (entry workbook.Entry, err error) {
	var ok bool
	if entry.Ref, ok = formula.ParseRef(strings.TrimSpace(f.Cell)); !ok {
		return entry, fmt.Errorf("%.40q is not one cell such as D2", f.Cell)
	}
	if entry.Formula, err = formula.Stored(f.Formula); err != nil {
		return entry, fmt.Errorf("the formula for %s is not valid: %w", entry.Ref, err)
	}
	return entry, nil
}

func valueEntries(csv, at string) (entries []workbook.Entry, area string, err error) {
	first, ok := formula.ParseRef(at)
	if !ok {
		return nil, "", fmt.Errorf("at must be one cell such as B2, not %.40q", at)
	}
	grid, err := table.ParseCSV(csv)
	if err != nil {
		return nil, "", fmt.Errorf("csv cannot be read: %w", err)
	}
	if len(grid.Rows) == 0 {
		return nil, "", nil
	}
	last := first
	for _, row := range grid.Rows {
		for i, value := range row.Values {
			entry := typedEntry(value.Text, grid.Separator)
			entry.Ref = formula.Ref{Row: first.Row + row.Number - 1, Column: first.Column + i}
			entries, last = append(entries, entry), formula.Ref{Row: entry.Row, Column: max(last.Column, entry.Column)}
		}
	}
	return entries, first.String() + ":" + last.String(), nil
}
