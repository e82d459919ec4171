package query

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/workbook"
	"skillgate/internal/text/plainjson"
)

const (
	maxSavedCells = 1_000_000
	// maxSavedNumber is the first with more digits than a spreadsheet keeps.
	maxSavedNumber = 1e15
	savedSheet     = "Result"
)

// Row is a JSON array of numbers, texts and nulls.
type Row = json.RawMessage

func newRow(values []any) Row {
	for i, value := range values {
		values[i] = plain(value)
	}
	row, _ := json.Marshal(values) // plain leaves nothing that JSON lacks
	return row
}

// plain turns a value of SQLite's into nil, an int64, a string or a finite float64, without the noise of binary fractions.
func plain(value any) any {
	switch value := value.(type) {
	case []byte:
		return hex.EncodeToString(value)
	case float64:
		if math.IsInf(value, 0) {
			return fmt.Sprint(value)
		}
		return formula.Rounded(value)
	}
	return value
}

// collect keeps the rows that fit. If they are to be saved, it writes all of them, and keeps a sample.
func (r *Result) collect(rows *sql.Rows, request Request, saved io.Writer) (err error) {
	if r.Columns, err = rows.Columns(); err != nil {
		return err
	}
	values, places := make([]any, len(r.Columns)), make([]any, len(r.Columns))
	var entries []workbook.Entry
	for i, name := range r.Columns {
		r.Columns[i] = strings.ReplaceAll(name, asReal+"/", "/")
		places[i], entries = &values[i], append(entries, entry(1, i+1, r.Columns[i]))
	}
	room := request.MaxBytes - plainjson.Size(r.Columns) - plainjson.Size(r.Notes)
	for (request.Save || !r.Truncated) && rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		if !r.Truncated {
			row := newRow(values)
			room -= len(row) + 1
			if r.Truncated = room < 0 || request.Save && len(r.Rows) == sampleRows; !r.Truncated {
				r.Rows = append(r.Rows, row)
			}
		}
		if request.Save {
			r.SavedRows++
			for i, value := range values {
				entries = append(entries, entry(r.SavedRows+1, i+1, plain(value)))
			}
		}
		if len(entries) > maxSavedCells {
			return fmt.Errorf("at most %d cells can be saved: select fewer rows or columns", maxSavedCells)
		}
	}
	switch {
	case rows.Err() != nil:
		return plainError(rows.Err())
	case request.Save:
		_, err = workbook.Change(saved, nil, savedSheet, entries)
	case r.Truncated:
		r.Notes = append(r.Notes, fmt.Sprintf("only the first %d rows fit: group them, go on with OFFSET, or pass save_as", len(r.Rows)))
	}
	return err
}

// entry makes a cell of a plain value. A text in the form that dates have in SQL becomes a date again.
func entry(row, column int, value any) (e workbook.Entry) {
	switch value := value.(type) {
	case int64:
		if e.Cell = workbook.NumberCell(float64(value)); math.Abs(e.Number) >= maxSavedNumber {
			e.Cell = workbook.TextCell(strconv.FormatInt(value, 10))
		}
	case float64:
		e.Cell = workbook.NumberCell(value)
	case string:
		e.Cell = workbook.TextCell(value)
		for _, layout := range []string{time.DateOnly, time.DateTime} {
			if len(value) != len(layout) {
				continue
			}
			if day, err := time.Parse(layout, value); err == nil && day.Year() > 1900 {
				e.Cell = workbook.DateCell(day)
			}
		}
	}
	e.Ref = formula.Ref{Row: row, Column: column}
	return e
}
