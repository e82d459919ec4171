package query

import (
	"cmp"
	"errors"
	"fmt"

	"skillgate/internal/format/table"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

const (
	sampleRows = 3
	// maxSampleRunes is how much of a text a sample shows.
	maxSampleRunes = 80
)

// Description says what a table holds.
type Description struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Sheet string `json:"sheet,omitempty"`
	// Range is given where a sheet or a file holds several tables.
	Range   string   `json:"range,omitempty"`
	Title   string   `json:"title,omitempty"`
	Rows    int      `json:"rows"`
	Columns []Column `json:"columns,omitempty"`
	Sample  []Row    `json:"sample,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Column describes one column.
type Column struct {
	Name string     `json:"name"`
	Type table.Type `json:"type"`
	Unit string     `json:"unit,omitempty"`
	Note string     `json:"note,omitempty"`
}

// describe shortens the description from its end until it fits: first by samples, and then by columns.
func describe(sources []source, maxBytes int) (result Result, err error) {
	for _, s := range sources {
		descriptions, err := describeSource(s)
		if err != nil {
			return result, fmt.Errorf("%s: %w", s, err)
		}
		result.Tables = append(result.Tables, descriptions...)
	}
	excess := plainjson.Size(result.Tables) - maxBytes
	for _, shorten := range []func(*Description){
		func(d *Description) { d.Sample = nil },
		func(d *Description) { d.Columns, d.Notes, result.Truncated = nil, nil, true },
	} {
		for i := len(result.Tables) - 1; i >= 0 && excess > 0; i-- {
			before := plainjson.Size(result.Tables[i])
			shorten(&result.Tables[i])
			excess -= before - plainjson.Size(result.Tables[i])
		}
	}
	if result.Truncated {
		result.Notes = []string{"there is no room for all columns: SELECT * with LIMIT 1 shows a table's"}
	}
	return result, nil
}

func describeSource(s source) (descriptions []Description, err error) {
	parts, err := s.read()
	if errors.Is(err, table.ErrEmpty) {
		return []Description{{Name: s.name, Path: s.path, Sheet: s.sheet, Notes: []string{err.Error()}}}, nil
	}
	for _, p := range parts {
		d := Description{Name: p.name, Path: s.path, Sheet: s.sheet, Title: p.Title}
		if len(parts) > 1 {
			d.Range = p.area.String()
		}
		if p.refusal != nil {
			d.Notes = []string{p.refusal.Error()}
		} else {
			d.addContent(p.Table)
		}
		descriptions = append(descriptions, d)
	}
	return descriptions, err
}

func (d *Description) addContent(t *table.Table) {
	if d.Rows, d.Notes = len(t.Rows), t.Notes; t.Ambiguity != "" {
		d.Notes = append(d.Notes, t.Ambiguity+askAboutRows)
	}
	for _, column := range t.Columns {
		described := Column{Name: column.Name, Type: column.Type, Unit: column.Unit, Note: cmp.Or(column.Ambiguity, column.Shortened, column.Note)}
		if column.Mixed != nil {
			described.Note = cmp.Or(described.Note, column.Mixed.String())
		}
		d.Columns = append(d.Columns, described)
	}
	for _, row := range t.Rows[:min(len(t.Rows), sampleRows)] {
		sample := make([]any, len(row.Values))
		for i, value := range row.Values {
			value.Text = plaintext.Cut(value.Text, maxSampleRunes)
			sample[i] = sqlValue(value, t.Columns[i].Type)
		}
		d.Sample = append(d.Sample, newRow(sample))
	}
}
