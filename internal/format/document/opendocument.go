package document

import (
	"errors"
	"fmt"
	"io"

	"skillgate/internal/format/odf"
	"skillgate/internal/format/ooxml"
)

func convertOpenDocument(parts *ooxml.Package, out *writer) (Info, error) {
	read, err := odf.Read(parts)
	if err != nil {
		return Info{}, err
	} else if read.Book != nil {
		return convertBook(read.Book, out)
	}
	writeFlow(read.Text, out)
	for i, slide := range read.Slides {
		mark := fmt.Sprintf("[Slide %d]", i+1)
		if slide.Hidden {
			mark += " (hidden)"
		}
		out.block(mark)
		writeFlow(slide.Content, out)
		if notes := (&flowWriter{out: out}).plain(slide.Notes); notes != "" {
			out.block("Notes: " + notes)
		}
	}
	return Info{Pages: len(read.Slides)}, nil
}

func openZippedWorkbook(file *io.SectionReader) (*ooxml.Package, error) {
	parts, err := ooxml.Open(file, file.Size())
	if err != nil || !odf.Is(parts) {
		return OpenOffice(file)
	}
	read, err := odf.Read(parts)
	if err != nil {
		return nil, err
	} else if read.Book == nil {
		return nil, errors.New("the file is a text or a presentation, not a workbook: read it with files_read")
	}
	return read.Book.Pack()
}
