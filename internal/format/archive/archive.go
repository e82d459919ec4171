// Package archive lists and unpacks ZIP, tar and gzip files, and the attachments of a mail, in a child process.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

const (
	// maxEntries and maxBytes limit what one archive holds.
	maxEntries = 10_000
	maxBytes   = 2 << 30
	// Past smallBytes, an archive may unpack to maxRatio times its size. Logs reach about 50.
	smallBytes = 16 << 20
	maxRatio   = 200
	// sniffBytes is the size of a tar file's header.
	sniffBytes = 512

	zipMagic, emptyZipMagic, gzipMagic = "PK\x03\x04", "PK\x05\x06", "\x1f\x8b\x08"
)

var (
	errTooMany = fmt.Errorf("the archive holds more than %d files and folders: ask the sender for the part that matters", maxEntries)
	errMethod  = errors.New("the archive is packed by a method other than Deflate, such as Deflate64 or LZMA, which cannot be unpacked: ask the sender for the files in it")
	errOther   = errors.New("the file is not a ZIP, tar or gzip archive, nor a mail; for a RAR, 7-Zip or XZ archive, ask the sender for a ZIP")
)

// Kind says what an entry is.
type Kind uint8

// The kinds of entries. Special is a link, a device or a FIFO.
const (
	File Kind = iota
	Folder
	Special
)

// Entry is one thing in an archive.
type Entry struct {
	// Name is as the archive has it, and may lead anywhere. It is empty for the one file in a gzip file.
	Name string
	Kind Kind
	// Size is -1 if only unpacking would tell.
	Size int64
}

// Visit is given each entry. Its content can be opened only during the call.
type Visit func(entry Entry, open func() (io.Reader, error)) error

// Is reports whether a file starts as an archive does.
func Is(start []byte) bool {
	return isZip(start) || isTar(start) || bytes.HasPrefix(start, []byte(gzipMagic)) || isBzip2(start)
}

func isZip(start []byte) bool {
	return bytes.HasPrefix(start, []byte(zipMagic)) || bytes.HasPrefix(start, []byte(emptyZipMagic))
}

func isTar(start []byte) bool {
	magic := string(start[min(len(start), 257):min(len(start), 265)])
	return magic == "ustar\x0000" || magic == "ustar  \x00"
}

func isBzip2(start []byte) bool {
	return len(start) > 10 && string(start[:3]) == "BZh" && string(start[4:10]) == "1AY&SY"
}

// Walk visits an archive's entries, apart from what macOS adds for itself. encoding, which may be empty, is that of names that are not UTF-8.
func Walk(file *io.SectionReader, encoding string, visit Visit) error {
	names, err := newNameDecoder(encoding)
	if err != nil {
		return err
	}
	count := 0
	counted := func(entry Entry, open func() (io.Reader, error)) error {
		if count++; count > maxEntries {
			return errTooMany
		} else if isMacMetadata(entry.Name) {
			return nil
		}
		return visit(entry, open)
	}
	room := min(max(smallBytes, maxRatio*file.Size()), maxBytes)
	buffered := bufio.NewReader(io.NewSectionReader(file, 0, file.Size()))
	start, _ := buffered.Peek(sniffBytes) // a short file has a short start
	var unpacked io.Reader = buffered
	switch {
	case isTar(start):
	case isZip(start):
		return walkZip(file, names, room, counted)
	case isBzip2(start):
		unpacked = bzip2.NewReader(buffered)
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		if unpacked, err = gzip.NewReader(buffered); err != nil {
			return ooxml.ErrDamaged
		}
	default:
		return errOther
	}
	stream := bufio.NewReader(&bounded{unpacked, &room})
	if start, _ = stream.Peek(sniffBytes); !isTar(start) {
		return counted(Entry{Size: -1}, func() (io.Reader, error) { return stream, nil })
	}
	return walkTar(stream, names, room, counted)
}

func isMacMetadata(name string) bool {
	base := name[strings.LastIndex(name, "/")+1:]
	return strings.HasPrefix(name, "__MACOSX/") || base == ".DS_Store" || strings.HasPrefix(base, "._")
}

func walkZip(file *io.SectionReader, names nameDecoder, room int64, visit Visit) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return ooxml.ErrDamaged
	}
	for _, part := range archive.File {
		entry := Entry{Name: strings.ReplaceAll(names.ofZip(&part.FileHeader), `\`, "/"), Size: int64(min(part.UncompressedSize64, 1<<62))}
		if strings.HasSuffix(entry.Name, "/") || part.Mode().IsDir() {
			entry.Kind = Folder
		} else if part.Mode()&fs.ModeSymlink != 0 { // what was packed from a pipe is a file like any other
			entry.Kind = Special
		}
		err := visit(entry, func() (io.Reader, error) {
			const encrypted = 1
			if part.Flags&encrypted != 0 {
				return nil, flow.ErrPassword
			} else if entry.Size > room {
				return nil, ooxml.ErrBomb
			}
			content, err := part.Open()
			if errors.Is(err, zip.ErrAlgorithm) {
				return nil, errMethod
			} else if err != nil {
				return nil, ooxml.ErrDamaged
			}
			return &bounded{content, &room}, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walkTar counts what the entries hold apart from the stream, since a sparse file is larger than its part of that.
func walkTar(stream io.Reader, names nameDecoder, room int64, visit Visit) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip's checksum is at the end
			return err
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged(err)
		}
		entry := Entry{Name: names.decode(header.Name), Size: header.Size}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeDir:
			entry.Kind = Folder
		case tar.TypeReg, tar.TypeGNUSparse:
		default:
			entry.Kind = Special
		}
		if err := visit(entry, func() (io.Reader, error) { return &bounded{archive, &room}, nil }); err != nil {
			return err
		}
	}
}

// bounded takes what it reads from a room that several readers share, and words its errors for a model.
type bounded struct {
	io.Reader
	room *int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if *b.room -= int64(n); *b.room < 0 {
		return 0, ooxml.ErrBomb
	} else if err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	if errors.Is(err, ooxml.ErrBomb) {
		return err
	}
	return ooxml.ErrDamaged
}
