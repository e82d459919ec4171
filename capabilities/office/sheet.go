package office

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/sheet"
	"skillgate/internal/format/workbook"
)

// maxShownFormulas is how many formulas' values a result gives.
const maxShownFormulas = 30

type sheetArgs struct {
	Path       string          `json:"path" jsonschema:"ends in .xlsx"`
	CSV        string          `json:"csv,omitempty" jsonschema:"the values; an empty field clears its cell"`
	Sheet      string          `json:"sheet,omitempty" jsonschema:"added if it is new; omit for the first"`
	At         string          `json:"at,omitempty" jsonschema:"the cell of the first value; omit for A1"`
	Formulas   []sheet.Formula `json:"formulas,omitempty"`
	DeleteRows string          `json:"delete_rows,omitempty" jsonschema:"such as 5:7,12, by their present numbers; done first"`
	InsertRows string          `json:"insert_rows,omitempty" jsonschema:"such as 5:7: the numbers that new rows get; done before writing"`
	Format     []sheet.Format  `json:"format,omitempty"`
}

type sheetResult struct {
	written
	Sheet    string     `json:"sheet"`
	NewSheet bool       `json:"new_sheet,omitempty"`
	Range    string     `json:"range,omitempty"`
	Computed []computed `json:"computed,omitempty"`
	// WithoutValue names the first of the formulas that are left for a spreadsheet program.
	WithoutValue []string `json:"without_value,omitempty"`
	Note         string   `json:"note,omitempty"`
}

// computed is the value of a formula that was written.
type computed struct {
	Cell  string `json:"cell"`
	Value string `json:"value"`
}

func (t tools) writeSheet(ctx context.Context, caller agent.Caller, args sheetArgs) (sheetResult, error) {
	root := t.Sandbox.ForCaller(caller)
	var streams child.Streams
	endings := []string{".xlsx"}
	switch former, err := root.Open(args.Path); {
	case err == nil:
		defer former.Close()
		streams.Files, endings = []*os.File{former.OS()}, append(endings, ".xlsm")
		if ending := strings.ToLower(path.Ext(args.Path)); ending == ".xls" || ending == ".xlsb" || ending == ".ods" {
			return sheetResult{}, errors.New("only an .xlsx file can be changed: make one with office_convert, or ask the sender to save it as one")
		}
	case !errors.Is(err, sandbox.ErrNotFound):
		return sheetResult{}, err
	}
	if err := errors.Join(checkEnding("path", args.Path, endings...), checkLength("csv", args.CSV)); err != nil {
		return sheetResult{}, err
	}
	var book bytes.Buffer
	streams.Output = &book
	done, err := runJob(ctx, sheet.Job, caller, sheet.Request{
		Sheet: args.Sheet, At: args.At, CSV: args.CSV, Formulas: args.Formulas, DeleteRows: args.DeleteRows, InsertRows: args.InsertRows, Formats: args.Format,
	}, streams)
	if err != nil {
		return sheetResult{}, err
	}
	content := t.completed(ctx, caller, book.Bytes(), &done)
	if ctx.Err() != nil {
		return sheetResult{}, context.Cause(ctx)
	}
	file, err := saveBytes(root, args.Path, content)
	result := sheetResult{written: file, Sheet: done.Sheet, NewSheet: done.NewSheet, Range: done.Range, WithoutValue: done.Blank}
	for _, cell := range done.Formulas {
		if cell.Kind != formula.Unknown && len(result.Computed) < maxShownFormulas {
			result.Computed = append(result.Computed, computed{cell.Ref.String(), fmt.Sprintf("%.80s", cell.String())})
		}
	}
	if done.Uncomputed > 0 {
		done.Notes = append(done.Notes, fmt.Sprintf("%d formula(s) get their value only when a spreadsheet program opens the file; a preview shows them empty", done.Uncomputed))
	}
	result.Note = strings.Join(done.Notes, "; ")
	return result, err
}

// completed returns a workbook with the values that only LibreOffice knows, and notes them in done. Where it fails, they stay empty, as done says.
func (t tools) completed(ctx context.Context, caller agent.Caller, book []byte, done *sheet.Result) []byte {
	if done.Uncomputed == 0 {
		return book
	}
	complete, adopted, err := t.computeRest(ctx, caller, book)
	if err != nil {
		return book
	}
	for i, written := range done.Formulas {
		if at, found := slices.BinarySearchFunc(adopted.Cells[done.Sheet], written.Ref, func(c workbook.Cell, ref formula.Ref) int {
			return cmp.Or(c.Row-ref.Row, c.Column-ref.Column)
		}); found {
			done.Formulas[i] = adopted.Cells[done.Sheet][at]
		}
	}
	done.Uncomputed, done.Blank = adopted.Uncomputed, adopted.Blank
	return complete
}
