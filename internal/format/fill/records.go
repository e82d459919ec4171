package fill

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"skillgate/internal/format/charset"
	"skillgate/internal/format/document"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/table"
	"skillgate/internal/format/workbook"
)

const (
	maxRecords = 1000
	// maxTitleRows is how many rows may stand above a header.
	maxTitleRows = 20
)

// readRecords returns one for each row under the header that has most of the names.
func readRecords(file *os.File, encoding string, wanted names, common record) (records []record, notes []string, err error) {
	sheets, err := readSheets(file, encoding)
	if err != nil {
		return nil, nil, err
	}
	header, rows, columns := findHeader(sheets, wanted)
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, given := common.values[table.Fold(name)]
		return given || len(columns[table.Fold(name)]) > 0
	})
	switch {
	case len(missing) > 0:
		return nil, nil, fmt.Errorf("it has no column for %s: give those in values, or rename columns with office_query's save_as", missing)
	case len(columns) == 0:
		return nil, nil, fmt.Errorf("it has a column for none of %s", wanted)
	}
	hidden, totals := 0, table.TotalsAmong(header, rows)
	if len(totals) > 0 {
		notes = append(notes, fmt.Sprintf("the rows %v got no file, since they are totals or remarks under them", slices.Sorted(maps.Keys(totals))))
	}
	for _, row := range rows {
		if totals[row.Number] {
			continue
		}
		r, filled, err := readRecord(row, columns, common)
		if err != nil {
			return nil, nil, err
		} else if !filled {
			continue
		}
		if records = append(records, r); row.Hidden {
			hidden++
		}
	}
	if hidden > 0 {
		notes = append(notes, fmt.Sprintf("%d of the rows are hidden or filtered out in the table, and got a file too", hidden))
	}
	if len(records) == 0 || len(records) > maxRecords {
		return nil, nil, fmt.Errorf("it has %d rows under its header, and may have 1 to %d", len(records), maxRecords)
	}
	return records, notes, nil
}

func readRecord(row table.Row, columns map[string][]int, common record) (r record, filled bool, err error) {
	r = record{values: maps.Clone(common.values), row: row.Number}
	for name, places := range columns {
		if len(places) > 1 {
			return r, false, fmt.Errorf("two columns are called %s", name)
		} else if places[0] >= len(row.Values) {
			continue
		}
		switch value := row.Values[places[0]]; {
		case value.Kind == formula.Unknown || value.Kind == formula.Error:
			return r, false, fmt.Errorf("the formula for %s in row %d has no value, or an error", name, row.Number)
		case strings.TrimSpace(value.Text) != "":
			r.values[name], filled = strings.TrimSpace(value.Text), true
		}
	}
	return r, filled, nil
}

// findHeader returns it with the rows under it, and the columns of each wanted name that it has.
func findHeader(sheets [][]table.Row, wanted names) (header table.Row, below []table.Row, best map[string][]int) {
	isWanted := map[string]bool{}
	for _, name := range wanted {
		isWanted[table.Fold(name)] = true
	}
	for _, rows := range sheets {
		for i, row := range rows[:min(len(rows), maxTitleRows+1)] {
			columns := map[string][]int{}
			for column, value := range row.Values {
				if name := table.Fold(strings.Trim(value.Text, "{} ")); isWanted[name] {
					columns[name] = append(columns[name], column)
				}
			}
			if len(columns) > len(best) {
				header, below, best = row, rows[i+1:], columns
			}
		}
	}
	return header, below, best
}

// readSheets returns the rows of a CSV file as they are written, or those of a workbook's visible sheets as they are shown.
func readSheets(file *os.File, encoding string) (sheets [][]table.Row, err error) {
	content, err := ooxml.Whole(file)
	if err != nil {
		return nil, err
	}
	if !document.IsOffice(content) {
		rows, err := readCSV(content, encoding)
		return [][]table.Row{rows}, err
	}
	office, err := document.OpenWorkbook(content)
	if err != nil {
		return nil, err
	}
	book, err := workbook.Open(office)
	if err != nil {
		return nil, err
	}
	show, err := book.Shower()
	for _, sheet := range book.Sheets {
		if err != nil || sheet.Hidden {
			continue
		}
		var rows []table.Row
		err = book.Rows(sheet, func(cells []workbook.Cell) error {
			row := table.Row{Number: cells[0].Row, Hidden: cells[0].Hidden, Values: make([]formula.Value, cells[len(cells)-1].Column)}
			for _, cell := range cells {
				row.Values[cell.Column-1] = formula.Value{Kind: cell.Kind, Text: show(cell)}
			}
			rows = append(rows, row)
			return nil
		})
		sheets = append(sheets, rows)
	}
	return sheets, err
}

func readCSV(file io.Reader, encoding string) ([]table.Row, error) {
	decoded, err := charset.Decode(file, encoding)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(decoded)
	if err != nil || !utf8.Valid(text) || slices.Contains(text, 0) {
		return nil, errors.New("it is neither XLSX nor CSV in UTF-8: for other CSV, pass the encoding argument, such as gbk")
	}
	if err := charset.Check(string(text), encoding); err != nil {
		return nil, err
	}
	grid, err := table.ParseCSV(string(text))
	return grid.Rows, err
}
