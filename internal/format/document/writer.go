package document

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"skillgate/internal/format/notation"
	"skillgate/internal/text/plaintext"
)

// maxMarkdownBytes stops a small file that repeats one long text in many cells.
const maxMarkdownBytes = 64 << 20

// softHyphen is not seen within a line, and would keep a search from finding its word.
const softHyphen = '\u00ad'

var errTooLong = fmt.Errorf("the document has more than %d MB of text: ask the sender for the part that matters, or use office_query on a workbook", maxMarkdownBytes>>20)

// writer writes Markdown block by block. After a failure it writes nothing, and err says why.
type writer struct {
	out     *bufio.Writer
	written int
	inList  bool
	// leftOut names each kind of thing that the text lacks, once.
	leftOut []string
	// margins are the pages' headers and footers that have been written.
	margins map[string]bool
	err     error
}

func newWriter(out io.Writer) *writer {
	return &writer{out: bufio.NewWriterSize(out, 64<<10), margins: map[string]bool{}}
}

func (w *writer) line(text string) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == softHyphen {
			return -1
		}
		return r
	}, notation.Resolve(text))
	if w.written += len(text) + 1; w.written > maxMarkdownBytes {
		w.err = cmp.Or(w.err, errTooLong)
	}
	if w.err == nil {
		_, w.err = w.out.WriteString(text + "\n")
	}
}

// block writes text after a blank line, unless it is blank itself.
func (w *writer) block(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if w.written > 0 {
		w.line("")
	}
	w.inList = false
	w.line(strings.TrimRight(text, " \t\n"))
}

func (w *writer) heading(level int, text string) {
	if text = plaintext.OneLine(text); text != "" {
		w.block(strings.Repeat("#", min(level, 6)) + " " + text)
	}
}

// item writes an item of a list, whose outermost depth is 0.
func (w *writer) item(depth int, marker, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	indent := strings.Repeat("    ", min(max(depth, 0), 8))
	text = indent + marker + " " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "+indent)
	if w.inList {
		w.line(text)
	} else {
		w.block(text)
	}
	w.inList = true
}

// margin writes a page's "header" or "footer" once, unless it only numbers the page.
func (w *writer) margin(kind, text string) {
	const pageDigits = 3
	isLong := func(number string) bool { return len(number) > pageDigits }
	numbers := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	if mark := "[Page " + kind + ": " + text + "]"; !w.margins[mark] && (strings.Trim(text, "0123456789 -/") != "" || slices.ContainsFunc(numbers, isLong)) {
		w.margins[mark] = true
		w.block(mark)
	}
}

func (w *writer) leaveOut(what string) {
	if !slices.Contains(w.leftOut, what) {
		w.leftOut = append(w.leftOut, what)
	}
}

// unread returns the mark that stands for something which cannot be read, and has the result point to such marks.
func (w *writer) unread(what string) string {
	w.leaveOut("what the text marks as [Not read: …]")
	return "[Not read: " + plaintext.OneLine(what) + "]"
}

func (w *writer) comment(on, author, text string) { w.block(commentMark(on, author, text)) }

// commentMark words a comment. on and author may be empty.
func commentMark(on, author, text string) string {
	if on != "" {
		on = " on " + on
	}
	if author = plaintext.OneLine(author); author != "" {
		author = " by " + author
	}
	return "[Comment" + on + author + ": " + plaintext.OneLine(text) + "]"
}

// table takes the first row for the header.
func (w *writer) table(rows [][]string) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	for i, row := range rows {
		if i == 0 && width > 0 {
			w.header(row, width)
		} else if width > 0 {
			w.line(tableRow(row, width))
		}
	}
}

func (w *writer) header(row []string, width int) {
	w.block(tableRow(row, width) + "\n|" + strings.Repeat(" --- |", width))
}

func tableRow(cells []string, width int) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(cell), "|", `\|`), "\n", "<br>") + " ")
	}
	return row.String() + strings.Repeat("| ", width-len(cells)) + "|"
}

func (w *writer) finish() error { return errors.Join(w.err, w.out.Flush()) }

func link(text, target string) string {
	if target == "" || strings.TrimSpace(text) == "" {
		return text
	}
	return "[" + text + "](" + strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29").Replace(target) + ")"
}

func pictureMark(description string) string {
	return strings.TrimSuffix("[Picture: "+plaintext.OneLine(description), ": ") + "]"
}
