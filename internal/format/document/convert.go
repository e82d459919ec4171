package document

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/archive"
	"skillgate/internal/format/epub"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/mail"
	"skillgate/internal/format/markup"
	"skillgate/internal/format/odf"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/rtf"
	"skillgate/internal/format/webpage"
)

// pdfPreamble is how far into a file a PDF may start.
const pdfPreamble = 1024

const askModern = "make a .docx, .xlsx or .pptx of it with office_convert, or ask the sender to save it as one"

var (
	errPassword     = flow.ErrPassword
	errOld          = errors.New("the file is in Office's old binary format (.doc, .xls or .ppt), which this tool cannot use: " + askModern)
	errOpenDocument = errors.New("the file is in the OpenDocument format, which this tool cannot use: " + askModern)
	errBinaryBook   = errors.New("the file is a binary workbook (.xlsb), which cannot be used as it is: " + askModern)
	errArchive      = errors.New("the file is a ZIP archive, not a document: unpack it with files_unpack")
)

// ErrNotPDF answers a wish to see a page of any other file.
var ErrNotPDF = errors.New("only the pages of a PDF or an Office file can be shown as pictures: leave out page")

// convert runs in the child.
func convert(r request, parent child.Parent) (outcome, error) {
	file, err := source(parent)
	if err != nil {
		return outcome{}, err
	}
	out := newWriter(parent.Output)
	info, err := convertFile(r, file, out, 0)
	switch {
	case errors.Is(err, errOldSlides):
		return outcome{Foreign: ".ppt"}, nil
	case errors.Is(err, errBinaryBook):
		return outcome{Foreign: ".xlsb"}, nil
	case err != nil:
		return outcome{}, err
	}
	info.LeftOut = strings.Join(out.leftOut, "; ")
	return outcome{Info: info}, out.finish()
}

// convertFile goes by a file's content. depth counts the mails to which it is attached.
func convertFile(r request, file *io.SectionReader, out *writer, depth int) (Info, error) {
	start := head(file, pdfPreamble)
	disguised := IsDisguised(r.Name, []byte(start))
	isContainer := archive.Is([]byte(start)) || strings.HasPrefix(start, compoundMagic) || disguised
	switch {
	case !isContainer && strings.Contains(start, pdfMagic):
		return convertPDF(r, file, out)
	case r.Page > 0:
		return Info{}, ErrNotPDF
	case strings.HasPrefix(start, compoundMagic):
		return convertCompound(r, file, out, depth)
	case strings.HasPrefix(start, rtf.Magic):
		return Info{}, convertRTF(file, out)
	case unreadable(start) != nil:
		return Info{}, unreadable(start)
	case strings.HasPrefix(start, zipMagic):
		return convertZip(r, file, out)
	case archive.Is([]byte(start)):
		return listArchive(r, file, out)
	case disguised && markup.Is([]byte(start)) && isCalledDoc(r.Name):
		page, err := webpage.Read(webpage.Request{Encoding: r.Encoding, HTML: true, Full: true, Rendered: true}, []byte(head(file, file.Size())))
		if err == nil {
			out.block(page.Text)
		}
		if page.LeftOut != "" {
			out.leaveOut(page.LeftOut)
		}
		return Info{}, err
	case disguised && markup.Is([]byte(start)):
		book, err := markup.Read([]byte(head(file, file.Size())), r.Encoding)
		if err != nil {
			return Info{}, err
		}
		return convertBook(book, out)
	case disguised:
		message, err := mail.Read([]byte(head(file, file.Size())), r.Encoding)
		if err != nil {
			return Info{}, err
		}
		return writeMail(r, message, out, depth), nil
	}
	return convertOffice(file, out)
}

func convertZip(r request, file *io.SectionReader, out *writer) (Info, error) {
	parts, err := ooxml.Open(file, file.Size())
	switch {
	case err != nil:
		return Info{}, err
	case odf.Is(parts):
		return convertOpenDocument(parts, out)
	case epub.Is(parts):
		return Info{}, convertEPUB(parts, out)
	case parts.Main() == "":
		return listArchive(r, file, out)
	}
	return convertOffice(file, out)
}

func source(parent child.Parent) (*io.SectionReader, error) {
	if len(parent.Files) > 0 {
		return ooxml.Whole(parent.Files[0])
	}
	content, err := io.ReadAll(parent.Input)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

func head(file *io.SectionReader, size int64) string {
	start := make([]byte, min(size, file.Size()))
	n, _ := file.ReadAt(start, 0) // what is missing shows as damage
	return string(start[:n])
}

// IsOffice reports whether a file starts as an Office file of any age does.
func IsOffice(file *io.SectionReader) bool {
	start := head(file, int64(len(compoundMagic)))
	return strings.HasPrefix(start, zipMagic) || start == compoundMagic
}

// OpenOffice opens a DOCX, XLSX or PPTX file, or says what else the file is. It must run in a child process.
func OpenOffice(file *io.SectionReader) (*ooxml.Package, error) {
	if head(file, int64(len(compoundMagic))) == compoundMagic {
		// An encrypted file is kept in the old container, in a stream whose name is in UTF-16.
		if strings.Contains(head(file, file.Size()), strings.Join(strings.Split("EncryptedPackage", ""), "\x00")) {
			return nil, errPassword
		}
		return nil, errOld
	}
	office, err := ooxml.Open(file, file.Size())
	switch {
	case err != nil:
		return nil, err
	case odf.Is(office):
		return nil, errOpenDocument
	case office.Main() == "":
		return nil, errArchive
	case path.Ext(office.Main()) == ".bin":
		return nil, errBinaryBook
	}
	return office, nil
}

func convertOffice(file *io.SectionReader, out *writer) (Info, error) {
	office, err := OpenOffice(file)
	if err != nil {
		return Info{}, err
	}
	switch name := path.Base(office.Main()); {
	case strings.HasPrefix(name, "workbook"):
		return convertWorkbook(office, out)
	case strings.HasPrefix(name, "presentation"):
		return convertSlides(office, out)
	case strings.HasPrefix(name, "document"):
		return Info{}, convertWord(office, out)
	}
	return Info{}, errArchive
}
