package document

import (
	"fmt"
	"strings"

	"skillgate/internal/format/flow"
	"skillgate/internal/format/notation"
	"skillgate/internal/text/plaintext"
)

// flowWriter writes a DOC, RTF or OpenDocument file with the marks of a DOCX file.
type flowWriter struct {
	out *writer
	// The footnotes, and then the pages' headers and footers, follow the text.
	footnotes []string
	margins   []flow.Run
}

func writeFlow(blocks []flow.Block, out *writer) {
	w := flowWriter{out: out}
	for _, block := range blocks {
		switch text := w.inline(block.Runs); {
		case block.Rows != nil:
			out.table(w.rows(block.Rows))
		case block.Heading > 0:
			out.heading(block.Heading, strings.TrimPrefix(block.Marker, "-")+" "+text)
		case block.Marker != "":
			out.item(block.Depth, block.Marker, text)
		default:
			out.block(strings.TrimSpace(text))
		}
	}
	for _, footnote := range w.footnotes {
		out.block(footnote)
	}
	for _, margin := range w.margins {
		out.margin(map[flow.Kind]string{flow.Header: "header", flow.Footer: "footer"}[margin.Kind], string(margin.Text))
	}
}

func (w *flowWriter) rows(rows []flow.Row) (texts [][]string) {
	var widest flow.Row
	for _, row := range rows {
		if len(row.Cells) > len(widest.Cells) {
			widest = row
		}
	}
	for _, row := range rows {
		var cells []string
		for i, column := range row.Columns(widest) {
			cells = append(append(cells, make([]string, column-len(cells))...), w.plain(row.Cells[i]))
		}
		texts = append(texts, cells)
	}
	return texts
}

// plain returns blocks as lines.
func (w *flowWriter) plain(blocks []flow.Block) string {
	var lines []string
	for _, block := range blocks {
		for _, row := range w.rows(block.Rows) {
			lines = append(lines, strings.Join(row, "\t"))
		}
		if text := strings.TrimSpace(w.inline(block.Runs)); text != "" {
			lines = append(lines, strings.TrimSpace(block.Marker+" "+text))
		}
	}
	return strings.Join(lines, "\n")
}

func (w *flowWriter) inline(runs []flow.Run) string {
	var text strings.Builder
	for len(runs) > 0 {
		var stretch inlineText
		first := runs[0]
		for ; len(runs) > 0 && runs[0].Link == first.Link && runs[0].Hidden == first.Hidden; runs = runs[1:] {
			if piece := w.run(runs[0]); runs[0].Kind == flow.Comment {
				stretch.comment(piece)
			} else {
				stretch.write(piece)
			}
		}
		linked := link(stretch.String(), first.Link)
		if first.Hidden && strings.TrimSpace(linked) != "" {
			linked = hiddenStart + linked + "]"
		}
		text.WriteString(linked)
	}
	return strings.ReplaceAll(text.String(), "~~~~", "")
}

func (w *flowWriter) run(run flow.Run) string {
	text, body := inFont(run.Font, string(run.Text)), plaintext.OneLine(w.plain(run.Body))
	switch {
	case run.Deleted:
		w.out.leaveOut(trackedDeletions)
		return ""
	case run.Kind == flow.Picture:
		return pictureMark(text)
	case run.Kind == flow.Unread:
		return w.out.unread(text)
	case run.Kind == flow.Comment:
		return " " + commentMark("", text, body)
	case run.Kind == flow.Footnote:
		mark := fmt.Sprintf("[^%d]", len(w.footnotes)+1)
		w.footnotes = append(w.footnotes, mark+": "+body)
		return mark
	case run.Kind == flow.Header || run.Kind == flow.Footer:
		w.margins = append(w.margins, flow.Run{Kind: run.Kind, Text: []byte(body)})
		return ""
	case run.Raised:
		text = notation.Raised(text)
	case run.Lowered:
		text = notation.Lowered(text)
	}
	if run.Struck {
		return notation.Struck(text)
	}
	return text
}
