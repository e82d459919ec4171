package office

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/sheet"
)

type convertArgs struct {
	Path   string `json:"path"`
	SaveAs string `json:"save_as" jsonschema:"ends in .pdf, .docx, .xlsx or .pptx"`
}

type convertResult struct {
	written
	Note string `json:"note,omitempty"`
}

func (t tools) convert(ctx context.Context, caller agent.Caller, args convertArgs) (result convertResult, err error) {
	root := t.Sandbox.ForCaller(caller)
	file, err := root.Open(args.Path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	source, err := sheet.ForLibreOffice(ctx, child.PersonOf(caller), args.Path, file)
	if err != nil {
		return result, err
	}
	var converted []byte
	from, to := strings.ToLower(path.Ext(args.Path)), strings.ToLower(path.Ext(args.SaveAs))
	switch {
	case from == ".xlsx" && to == from:
		var adopted sheet.Adopted
		if converted, err = io.ReadAll(source); err == nil {
			converted, adopted, err = t.computeRest(ctx, caller, converted)
		}
		if adopted.Uncomputed > 0 {
			result.Note = fmt.Sprintf("%d formula(s) still have no value", adopted.Uncomputed)
		}
	case to == from:
		err = errors.New("the file has that format already")
	default:
		converted, err = t.LibreOffice.Convert(ctx, child.PersonOf(caller), args.Path, source, to)
	}
	if err != nil {
		return result, err
	}
	result.written, err = saveBytes(root, args.SaveAs, converted)
	return result, err
}

func saveBytes(root *sandbox.Root, name string, content []byte) (written, error) {
	return save(root, name, func(out io.Writer) error {
		_, err := out.Write(content)
		return err
	})
}

// computeRest has LibreOffice compute a workbook's formulas that have no value, and takes only those values from it.
func (t tools) computeRest(ctx context.Context, caller agent.Caller, book []byte) ([]byte, sheet.Adopted, error) {
	computed, err := t.LibreOffice.Convert(ctx, child.PersonOf(caller), "book.xlsx", bytes.NewReader(book), ".xlsx")
	if err != nil {
		return nil, sheet.Adopted{}, err
	}
	var completed bytes.Buffer
	adopted, err := runJob(ctx, sheet.AdoptJob, caller, sheet.Adoption{Book: book, Computed: computed}, child.Streams{Output: &completed})
	return completed.Bytes(), adopted, err
}

// openTable opens a file for a job that reads tables, in its modern form if only LibreOffice reads it.
func (t tools) openTable(ctx context.Context, caller agent.Caller, name, saveAs string) (sandbox.Place, *sandbox.File, error) {
	root := t.Sandbox.ForCaller(caller)
	place, file, err := openSource(root, name, saveAs)
	if err != nil || !libreoffice.IsNeededFor(name) {
		return place, file, err
	}
	defer file.Close()
	modern, err := t.LibreOffice.Cached(ctx, root, child.PersonOf(caller), name, file, libreoffice.Modern(name), sheet.ForLibreOffice)
	return place, modern, err
}
