package document

import (
	"errors"
	"io"
	"strings"

	"skillgate/internal/format/epub"
	"skillgate/internal/format/markup"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/webpage"
	"skillgate/internal/text/plaintext"
)

// OpenDisguised opens a table in HTML or XML that is called .xls. It returns nil for a file of which IsDisguised does not hold.
func OpenDisguised(file *io.SectionReader, name, encoding string) (*ooxml.Package, error) {
	if start := []byte(head(file, pdfPreamble)); !IsDisguised(name, start) {
		return nil, nil
	} else if !markup.Is(start) {
		return nil, errors.New("the file is a mail or a web archive, not a workbook: read it with files_read, or save its attachments with files_unpack")
	}
	book, err := markup.Read([]byte(head(file, file.Size())), encoding)
	if err != nil {
		return nil, err
	}
	return book.Pack()
}

// writeHTML writes all of a page, which is UTF-8 or has a byte order mark.
func writeHTML(source []byte, out *writer) {
	page, err := webpage.Read(webpage.Request{Encoding: "utf-8", HTML: true, Full: true, Rendered: true}, source)
	if err != nil {
		page.Text = out.unread("a part in HTML, since " + err.Error())
	}
	out.block(page.Text)
}

func convertEPUB(parts *ooxml.Package, out *writer) error {
	book, err := epub.Open(parts)
	if err != nil {
		return err
	}
	out.heading(1, book.Title)
	if len(book.Authors) > 0 {
		out.block("By " + plaintext.OneLine(strings.Join(book.Authors, ", ")))
	}
	for _, chapter := range book.Chapters {
		if source, err := book.HTML(chapter); err != nil {
			out.block(out.unread("the chapter " + chapter + ", which is missing or damaged"))
		} else if writeHTML(source, out); out.err != nil {
			break
		}
	}
	return nil
}
