package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"skillgate/internal/format/archive"
	"skillgate/internal/format/charset"
	"skillgate/internal/format/mail"
	"skillgate/internal/text/plaintext"
)

// writeMail writes a message, and after it the text of each attachment.
func writeMail(r request, message *mail.Message, out *writer, depth int) (info Info) {
	var headers []string
	for _, header := range message.Headers {
		headers = append(headers, header.Name+": "+plaintext.OneLine(header.Value))
	}
	out.block(strings.Join(headers, "\n"))
	garbled := strings.ContainsRune(strings.Join(headers, ""), utf8.RuneError)
	for _, text := range message.Body {
		if garbled = garbled || strings.ContainsRune(text.Content, utf8.RuneError); text.HTML {
			writeHTML([]byte(text.Content), out)
		} else {
			out.block(text.Content)
		}
	}
	if garbled {
		out.leaveOut("the characters shown as \uFFFD, which are not in the mail's encoding: if it names none, pass encoding")
	}
	for _, attachment := range message.Attachments {
		name := plaintext.OneLine(attachment.Name)
		if attachment.Content == nil && attachment.Message == nil {
			out.block(out.unread(name))
			info.FilesNotRead++
			continue
		}
		info.Note = "files_unpack saves the attachments as files, for office_query or to look at a picture or a scan"
		out.block("[Attachment: " + name + "]")
		inner, err := writeAttachment(r, attachment, out, depth+1)
		if err != nil {
			out.block(out.unread(err.Error()))
		} else if len(inner.PagesWithoutText) > 0 {
			out.block(out.unread(fmt.Sprint("the pages without text, ", inner.PagesWithoutText)))
		}
		if info.FilesNotRead += inner.FilesNotRead; err != nil || len(inner.PagesWithoutText) > 0 {
			info.FilesNotRead++
		}
		out.block("[End of attachment: " + name + "]")
	}
	return info
}

func writeAttachment(r request, a mail.Attachment, out *writer, depth int) (Info, error) {
	switch r.Name = a.Name; {
	case depth > mail.MaxDepth || out.err != nil:
		return Info{}, mail.ErrTooManyParts
	case a.Message != nil:
		return writeMail(r, a.Message, out, depth), nil
	case Is(a.Name, a.Content):
		return convertFile(r, io.NewSectionReader(bytes.NewReader(a.Content), 0, int64(len(a.Content))), out, depth)
	}
	decoded, _ := charset.Decode(bytes.NewReader(a.Content), "") // UTF-8 is a known encoding
	text, err := io.ReadAll(decoded)
	switch ending := strings.ToLower(path.Ext(a.Name)); {
	case err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return Info{}, errors.New("a picture, other binary data or text that is not UTF-8")
	case ending == ".html" || ending == ".htm":
		writeHTML(text, out)
	default:
		out.block(string(text))
	}
	return Info{}, nil
}

// listArchive writes the names and sizes of what an archive holds.
func listArchive(r request, file *io.SectionReader, out *writer) (Info, error) {
	info := Info{Note: "this only lists the archive: to read its files, unpack it with files_unpack"}
	rows := [][]string{{"File", "Bytes"}}
	err := archive.Walk(file, r.Encoding, func(entry archive.Entry, _ func() (io.Reader, error)) error {
		size := fmt.Sprint(entry.Size)
		switch {
		case entry.Kind == archive.Folder:
			return nil
		case entry.Kind == archive.Special:
			size = "a link or a device"
		case entry.Size < 0:
			entry.Name, size = "(one compressed file)", ""
		}
		rows = append(rows, []string{plaintext.OneLine(entry.Name), size})
		return nil
	})
	if err != nil {
		return Info{}, err
	}
	info.FilesNotRead = len(rows) - 1
	out.block(fmt.Sprintf("[An archive of %d file(s)]", info.FilesNotRead))
	out.table(rows)
	return info, nil
}
