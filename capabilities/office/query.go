package office

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/query"
	"skillgate/internal/format/table"
)

const (
	maxPaths = 50
	// queryEnvelopeBytes covers a result's keys, and its note about rows that do not fit.
	queryEnvelopeBytes = 256
)

type queryArgs struct {
	Paths         []string        `json:"paths" jsonschema:"CSV, XLSX, XLS and ODS files"`
	SQL           string          `json:"sql,omitempty" jsonschema:"one SQLite SELECT; omit to see the tables and their columns"`
	SaveAs        string          `json:"save_as,omitempty" jsonschema:"an .xlsx file to create or replace with all the rows"`
	Encoding      string          `json:"encoding,omitempty" jsonschema:"of CSV that is not UTF-8, such as gbk"`
	Decimal       table.Mark      `json:"decimal,omitempty" jsonschema:"only if a result asks for it"`
	DateOrder     table.DateOrder `json:"date_order,omitempty" jsonschema:"only if a result asks for it"`
	DoubtfulRows  table.Ruling    `json:"doubtful_rows,omitempty" jsonschema:"only if a result asks for it"`
	AcceptColumns []string        `json:"accept_columns,omitempty" jsonschema:"only if a result asks for it"`
	KeepTotals    bool            `json:"keep_totals,omitempty" jsonschema:"keep the rows that total others"`
}

type queryResult struct {
	Source    string              `json:"source"`
	Tables    []query.Description `json:"tables,omitempty"`
	Columns   []string            `json:"columns,omitempty"`
	Rows      []query.Row         `json:"rows,omitzero"`
	Truncated bool                `json:"truncated,omitempty"`
	written
	SavedRows *int     `json:"saved_rows,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

func (t tools) queryTool() capabilities.Tool {
	tool := capabilities.Define("office_query", "Describe the tables in CSV files and workbooks, or run read-only SQL over them.", t.query).Changing(t.Sandbox, capabilities.OutsideText, "save_as").Quoting(agent.QuotesNamedFiles).SafeToRepeat()
	tool.Schema.Properties["decimal"].Enum = []any{string(table.Point), string(table.Comma)}
	tool.Schema.Properties["date_order"].Enum = []any{string(table.DayFirst), string(table.MonthFirst)}
	tool.Schema.Properties["doubtful_rows"].Enum = []any{string(table.Drop), string(table.Keep)}
	tool.ChangesFiles = func(arguments json.RawMessage) bool {
		var args queryArgs
		return json.Unmarshal(arguments, &args) != nil || args.SaveAs != ""
	}
	return tool
}

func (a queryArgs) check() error {
	switch {
	case len(a.Paths) == 0 || len(a.Paths) > maxPaths:
		return fmt.Errorf("paths takes 1 to %d files", maxPaths)
	case a.SaveAs != "" && a.SQL == "":
		return errors.New("save_as needs sql, whose rows it saves")
	case a.SaveAs != "":
		return errors.Join(checkEnding("save_as", a.SaveAs, ".xlsx"), checkLength("sql", a.SQL))
	}
	return checkLength("sql", a.SQL)
}

func (t tools) query(ctx context.Context, caller agent.Caller, args queryArgs) (queryResult, error) {
	args.SQL = strings.TrimSpace(args.SQL)
	if err := args.check(); err != nil {
		return queryResult{}, err
	}
	root := t.Sandbox.ForCaller(caller)
	request := query.Request{
		SQL: args.SQL, Encoding: args.Encoding, Save: args.SaveAs != "", MaxBytes: caller.ResultLimit(maxResultBytes) - queryEnvelopeBytes - len(args.SaveAs),
		Options: table.Options{Decimal: args.Decimal, Dates: args.DateOrder, KeepTotals: args.KeepTotals, Doubtful: args.DoubtfulRows, Accepted: args.AcceptColumns},
	}
	var streams child.Streams
	for _, name := range args.Paths {
		place, file, err := t.openTable(ctx, caller, name, args.SaveAs)
		if err != nil {
			return queryResult{}, fmt.Errorf("%w (%.200s)", err, path.Base(name))
		}
		defer file.Close()
		if !slices.Contains(request.Paths, place.Name) {
			request.Paths, streams.Files = append(request.Paths, place.Name), append(streams.Files, file.OS())
		}
	}
	var found query.Result
	ask := func(out io.Writer) (err error) {
		streams.Output = out
		found, err = runJob(ctx, query.Job, caller, request, streams)
		return err
	}
	if !request.Save {
		err := ask(nil)
		return newQueryResult(found), err
	}
	file, err := save(root, args.SaveAs, ask)
	result := newQueryResult(found)
	result.written, result.SavedRows = file, &found.SavedRows
	return result, err
}

// openSource refuses a file that the query's own result would replace.
func openSource(root *sandbox.Root, name, saveAs string) (sandbox.Place, *sandbox.File, error) {
	place, err := root.Resolve(name)
	if err != nil {
		return place, nil, err
	}
	if saved, _ := root.Resolve(saveAs); saveAs != "" && strings.EqualFold(saved.Target, place.Target) { // saving reports a bad path
		return place, nil, errors.New("save_as would replace this file, and lose all else in it: choose a new name")
	}
	file, err := root.Open(name)
	return place, file, err
}

func newQueryResult(found query.Result) queryResult {
	if found.Columns != nil && found.Rows == nil {
		found.Rows = []query.Row{}
	}
	return queryResult{Source: document.Source, Tables: found.Tables, Columns: found.Columns, Rows: found.Rows, Truncated: found.Truncated, Notes: found.Notes}
}
