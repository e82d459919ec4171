package document

import (
	"errors"
	"io"
	"strings"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/doc"
	"skillgate/internal/format/msg"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/rtf"
	"skillgate/internal/format/xls"
)

var (
	errOldSlides = errors.New("the file is a presentation in PowerPoint's old format (.ppt), which cannot be used as it is: " + askModern)
	errCompound  = errors.New("the file is in an old binary format other than .doc and .xls, such as Visio's or Publisher's, which cannot be read: ask the sender for a PDF")
)

// refusal names the format of a compound file that is neither DOC nor XLS.
func refusal(root *compound.Storage) error {
	switch {
	case root.Streams["encryptedpackage"] != nil:
		return errPassword
	case root.Streams["powerpoint document"] != nil:
		return errOldSlides
	case msg.Is(root):
		return errors.New("the file is an Outlook message: read it with files_read, or save its attachments with files_unpack")
	}
	return errCompound
}

// whyUnopened names a password before damage, since another copy of the file would have it too.
func whyUnopened(file *io.SectionReader, err error) error {
	if _, cause := OpenOffice(file); errors.Is(cause, errPassword) {
		return cause
	}
	return err
}

// OpenWorkbook is OpenOffice for a caller that only reads cells, so it opens XLS and ODS files too.
func OpenWorkbook(file *io.SectionReader) (*ooxml.Package, error) {
	if head(file, int64(len(compound.Magic))) != compound.Magic {
		return openZippedWorkbook(file)
	}
	root, err := compound.Open(file)
	switch {
	case err != nil:
		return nil, whyUnopened(file, err)
	case doc.Is(root):
		return nil, errors.New("the file is a Word document, not a workbook: read it with files_read")
	case xls.Stream(root) == nil:
		return nil, refusal(root)
	}
	book, err := xls.Read(xls.Stream(root))
	if err != nil {
		return nil, err
	}
	return book.Pack()
}

func convertCompound(r request, file *io.SectionReader, out *writer, depth int) (Info, error) {
	root, err := compound.Open(file)
	switch {
	case err != nil:
		return Info{}, whyUnopened(file, err)
	case doc.Is(root):
		blocks, err := doc.Read(root)
		writeFlow(blocks, out)
		return Info{}, err
	case msg.Is(root):
		message, err := msg.Read(root)
		if err != nil {
			return Info{}, err
		}
		return writeMail(r, message, out, depth), nil
	case xls.Stream(root) == nil:
		return Info{}, refusal(root)
	}
	book, err := xls.Read(xls.Stream(root))
	if err != nil {
		return Info{}, err
	}
	return convertBook(book, out)
}

func convertBook(book *cells.Book, out *writer) (Info, error) {
	office, err := book.Pack()
	if err != nil {
		return Info{}, err
	}
	for _, what := range book.LeftOut {
		out.leaveOut(what)
	}
	return convertWorkbook(office, out)
}

func convertRTF(file *io.SectionReader, out *writer) error {
	blocks, err := rtf.Read([]byte(head(file, file.Size())))
	writeFlow(blocks, out)
	return err
}

// unreadable returns an error that names a format for which there is no reader, or nil.
func unreadable(start string) error {
	const askPicture, askFiles = "ask the sender for a JPEG or PNG, or to send it as a photo", "ask the sender for the files in it"
	for _, f := range []struct {
		offset              int
		magic, name, advice string
	}{
		{4, "ftyphei", "a HEIC picture", askPicture}, {4, "ftypmif1", "a HEIF picture", askPicture}, {4, "ftypavif", "an AVIF picture", askPicture},
		{0, "Rar!\x1a\x07", "a RAR archive", askFiles}, {0, "7z\xbc\xaf", "a 7-Zip archive", askFiles},
		{0, "\xfd7zXZ\x00", "an XZ archive", askFiles}, {0, "\x28\xb5\x2f\xfd", "a Zstandard archive", askFiles},
		{0, "\xffWPC", "a WordPerfect document", "ask the sender to save it as .docx"},
		{0, "\x09\x04\x06\x00", "an Excel 4 worksheet", "ask the sender to save it as .xlsx"},
		{0, "\x09\x02\x06\x00", "an Excel 3 worksheet", "ask the sender to save it as .xlsx"},
		{0, "\xdb\xa5\x2d\x00", "a Word 2 document", "ask the sender to save it as .docx"},
	} {
		if len(start) > f.offset && strings.HasPrefix(start[f.offset:], f.magic) {
			return errors.New("the file is " + f.name + ", which cannot be read: " + f.advice)
		}
	}
	return nil
}
