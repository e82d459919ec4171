package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
)

// Request is a chart of a table whose first column has the labels, or the x values, and each other a series.
type Request struct {
	Kind       Kind
	Title, CSV string
	FontDirs   []string
}

// Result has the notes on how the table was read.
type Result struct{ Notes []string }

// Job writes the chart to its output.
var Job = child.Job[Request, Result]{Name: "chart", MemoryMB: 256, Timeout: 30 * time.Second,
	Do: func(r Request, parent child.Parent) (Result, error) {
		c, notes, err := fromCSV(r)
		if err == nil {
			err = Draw(parent.Output, c, r.FontDirs)
		}
		return Result{notes}, err
	}}

func fromCSV(r Request) (c Chart, notes []string, err error) {
	grid, err := table.ParseCSV(r.CSV)
	var t *table.Table
	if err == nil {
		t, err = table.Read(grid, table.Options{Labelled: r.Kind != Scatter})
	}
	if err != nil {
		return c, nil, fmt.Errorf("csv cannot be read: %w", err)
	}
	first := 0
	if r.Kind == Scatter && t.Columns[0].Type != table.Numbers && len(t.Columns) > 2 {
		first = 1 // the column before it names the points
	}
	if len(t.Columns) < 2 || len(t.Rows) == 0 {
		return c, nil, errors.New("csv needs a header, and rows that each have a label and numbers")
	}
	c = Chart{Kind: r.Kind, Title: r.Title, Axis: t.Columns[first].Name, Unit: t.Columns[first+1].Unit}
	for _, row := range t.Rows {
		label := ""
		if r.Kind != Scatter || first > 0 {
			label = row.Values[0].String()
		}
		c.Labels = append(c.Labels, label)
	}
	for i := first + 1; i < len(t.Columns); i++ {
		values, err := numbers(t, i)
		if err != nil {
			return c, nil, err
		}
		c.Series = append(c.Series, Series{Name: t.Columns[i].Name, Values: values})
		if t.Columns[i].Unit != c.Unit {
			c.Unit = ""
		}
	}
	switch r.Kind {
	case Scatter:
		if c.X, err = numbers(t, first); slices.ContainsFunc(c.X, math.IsNaN) {
			err = errors.New("each row of a scatter chart needs an x value")
		}
	case Line:
		c.X = unevenPlaces(c.Labels)
	}
	if t.Ambiguity != "" {
		t.Notes = append(t.Notes, "drawn, but "+t.Ambiguity)
	}
	return c, t.Notes, err
}

// numbers returns a column's values, with NaN for each empty one.
func numbers(t *table.Table, column int) ([]float64, error) {
	name, values := t.Columns[column].Name, make([]float64, len(t.Rows))
	if mixed := t.Columns[column].Mixed; mixed != nil {
		return nil, fmt.Errorf("the column %q has different units (%s): each series needs one", name, strings.Join(mixed.Units, ", "))
	}
	for i, row := range t.Rows {
		switch value := row.Values[column]; value.Kind {
		case formula.Number:
			values[i] = value.Number
		case formula.Empty:
			values[i] = math.NaN()
		default:
			return nil, fmt.Errorf("%.40q in row %d of the column %q is not a plain number such as 1234.5: each series needs a column of numbers",
				value.Text, row.Number, name)
		}
	}
	return values, nil
}

// unevenPlaces returns the labels as numbers, if they are rising ones that even spacing would distort.
func unevenPlaces(labels []string) (places []float64) {
	even := true
	for i, label := range labels {
		n, ok := table.ParseNumber(label, table.Point)
		// 202412 and 202501 are neighbours, and so are 2024.12 and 2025.01.
		isPeriod := n.Value >= 190001 && n.Value < 21000000 || n.Value > 1900 && n.Value < 2100 && n.Value != math.Trunc(n.Value)
		if !ok || isPeriod || i > 0 && n.Value <= places[i-1] {
			return nil
		}
		places = append(places, n.Value)
		even = even && (i < 2 || math.Abs(places[i]-places[i-1]-places[1]+places[0]) < 1e-9)
	}
	if even {
		return nil
	}
	return places
}
