package office

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/sheet"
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
	case !errors.Is(err, sandbox.ErrNotFound):
		return sheetResult{}, err
	}
	if err := errors.Join(checkEnding("path", args.Path, endings...), checkLength("csv", args.CSV)); err != nil {
		return sheetResult{}, err
	}
	var done sheet.Result
	file, err := save(root, args.Path, func(out io.Writer) (err error) {
		streams.Output = out
		done, err = runJob(ctx, sheet.Job, caller, sheet.Request{
			Sheet: args.Sheet, At: args.At, CSV: args.CSV, Formulas: args.Formulas, DeleteRows: args.DeleteRows, InsertRows: args.InsertRows, Formats: args.Format,
		}, streams)
		return err
	})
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
