// Package compound opens the container of Office's old binary files: DOC, XLS and MSG.
package compound

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/richardlehane/mscfb"

	"skillgate/internal/format/ooxml"
)

// Magic starts every compound file.
const Magic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// Storage is a folder within a file. Names are in lower case.
type Storage struct {
	Streams  map[string]Bytes
	Storages map[string]*Storage
}

func newStorage() *Storage {
	return &Storage{Streams: map[string]Bytes{}, Storages: map[string]*Storage{}}
}

// Open reads a whole file into memory. A stream that cannot be read is left out.
func Open(file *io.SectionReader) (root *Storage, err error) {
	defer func() {
		if recover() != nil { // the library trusts some of the file's numbers
			root, err = nil, ooxml.ErrDamaged
		}
	}()
	reader, err := mscfb.New(padded{file})
	if err != nil {
		return nil, ooxml.ErrDamaged
	}
	root, room := newStorage(), file.Size()
	for _, entry := range reader.File[1:] {
		if entry.FileInfo().IsDir() || entry.Size < 0 || entry.Size > room {
			continue
		}
		room -= entry.Size
		content := make([]byte, entry.Size)
		if _, err := io.ReadFull(entry, content); err != nil {
			continue
		}
		folder := root
		for _, name := range entry.Path {
			if name = strings.ToLower(name); folder.Storages[name] == nil {
				folder.Storages[name] = newStorage()
			}
			folder = folder.Storages[name]
		}
		folder.Streams[strings.ToLower(entry.Name)] = content
	}
	return root, nil
}

// padded fills up the last sector, which some programs cut short.
type padded struct{ file *io.SectionReader }

func (p padded) ReadAt(into []byte, offset int64) (int, error) {
	const sector = 512
	n, err := p.file.ReadAt(into, offset)
	if errors.Is(err, io.EOF) && offset+int64(len(into)) <= (p.file.Size()+sector-1)/sector*sector {
		clear(into[n:])
		return len(into), nil
	}
	return n, err
}

// Bytes is little-endian data. What lies outside it reads as zero, or as empty.
type Bytes []byte

// Slice returns up to length bytes from an offset.
func (b Bytes) Slice(offset, length int) Bytes {
	if offset < 0 || offset > len(b) || length < 0 {
		return nil
	}
	return b[offset : offset+min(length, len(b)-offset)]
}

// From returns all from an offset.
func (b Bytes) From(offset int) Bytes { return b.Slice(offset, len(b)) }

// U64 returns the eight bytes at an offset.
func (b Bytes) U64(offset int) uint64 {
	var value [8]byte
	copy(value[:], b.From(offset))
	return binary.LittleEndian.Uint64(value[:])
}

// U8 returns the byte at an offset.
func (b Bytes) U8(offset int) int { return int(uint8(b.U64(offset))) }

// U16 returns the two bytes at an offset.
func (b Bytes) U16(offset int) int { return int(uint16(b.U64(offset))) }

// I32 returns the four bytes at an offset, with their sign.
func (b Bytes) I32(offset int) int { return int(int32(b.U64(offset))) }

// UTF16 decodes all of the bytes.
func (b Bytes) UTF16() string {
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(b[2*i:])
	}
	return string(utf16.Decode(units))
}
