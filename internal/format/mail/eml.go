package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"path"
	"slices"
	"strings"
)

// errDamaged is a message whose headers cannot be read.
var errDamaged = errors.New("the message is damaged: ask the sender to save it anew and send it again")

// IsNamed reports whether a file has the name of a message. Any other text that starts with a header is only text.
func IsNamed(name string) bool {
	return slices.Contains([]string{".eml", ".mht", ".mhtml"}, strings.ToLower(path.Ext(name)))
}

// Is reports whether a file starts with a header line, or with the line that a mailbox puts before one.
func Is(start []byte) bool {
	start = trimStart(start)
	name, _, found := bytes.Cut(start, []byte(":"))
	return bytes.HasPrefix(start, []byte("From ")) || found && len(name) > 0 && !bytes.ContainsFunc(bytes.TrimRight(name, " "), func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

func trimStart(file []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(file, []byte("\uFEFF")), "\r\n")
}

// reader reads the parts of one message.
type reader struct {
	Message
	parts int
	// encoding is for the text that names none: the caller's, or else the first that a part names.
	encoding string
}

// Read reads an EML file. encoding, which may be empty, is for text that names none and is not UTF-8.
func Read(file []byte, encoding string) (*Message, error) {
	header, body := splitHeader(trimStart(file))
	if len(header) == 0 {
		return nil, errDamaged
	}
	r := reader{encoding: encoding}
	if err := r.readPart(header, body, 0); err != nil {
		return nil, err
	}
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"} {
		r.AddHeader(name, r.words(strings.Join(header.Values(name), ", ")))
	}
	return &r.Message, nil
}

// splitHeader passes over a line that is no header, as mail programs do.
func splitHeader(file []byte) (header textproto.MIMEHeader, body []byte) {
	var lines [][]byte
	for len(file) > 0 {
		var line []byte
		line, file, _ = bytes.Cut(file, []byte("\n"))
		if line = bytes.TrimSuffix(line, []byte("\r")); len(line) == 0 {
			break
		} else if last := len(lines) - 1; last >= 0 && (line[0] == ' ' || line[0] == '\t') {
			lines[last] = append(lines[last], line...)
		} else {
			lines = append(lines, slices.Clone(line))
		}
	}
	header = textproto.MIMEHeader{}
	for _, line := range lines {
		if name, value, found := strings.Cut(string(line), ":"); found {
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return header, file
}

func (r *reader) readPart(header textproto.MIMEHeader, body []byte, depth int) error {
	if r.parts++; r.parts > MaxParts || depth > MaxDepth {
		return ErrTooManyParts
	}
	mediaType, ofType := r.parameters(header.Get("Content-Type"))
	if strings.HasPrefix(mediaType, "multipart/") {
		if read, err := r.readMultipart(mediaType, ofType["boundary"], body, depth); read || err != nil {
			return err
		}
		mediaType = "text/plain"
	}
	r.encoding = cmp.Or(r.encoding, knownEncoding(ofType["charset"]))
	disposition, ofDisposition := r.parameters(header.Get("Content-Disposition"))
	name, content := cmp.Or(ofDisposition["filename"], ofType["name"]), decodeTransfer(header.Get("Content-Transfer-Encoding"), body)
	if name == "" && disposition != "attachment" && (mediaType == "text/plain" || mediaType == "text/html" || !strings.Contains(mediaType, "/")) {
		r.Body = append(r.Body, Text{Content: r.text(content, ofType["charset"]), HTML: mediaType == "text/html"})
		return nil
	}
	if mediaType == "message/rfc822" && name != "" && !strings.HasSuffix(strings.ToLower(name), ".eml") {
		name += ".eml"
	}
	r.Attach(Attachment{Name: name, Content: append([]byte{}, content...)}, mediaType)
	return nil
}

// readMultipart reports whether it found any part.
func (r *reader) readMultipart(mediaType, boundary string, body []byte, depth int) (found bool, err error) {
	parts, before := multipart.NewReader(bytes.NewReader(body), boundary), len(r.Body)
	for {
		part, err := parts.NextRawPart()
		if err != nil {
			if found && err != io.EOF { // a wrapped EOF is a message that was cut short
				r.Attach(Attachment{Name: "the rest of the message, which is damaged or cut short"}, "")
			}
			return found, nil
		}
		content, _ := io.ReadAll(part) // the next part reports the damage
		found = true
		earlier := len(r.Body)
		if err := r.readPart(part.Header, content, depth+1); err != nil {
			return true, err
		}
		// Of alternatives the last is the fullest, and has the tables.
		if mediaType == "multipart/alternative" && slices.ContainsFunc(r.Body[earlier:], func(t Text) bool { return strings.TrimSpace(t.Content) != "" }) {
			r.Body = slices.Delete(r.Body, before, earlier)
		}
	}
}

// decodeTransfer is lenient, as the standard asks: it passes over what does not belong to the encoding.
func decodeTransfer(encoding string, body []byte) []byte {
	switch strings.ToLower(strings.Trim(encoding, `"; `)) {
	case "base64":
		var decoded []byte
		// Some programs pad each line.
		for piece := range bytes.SplitSeq(body, []byte("=")) {
			piece = slices.DeleteFunc(slices.Clone(piece), func(b byte) bool {
				return b != '+' && b != '/' && (b < '0' || b > '9') && (b|0x20 < 'a' || b|0x20 > 'z')
			})
			decoded, _ = base64.RawStdEncoding.AppendDecode(decoded, piece) // only a last, lone letter can fail
		}
		return decoded
	case "quoted-printable":
		// The library refuses a line that is longer than its buffer.
		if decoded, err := io.ReadAll(quotedprintable.NewReader(bufio.NewReaderSize(bytes.NewReader(body), len(body)+4096))); err == nil {
			return decoded
		}
	}
	return body
}
