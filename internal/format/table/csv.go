package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"skillgate/internal/format/formula"
)

// sampleBytes is how much of a text is looked at to choose its separator.
const sampleBytes = 64 << 10

// Row is one row of values. An empty cell is the zero Value.
type Row struct {
	// Number counts from 1, blank rows included.
	Number int
	Values []formula.Value
	// Facts are those of the values. They may be fewer, or none.
	Facts []Fact
	// Hidden says that a sheet does not show the row.
	Hidden bool
	// Level is how deep a sheet's outline has grouped it.
	Level int
	// Indent is how far its first text is set in.
	Indent int
}

// Fact is what a file says about a value.
type Fact struct {
	// Unit is a currency, a measure or "%".
	Unit string
	// Computed says that a formula gives the value, and Summary whether that sums up others in its column.
	Computed bool
	Summary  formula.Summary
	// Struck and Bold are of the cell's font.
	Struck, Bold bool
}

// SetFact records a fact about the value at an index.
func (r *Row) SetFact(column int, fact Fact) {
	if r.Facts == nil && fact != (Fact{}) {
		r.Facts = make([]Fact, len(r.Values))
	}
	if column < len(r.Facts) {
		r.Facts[column] = fact
	}
}

func (r Row) fact(column int) Fact {
	if column < len(r.Facts) {
		return r.Facts[column]
	}
	return Fact{}
}

// Grid is rows as they were saved, before a header is looked for.
type Grid struct {
	Rows []Row
	// Separator is 0 for a sheet.
	Separator rune

	// These are set by Split. headed says that the first row is known to be the header.
	title  string
	headed bool
	notes  []string
}

// ParseCSV splits text at commas, semicolons, tabs or bars, whichever divides its
// lines most evenly. All its values are Text, or Empty.
func ParseCSV(text string) (Grid, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	// A table that was copied from a chat may still be in its code fence.
	if fenced, ok := strings.CutSuffix(strings.TrimSpace(text), "\n```"); ok && strings.HasPrefix(fenced, "```") {
		_, text, _ = strings.Cut(fenced+"\n", "\n")
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	// Excel reads such a first line as the separator's name.
	if first, rest, _ := strings.Cut(text, "\n"); len(strings.TrimSuffix(first, "\r")) == len("sep=;") && strings.EqualFold(first[:4], "sep=") {
		return split(rest, rune(first[4]))
	}
	if bare, err := withoutFrame(text); err != nil {
		return Grid{}, err
	} else if bare != "" {
		return split(bare, '|')
	}
	best, bestScore := ',', 0
	for _, separator := range "\t;,|" {
		sample, _ := split(text[:min(len(text), sampleBytes)], separator) // the rows before a fault still count
		if score := evenness(sample); score > bestScore {
			best, bestScore = separator, score
		}
	}
	return split(text, best)
}

// evenness counts the lines of the rows that have the most common width above one. By rows, the
// lines of one quoted value could outvote the table. One line is too few to tell a semicolon or a bar from punctuation.
func evenness(g Grid) (score int) {
	widths := map[int]int{}
	for _, row := range g.Rows {
		for _, value := range row.Values {
			widths[len(row.Values)] += strings.Count(value.Text, "\n")
		}
		if widths[len(row.Values)]++; len(row.Values) > 1 {
			score = max(score, widths[len(row.Values)])
		}
	}
	if strings.ContainsRune(";|", g.Separator) && score < max(2, len(g.Rows)/2) {
		return 0
	}
	return score
}

func split(text string, separator rune) (Grid, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.LazyQuotes, reader.TrimLeadingSpace = true, separator != '\t'
	grid, number := Grid{Separator: separator}, 0
	for {
		start := int(reader.InputOffset())
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return grid, nil
		} else if err != nil {
			return grid, fmt.Errorf("it is not CSV: %w", err)
		}
		raw := text[start:reader.InputOffset()]
		record := strings.TrimLeft(raw, "\r\n")
		number += 1 + strings.Count(raw[:len(raw)-len(record)], "\n")
		// Lazy quotes let 5" pass, but would also let one open quote swallow the rows after it.
		if strings.Contains(strings.TrimRight(record, "\r\n"), "\n") && !wellQuoted(record, separator) {
			return grid, fmt.Errorf("a quotation mark in row %d is not closed", number)
		}
		row := Row{Number: number, Indent: Indent(strings.TrimPrefix(record, `"`)), Values: make([]formula.Value, len(fields))}
		for i, field := range fields {
			row.Values[i] = TextValue(field)
		}
		grid.Rows = append(grid.Rows, row)
	}
}

func wellQuoted(record string, separator rune) bool {
	strict := csv.NewReader(strings.NewReader(record))
	strict.Comma, strict.TrimLeadingSpace = separator, separator != '\t'
	_, err := strict.Read()
	return !errors.Is(err, csv.ErrQuote)
}

// Indent counts the spaces before a text.
func Indent(text string) int {
	return utf8.RuneCountInString(text[:len(text)-len(strings.TrimLeft(text, " \u00a0\u3000"))])
}

// TextValue is text without the spaces around it. Blank text is Empty.
func TextValue(text string) formula.Value {
	if text = strings.TrimSpace(text); text == "" {
		return formula.Value{}
	}
	return formula.Value{Kind: formula.Text, Text: text}
}
