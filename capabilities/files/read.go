package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/confine/toolfile"
	"skillgate/internal/format/charset"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
)

var (
	errBinary  = errors.New("the file is binary, not text; if it is UTF-16 text, pass encoding utf-16le or utf-16be")
	errNotUTF8 = errors.New("the file is not UTF-8: pass the encoding argument, such as gbk, big5, shift_jis or windows-1252")
)

type readArgs struct {
	Path     string `json:"path"`
	Offset   int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"most lines"`
	Column   int    `json:"column,omitempty" jsonschema:"a next_column"`
	Encoding string `json:"encoding,omitempty" jsonschema:"if not UTF-8, such as gbk"`
	Page     int    `json:"page,omitempty" jsonschema:"only to see this page as a picture"`
}

type readResult struct {
	Content    string `json:"content"`
	NextOffset int    `json:"next_offset,omitempty"`
	// NextColumn is how many bytes of line NextOffset have been returned so far.
	NextColumn int    `json:"next_column,omitempty"`
	Source     string `json:"source,omitempty"`
	document.Info
	toolfile.Set
}

func (t tools) read(ctx context.Context, caller agent.Caller, args readArgs) (readResult, error) {
	if args.Offset < 0 || args.Limit < 0 || args.Column < 0 || args.Page < 0 {
		return readResult{}, errors.New("offset, limit, column and page cannot be negative")
	}
	args.Offset = max(args.Offset, 1)
	at, err := t.locateToRead(ctx, caller, args.Path)
	if err != nil {
		return readResult{}, err
	}
	file, err := at.root.Open(at.path)
	if err != nil {
		return readResult{}, err
	}
	defer file.Close()
	start := make([]byte, picture.SniffBytes)
	n, _ := file.ReadAt(start, 0) // a failure comes again below
	switch {
	case picture.Is(start[:n]):
		return t.show(ctx, caller, at, file)
	case document.Is(at.Name, start[:n]):
		return t.readDocument(ctx, caller, at, file, args)
	case args.Page > 0:
		return readResult{}, document.ErrNotPDF
	}
	text, err := charset.Decode(file, args.Encoding)
	if err != nil {
		return readResult{}, err
	}
	result, err := readPage(ctx, text, t.pageBytes(caller), args)
	if err == nil {
		err = charset.Check(result.Content, args.Encoding)
	}
	return result, err
}

func readPage(ctx context.Context, text *bufio.Reader, budget int, args readArgs) (readResult, error) {
	if err := skipLines(ctx, text, args.Offset-1); err != nil {
		return readResult{}, err
	}
	if err := skipColumns(ctx, text, args.Column); err != nil {
		return readResult{}, err
	}
	// A character more than can fit shows whether the page is the last.
	window, err := io.ReadAll(io.LimitReader(text, int64(budget)+utf8.UTFMax))
	if err != nil {
		return readResult{}, err
	}
	return cutPage(string(window), budget, args)
}

// show answers a read of a picture. Only the session's own files reach a model,
// so a skill's picture is copied among them.
func (t tools) show(ctx context.Context, caller agent.Caller, at location, file *sandbox.File) (readResult, error) {
	result := readResult{Content: "[a picture: it follows this result, if you can see pictures]"}
	if err := at.checkSize(file, "shown"); err != nil {
		return result, err
	}
	if !at.inSkills {
		err := result.Show(ctx, t.Sandbox, caller, at.Name)
		return result, err
	}
	content, err := io.ReadAll(file)
	if err == nil {
		_, err = result.Save(ctx, t.Sandbox, caller, at.Name, content)
	}
	return result, err
}

func skipLines(ctx context.Context, text *bufio.Reader, count int) error {
	lines, midLine := 0, false
	for lines < count {
		chunk, err := text.ReadSlice('\n')
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			if midLine || len(chunk) > 0 {
				lines++
			}
			return pastTheEnd(lines)
		case errors.Is(err, bufio.ErrBufferFull):
			midLine = true
		case err != nil:
			return err
		default:
			lines, midLine = lines+1, false
		}
	}
	if _, err := text.Peek(1); count > 0 && errors.Is(err, io.EOF) {
		return pastTheEnd(lines)
	}
	return nil
}

func pastTheEnd(lines int) error {
	return fmt.Errorf("offset is past the end: the file has %d line(s)", lines)
}

func skipColumns(ctx context.Context, text *bufio.Reader, count int) error {
	errColumn := errors.New("column is not a place in that line: pass next_offset and next_column as the last page gave them")
	for count > 0 && ctx.Err() == nil {
		step := min(count, text.Size()-1)
		chunk, err := text.Peek(step + 1)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err != nil || strings.Contains(string(chunk[:step]), "\n") || step == count && !utf8.RuneStart(chunk[step]) {
			return errColumn
		}
		_, _ = text.Discard(step) // cannot fail after Peek
		count -= step
	}
	return ctx.Err()
}

// cutPage takes whole lines from the window, or part of one if none fits.
func cutPage(window string, budget int, args readArgs) (readResult, error) {
	content, _ := fit(window, budget)
	lines, end := 0, 0
	for line := range strings.Lines(content) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		if lines, end = lines+1, end+len(line); lines == args.Limit {
			content = content[:end]
			break
		}
	}
	page := readResult{Content: content}
	switch {
	case len(content) == len(window):
	case lines > 0:
		page = readResult{Content: content[:end], NextOffset: args.Offset + lines}
	default:
		page.NextOffset, page.NextColumn = args.Offset, args.Column+len(content)
	}
	switch {
	case isText(page.Content):
		return page, nil
	case strings.Contains(window, "\x00"):
		return readResult{}, errBinary
	default:
		return readResult{}, errNotUTF8
	}
}

func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}
