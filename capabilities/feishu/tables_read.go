package feishu

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"iter"
	"slices"
	"strings"

	"skillgate/internal/confine/toolfile"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

type tableReadArgs struct {
	tableRef
	Range  string `json:"range,omitempty" jsonschema:"in a sheet, such as A2:D50"`
	Find   string `json:"find,omitempty" jsonschema:"only rows that hold this text"`
	Offset int    `json:"offset,omitempty" jsonschema:"the next_offset of the previous part"`
	Save   bool   `json:"save,omitempty" jsonschema:"save all rows as a CSV file instead"`
}

type tablePart struct {
	URL string `json:"url"`
	heading
	NextOffset int    `json:"next_offset,omitempty"`
	Note       string `json:"note,omitempty"`
	Source     string `json:"source"`
	Rows       []row  `json:"rows,omitzero"`
	// Path and SavedRows describe a saved file.
	Path      string `json:"path,omitempty"`
	SavedRows int    `json:"saved_rows,omitempty"`
}

func (c *client) readTable(ctx context.Context, args tableReadArgs) (tablePart, error) {
	t, l, err := c.openTable(ctx, args.tableRef, args.Range)
	if err != nil {
		return tablePart{}, err
	}
	rows := holding(t.rows(ctx, args.Save), args.Find)
	result := tablePart{URL: l.address, heading: t.heading(), Source: outsiders}
	if args.Save {
		return c.saveTable(ctx, t, rows, result)
	}
	result, err = listPart(mapped(rows, row.shortened), args.Offset, c.resultBytes(), func(part []row, next int) tablePart {
		result.heading, result.Rows, result.NextOffset = t.heading(), part, next
		return result
	})
	if l.kind == kindBitable && len(result.Rows) == 0 && args.Offset == 0 && args.Find == "" {
		result.Note = "with advanced permissions on, Feishu shows no records to someone who lacks them; the bitable's owner can grant them"
	}
	return result, err
}

// holding keeps the rows in which some cell holds the text, in any letter case.
func holding(rows iter.Seq2[row, error], text string) iter.Seq2[row, error] {
	text = strings.ToLower(strings.TrimSpace(text))
	holds := func(value string) bool { return strings.Contains(strings.ToLower(value), text) }
	return func(yield func(row, error) bool) {
		for r, err := range rows {
			if (err != nil || text == "" || slices.ContainsFunc(r.Values, holds)) && !yield(r, err) {
				return
			}
		}
	}
}

func (r row) shortened() row {
	for i, value := range r.Values {
		if start := plaintext.Cut(value, maxCellShown); start != value {
			r.Values[i] = start + "… [cut: save the table to read it whole]"
		}
	}
	return r
}

func (c *client) saveTable(ctx context.Context, t table, rows iter.Seq2[row, error], result tablePart) (tablePart, error) {
	var all [][]string
	size := 0
	for r, err := range rows {
		if err != nil {
			return tablePart{}, err
		}
		if all, size = append(all, r.Values), size+plainjson.Size(r.Values); size > maxSavedBytes {
			return tablePart{}, errors.New("the table is larger than 50 MB, and was not saved: narrow it with range or find")
		}
	}
	result.heading = t.heading() // a sheet's is complete only now
	for i, values := range all {
		all[i] = append(values, make([]string, len(result.Fields)-len(values))...)
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(slices.Insert(all, 0, result.names())); err != nil {
		return tablePart{}, err
	}
	file, err := new(toolfile.Set).Save(ctx, c.workspace.options.Sandbox, c.caller, result.Sheet+".csv", text.Bytes())
	result.Path, result.SavedRows = file.Path, len(all)
	return result, err
}
