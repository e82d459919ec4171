package sheet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/workbook"
)

// Typed makes a cell of text as one of a CSV's values is made.
func Typed(text string) workbook.Entry { return typedEntry(text, ',') }

// Adoption is a workbook, and the same as LibreOffice has computed and saved it.
type Adoption struct{ Book, Computed []byte }

// Adopted is what workbook.Adopt returns.
type Adopted struct {
	Cells map[string][]workbook.Cell
	workbook.Outcome
}

// AdoptJob writes to its output the workbook with the values that its formulas lacked.
var AdoptJob = child.Job[Adoption, Adopted]{Name: "sheet-adopt", MemoryMB: 1024, Timeout: time.Minute, Do: adopt}

func adopt(r Adoption, parent child.Parent) (result Adopted, err error) {
	book, err := document.OpenOffice(io.NewSectionReader(bytes.NewReader(r.Book), 0, int64(len(r.Book))))
	if err != nil {
		return result, err
	}
	computed, err := document.OpenOffice(io.NewSectionReader(bytes.NewReader(r.Computed), 0, int64(len(r.Computed))))
	if err != nil {
		return result, err
	}
	result.Cells, result.Outcome, err = workbook.Adopt(parent.Output, book, computed)
	return result, err
}

// PlaceholderJob is workbook.ReplacePlaceholders for its one file.
var PlaceholderJob = child.Job[struct{}, struct{}]{Name: "sheet-placeholders", MemoryMB: 1024, Timeout: time.Minute, Do: replacePlaceholders}

// ForLibreOffice returns a file's content, without the zeros that a library has stored for a workbook's formulas.
func ForLibreOffice(ctx context.Context, person child.Person, name string, file *sandbox.File) (io.Reader, error) {
	if libreoffice.Modern(name) == ".xlsx" {
		var computed bytes.Buffer
		call := child.Call{For: person, Streams: child.Streams{Files: []*os.File{file.OS()}, Output: &computed}}
		switch _, err := PlaceholderJob.Run(ctx, struct{}{}, call); {
		case err == nil && computed.Len() > 0:
			return &computed, nil
		case child.Unfinished(err): // but what the job cannot open, LibreOffice may
			return nil, fmt.Errorf("the workbook's stored values could not be checked: %w", err)
		}
	}
	return io.NewSectionReader(file, 0, file.Size()), nil
}

func replacePlaceholders(_ struct{}, parent child.Parent) (none struct{}, err error) {
	content, err := ooxml.Whole(parent.Files[0])
	if err != nil {
		return none, err
	}
	book, err := document.OpenOffice(content)
	if err != nil {
		return none, err
	}
	return none, workbook.ReplacePlaceholders(parent.Output, book)
}
