// Package office is the group cap_office: SQL over tables, and writing, changing and
// converting workbooks, documents, decks and charts. All the work is done in child processes.
package office

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
)

const (
	maxResultBytes = 32 << 10
	// maxTextBytes bounds the CSV, Markdown or SQL of one call.
	maxTextBytes = 8 << 20
)

//go:embed skill.md
var skillDocument string

// groupOptions holds what the tools work with.
type groupOptions struct {
	Sandbox *sandbox.Sandbox
	// LibreOffice may be nil.
	LibreOffice *libreoffice.Program
	// OpenSkillFile, if set, lets a template be a file of an active skill.
	OpenSkillFile func(ctx context.Context, caller agent.Caller, name string) (*sandbox.File, error)
}

type tools struct{ groupOptions }

// newGroup returns the group cap_office, with the skill of the same name, which opens cap_files too.
func newGroup(options groupOptions) capabilities.Group {
	t := tools{options}
	return capabilities.Group{
		Name:            "cap_office",
		OpenToOutsiders: true,
		Skill:           capabilities.Skill{ID: "cap_office", Summary: "Query tables; edit or make Excel, Word, slides, PDF, charts", Document: skillDocument, Chinese: "查询表格；编辑或制作 Excel、Word、幻灯片、PDF 和图表"},
		Opens:           []string{"cap_files"},
		Tools: []capabilities.Tool{
			t.queryTool(),
			capabilities.Define("office_write_sheet", "Create an XLSX workbook, or change cells, rows or formats of one and keep all else.", t.writeSheet).Changing(t.Sandbox, capabilities.OutsideText, "path").Quoting(agent.QuotesNamedFiles).WritesFiles(),
			capabilities.Define("office_write_doc", "Create or replace a DOCX, PPTX or PDF, from Markdown.", t.writeDoc).Changing(t.Sandbox, capabilities.OwnWords, "path").WritesFiles().SafeToRepeat(),
			t.editTool(),
			t.fillTool(),
			capabilities.Define("office_convert", "Save an office file as PDF, or an old one in its modern form.", t.convert).Changing(t.Sandbox, capabilities.OwnWords, "save_as").Quoting(agent.QuotesNothing).WritesFiles().SafeToRepeat(),
			t.chartTool(),
		},
	}
}

// written names a file that a tool has made.
type written struct {
	Path  string `json:"path,omitempty"`
	Bytes int64  `json:"bytes,omitempty"`
}

// checkEnding refuses a name by which no program would open the file.
func checkEnding(argument, name string, endings ...string) error {
	if !slices.Contains(endings, strings.ToLower(path.Ext(name))) {
		return fmt.Errorf("%s must end in %s", argument, endings[0])
	}
	return nil
}

func checkLength(argument, text string) error {
	if len(text) > maxTextBytes {
		return fmt.Errorf("%s is longer than %d MB", argument, maxTextBytes>>20)
	}
	return nil
}

// runJob runs a job for the caller, and adds the way out to the refusals of its limits.
func runJob[Request, Result any](ctx context.Context, job child.Job[Request, Result], caller agent.Caller, request Request, streams child.Streams) (Result, error) {
	result, err := job.Run(ctx, request, child.Call{For: child.PersonOf(caller), Streams: streams})
	if errors.Is(err, child.ErrMemory) || errors.Is(err, child.ErrTimeout) || errors.Is(err, child.ErrDied) {
		err = fmt.Errorf("the work was stopped, since %w; try less at once", err)
	}
	return result, err
}

// save streams what produce writes into a file, which appears only if produce succeeds.
func save(root *sandbox.Root, name string, produce func(io.Writer) error) (written, error) {
	place, err := root.Resolve(name)
	if err != nil {
		return written{}, err
	}
	reader, writer := io.Pipe()
	failure := make(chan error, 1)
	go func() {
		err := produce(writer)
		writer.CloseWithError(err)
		failure <- err
	}()
	// Write locks the session's files and makes folders, so it waits until there is something to write.
	content, file := bufio.NewReader(reader), written{Path: place.Name}
	if _, err = content.Peek(1); err == nil {
		file.Bytes, err = root.Write(name, content)
	}
	reader.CloseWithError(err)
	return file, cmp.Or(err, <-failure)
}
