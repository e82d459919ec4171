package library

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"skillgate/config"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/charset"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/webpage"
	"skillgate/internal/ops"
	"skillgate/internal/search"
)

const (
	maxFiles = 200_000
	// maxTextBytes is how much of one file's text is read.
	maxTextBytes = 16 << 20
	// A longer line than maxLineBytes is broken, so that any line fits a page.
	maxLineBytes = 2000
)

var (
	errPicture = errors.New("it is a picture, and its words are not read")
	errNotText = errors.New("it is neither a document nor text in UTF-8 or UTF-16: if it is text, it must be saved again as UTF-8")
	errHidden  = errors.New("hidden files are not part of the library")
)

// folder is a library's files on disk. Its errors show no path of the host.
type folder struct {
	dir  string
	root *sandbox.Root
	// programs is the root in whose ProgramDir the chats keep the compiled PDF engine.
	programs    *sandbox.Root
	libreOffice *libreoffice.Program
}

// openFolder keeps the bot's own files and the chats' out of the library, should it hold them.
func openFolder(c *config.Config, dir string) (folder, error) {
	forbidden := append([]string{ops.StoreDir(c), ops.FilesStateDir(c), c.Skills.Dir}, ops.SecretPaths(c)...)
	chats, _, perSession := strings.Cut(c.Files.Dir, "{session}")
	if perSession {
		forbidden = append(forbidden, filepath.Dir(chats+"x"))
	} else if !isWithin(dir, chats) {
		forbidden = append(forbidden, chats)
	}
	box, err := sandbox.New(sandbox.Options{Dir: dir, Forbidden: forbidden})
	if err != nil {
		return folder{}, err
	}
	programs, err := sandbox.New(sandbox.Options{Dir: dir, StateDir: ops.FilesStateDir(c)})
	if err != nil {
		return folder{}, err
	}
	return folder{dir, box.For(""), programs.For(""), libreoffice.New(ops.PrivatePaths(c))}, nil
}

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func hasEnding(name string, endings ...string) bool {
	return slices.Contains(endings, strings.ToLower(filepath.Ext(name)))
}

// isHidden also knows the lock files of Office, and what Windows leaves in a folder.
func isHidden(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "Thumbs.db" || name == "desktop.ini" {
			return true
		}
	}
	return false
}

// versionOf changes with a file, and with how files are read. It has nothing that differs between nodes.
func versionOf(size int64, changed time.Time) string {
	return fmt.Sprint(document.Format, size, " ", changed.UnixNano())
}

// entry is what the index has, or is to have, of a file.
type entry struct{ version, problem string }

// unreadable is the version of what cannot even be opened.
const unreadable = "unreadable"

func (f folder) check() error {
	if _, err := os.Stat(f.dir); errors.Is(err, fs.ErrNotExist) {
		return errors.New("its folder does not exist")
	}
	if _, err := f.root.List("."); err != nil {
		return fmt.Errorf("its folder cannot be read: %w", err)
	}
	return nil
}

// list returns the folder's files by their paths. A folder or link that cannot be followed is listed with its problem.
func (f folder) list(ctx context.Context) (map[string]entry, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	files := map[string]entry{}
	return files, f.root.Walk(".", func(name string, info fs.FileInfo) (err error) {
		if isHidden(name) {
			return fs.SkipDir
		}
		switch {
		case len(files) == maxFiles:
			return fmt.Errorf("its folder has over %d files", maxFiles)
		case !utf8.ValidString(name):
			name, err = strings.ToValidUTF8(name, "?"), errors.New("its name is not UTF-8")
		case info.IsDir():
			_, err = f.root.List(name)
		case info.Mode()&fs.ModeSymlink != 0:
			if info, err = f.root.Stat(name); err == nil && info.IsDir() {
				err = errors.New("a link to a folder is not followed")
			}
		}
		if err != nil {
			files[name] = entry{unreadable, err.Error()}
		} else if !info.IsDir() {
			files[name] = entry{version: versionOf(info.Size(), info.ModTime())}
		}
		return ctx.Err()
	})
}

// version is empty for a file that has gone.
func (f folder) version(path string) string {
	info, err := f.root.Stat(path)
	if err != nil {
		return ""
	}
	return versionOf(info.Size(), info.ModTime())
}

// open also returns the path as the index has it.
func (f folder) open(path string) (*sandbox.File, string, error) {
	place, err := f.root.Resolve(path)
	if err != nil {
		return nil, "", err
	}
	if isHidden(place.Name) {
		return nil, "", errHidden
	}
	file, err := f.root.Open(path)
	return file, place.Name, err
}

// openTyped is open for a path that a model wrote. It may look like a file's and have other characters:
// a Mac saves "ü" as two, and many names have a no-break space or a full-width bracket.
func (f folder) openTyped(path string) (*sandbox.File, string, error) {
	file, name, err := f.open(path)
	if !errors.Is(err, sandbox.ErrNotFound) {
		return file, name, err
	}
	found := "."
	for step := range strings.SplitSeq(name, "/") {
		names, _ := f.root.List(found) // what cannot be listed holds no match
		var alike []string
		for _, other := range names {
			if other = strings.TrimSuffix(other, "/"); norm.NFKC.String(other) == norm.NFKC.String(step) {
				alike = append(alike, other)
			}
		}
		if len(alike) == 1 {
			step = alike[0]
		}
		found = filepath.Join(found, step)
	}
	return f.open(found)
}

// text returns a file's words. gap says what of the file they lack.
func (f folder) text(ctx context.Context, reader child.Person, name string, file *sandbox.File) (text, gap string, err error) {
	start := make([]byte, picture.SniffBytes)
	n, _ := file.ReadAt(start, 0) // a failure comes again below
	var content cappedBuffer
	converter := document.Converter{Root: f.programs, For: reader, LibreOffice: f.libreOffice}
	switch {
	case picture.Is(start[:n]):
		return "", "", errPicture
	case document.Is(name, start[:n]):
		var info document.Info
		info, err = converter.ConvertFile(ctx, file, &content)
		if count := len(info.PagesWithoutText); count > 0 {
			gap = fmt.Sprintf("%d page(s) have no text, as in a scan; the first is page %d", count, info.PagesWithoutText[0])
		} else if info.FilesNotRead > 0 {
			gap = fmt.Sprintf("%d file(s) within it are not read", info.FilesNotRead)
		}
	case hasEnding(name, ".html", ".htm", ".xhtml"):
		var page webpage.Page
		page, err = webpage.Job.Run(ctx, webpage.Request{HTML: true, Full: true, Rendered: true}, child.Call{For: reader, Streams: child.Streams{Input: file}})
		if err == nil {
			_, err = io.WriteString(&content, page.Text)
		}
	default:
		decoded, _ := charset.Decode(file, "") // UTF-8 is a known encoding
		_, err = io.Copy(&content, io.LimitReader(decoded, maxTextBytes+1))
	}
	if err != nil {
		return "", "", err
	}
	if content.full {
		gap = fmt.Sprintf("only the first %d MB of its text are read", maxTextBytes>>20)
		content.bytes = content.bytes[:search.Break(string(content.bytes), maxTextBytes-1)]
	}
	if !utf8.Valid(content.bytes) || bytes.IndexByte(content.bytes, 0) >= 0 {
		return "", "", errNotText
	}
	return breakLongLines(string(content.bytes)), gap, nil
}

// cappedBuffer drops what comes after maxTextBytes.
type cappedBuffer struct {
	bytes []byte
	full  bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	room := maxTextBytes - len(b.bytes)
	b.bytes, b.full = append(b.bytes, p[:min(len(p), room)]...), b.full || len(p) > room
	return len(p), nil
}

func breakLongLines(text string) string {
	var broken strings.Builder
	for line := range strings.Lines(text) {
		for len(line) > maxLineBytes {
			at := search.Break(line, maxLineBytes)
			broken.WriteString(line[:at] + "\n")
			line = line[at:]
		}
		broken.WriteString(line)
	}
	return broken.String()
}
