package archive

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/mail"
	"skillgate/internal/format/msg"
	"skillgate/internal/format/ooxml"
)

// Request describes the job's one file.
type Request struct {
	// Name is the file's own, and Encoding that of the names in it which are not UTF-8.
	Name, Encoding string
}

// Member is a file that is unpacked.
type Member struct {
	// Path is clean and relative, and no other member has it.
	Path string
	Size int64
}

// Job checks all of an archive and returns its files. It writes their contents, one after another, to its output.
var Job = child.Job[Request, []Member]{Name: "archive", MemoryMB: 512, Timeout: 5 * time.Minute,
	Do: func(request Request, parent child.Parent) ([]Member, error) {
		file, err := ooxml.Whole(parent.Files[0])
		if err != nil {
			return nil, err
		}
		return unpack(file, request, parent.Output)
	}}

// Stem returns an archive's name without its endings.
func Stem(name string) string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if strings.EqualFold(path.Ext(stem), ".tar") {
		stem = stem[:len(stem)-len(".tar")]
	}
	return stem
}

func unpack(file *io.SectionReader, request Request, contents io.Writer) (members []Member, err error) {
	taken := paths{}
	visit := func(entry Entry, open func() (io.Reader, error)) error {
		if entry.Name == "" {
			entry.Name = Stem(request.Name)
		}
		name, err := taken.take(entry)
		if err != nil || entry.Kind == Folder {
			return err
		}
		content, err := open()
		if err != nil {
			return err
		}
		size, err := io.Copy(contents, content)
		members = append(members, Member{name, size})
		return err
	}
	message, err := openMail(file, request)
	if err != nil {
		return nil, err
	} else if message == nil {
		err = Walk(file, request.Encoding, visit)
		return members, err
	}
	for _, a := range message.Files() {
		name := strings.Trim(a.Name[strings.LastIndexAny(a.Name, `/\`)+1:], ". ")
		if err := visit(Entry{Name: name}, func() (io.Reader, error) { return bytes.NewReader(a.Content), nil }); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// openMail returns nil if the file is no mail.
func openMail(file *io.SectionReader, request Request) (*mail.Message, error) {
	start := make([]byte, sniffBytes)
	n, _ := file.ReadAt(start, 0) // a short file has a short start
	switch start = start[:n]; {
	case bytes.HasPrefix(start, []byte(compound.Magic)):
		root, err := compound.Open(file)
		if err != nil || !msg.Is(root) {
			return nil, err
		}
		return msg.Read(root)
	case mail.IsNamed(request.Name) && mail.Is(start):
		content, err := io.ReadAll(file)
		if err != nil {
			return nil, errors.New("the file could not be read")
		}
		return mail.Read(content, request.Encoding)
	}
	return nil, nil
}
