package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/capabilities"
)

const (
	maxAppendedRows = 4999 // with a blank sheet's titles, the most of one write
	maxChanges      = 500
	maxSavedBytes   = 50 << 20
	// maxCellShown keeps one long cell from filling a result.
	maxCellShown = 2000
)

// table is one sheet of a spreadsheet, or one table of a bitable.
type table interface {
	heading() heading
	// rows yields those that are not blank. With raw, numbers come without their format.
	rows(ctx context.Context, raw bool) iter.Seq2[row, error]
	// append and update return the rows that were written, also with an error.
	append(ctx context.Context, fields []string, rows [][]cell) (ids []string, err error)
	update(ctx context.Context, changes []change) (ids []string, err error)
}

// heading is what a result says about its table.
type heading struct {
	Sheet string `json:"sheet"`
	// Sheets names all that the file has, if there are several.
	Sheets []string `json:"sheets,omitempty"`
	Fields []field  `json:"fields"`
	// Filtered warns that the rows may not be all.
	Filtered string `json:"filtered,omitempty"`
}

type field struct {
	Name    string   `json:"name"`
	Column  string   `json:"column,omitempty"`
	Type    string   `json:"type,omitempty"`
	Options []string `json:"options,omitempty"`
}

// row has its values in the order of the fields. ID is a row's number or a record's id.
type row struct {
	ID     string   `json:"row"`
	Values []string `json:"values"`
}

type change struct {
	Row   cell   `json:"row" jsonschema:"as feishu_table_read gives it"`
	Field string `json:"field" jsonschema:"a field's name, or a sheet's column letter"`
	Value cell   `json:"value" jsonschema:"empty text clears the cell"`
}

func (w *workspaceTools) tableTools() []capabilities.Tool {
	read := define(w, "feishu_table_read", "Read a Feishu sheet or bitable in parts, or save all of it as a CSV file.", (*client).readTable).OnlyReads().SafeToRepeat()
	read.ChangesFiles = func(arguments json.RawMessage) bool {
		var args tableReadArgs
		return json.Unmarshal(arguments, &args) != nil || args.Save
	}
	add := define(w, "feishu_table_append", "Add rows at the end of a sheet or bitable.", (*client).appendRows)
	update := define(w, "feishu_table_update", "Change cells of a sheet or bitable.", (*client).updateCells)
	change := update.Schema.Properties["changes"].Items.Properties
	allow(change["row"], "string", "integer")
	allow(change["value"], "string", "number", "boolean", "null")
	allow(add.Schema.Properties["rows"].Items.Items, "string", "number", "boolean", "null")
	return []capabilities.Tool{read, add, update}
}

// allow describes a cell by its types, one by one, because some providers refuse a list of types or none.
func allow(schema *jsonschema.Schema, types ...string) {
	*schema = jsonschema.Schema{Description: schema.Description}
	for _, name := range types {
		schema.AnyOf = append(schema.AnyOf, &jsonschema.Schema{Type: name})
	}
}

// tableRef is how every table tool is told where to work.
type tableRef struct {
	URL   string `json:"url" jsonschema:"the link, as it was pasted"`
	Sheet string `json:"sheet,omitempty" jsonschema:"the name of a sheet or table; left out, the link's or the first"`
}

func (c *client) openTable(ctx context.Context, ref tableRef, cells string) (table, link, error) {
	l, err := c.resolve(ctx, ref.URL)
	var t table
	switch {
	case err != nil:
	case l.kind == kindSheet:
		t, err = c.openSheet(ctx, l, ref.Sheet, cells)
	case l.kind != kindBitable:
		err = l.wrongKind()
	case cells != "":
		err = errors.New("range is for sheets, and this is a bitable: use find or offset")
	default:
		t, err = c.openBitable(ctx, l, ref.Sheet)
	}
	return t, l, err
}

// indexOfName finds a name exactly, or else whatever its letter case and the spaces around it. It returns -1 for none.
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name)) })
}

// chooseSheet picks one by its name or id, or the first for an empty name.
func chooseSheet(names, ids []string, wanted string) (int, heading, error) {
	i := indexOfName(names, wanted)
	if i < 0 {
		i = slices.Index(ids, wanted)
	}
	if wanted == "" && len(names) > 0 {
		i = 0
	}
	if i < 0 {
		return 0, heading{}, fmt.Errorf("there is no sheet or table %.60q; there are %q", wanted, names)
	} else if len(names) == 1 {
		return i, heading{Sheet: names[i]}, nil
	}
	return i, heading{Sheet: names[i], Sheets: names}, nil
}

func (h heading) names() (names []string) {
	for _, f := range h.Fields {
		names = append(names, f.Name)
	}
	return names
}

type tableAppendArgs struct {
	tableRef
	Fields []string `json:"fields" jsonschema:"the names of the fields to fill"`
	Rows   [][]cell `json:"rows" jsonschema:"each row's values, in the order of fields"`
}

type tableWritten struct {
	URL     string `json:"url"`
	Sheet   string `json:"sheet"`
	Written int    `json:"rows_written"`
	// Rows are the first of them.
	Rows []string `json:"rows,omitempty"`
}

func (c *client) appendRows(ctx context.Context, args tableAppendArgs) (tableWritten, error) {
	if len(args.Rows) == 0 || len(args.Rows) > maxAppendedRows || len(args.Fields) == 0 {
		return tableWritten{}, fmt.Errorf("give fields, and from 1 to %d rows", maxAppendedRows)
	}
	for i, values := range args.Rows {
		if len(values) != len(args.Fields) {
			return tableWritten{}, fmt.Errorf("row %d has %d values for %d fields", i+1, len(values), len(args.Fields))
		}
	}
	return c.writeTable(ctx, args.tableRef, func(t table) ([]string, error) { return t.append(ctx, args.Fields, args.Rows) })
}

type tableUpdateArgs struct {
	tableRef
	Changes []change `json:"changes"`
}

func (c *client) updateCells(ctx context.Context, args tableUpdateArgs) (tableWritten, error) {
	if len(args.Changes) == 0 || len(args.Changes) > maxChanges {
		return tableWritten{}, fmt.Errorf("give from 1 to %d changes", maxChanges)
	}
	return c.writeTable(ctx, args.tableRef, func(t table) ([]string, error) { return t.update(ctx, args.Changes) })
}

func (c *client) writeTable(ctx context.Context, ref tableRef, write func(table) ([]string, error)) (tableWritten, error) {
	const mostShown = 50
	t, l, err := c.openTable(ctx, ref, "")
	if err != nil {
		return tableWritten{}, err
	}
	ids, err := write(t)
	result := tableWritten{URL: l.address, Sheet: t.heading().Sheet, Written: len(ids), Rows: ids[:min(len(ids), mostShown)]}
	if err != nil && len(ids) > 0 {
		return tableWritten{}, &capabilities.Failure{Message: err.Error(), Details: result}
	}
	return result, err
}

// positions finds each of the names with locate, and refuses two that mean the same field.
func positions(names []string, locate func(name string) (int, error)) (found []int, err error) {
	for _, name := range names {
		i, err := locate(name)
		if err != nil {
			return nil, err
		} else if slices.Contains(found, i) {
			return nil, fmt.Errorf("the field %.60q is named twice", name)
		}
		found = append(found, i)
	}
	return found, nil
}
