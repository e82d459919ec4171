// Package ooxml reads and writes the ZIP archives of XML parts that DOCX, XLSX
// and PPTX files are. Its errors are fit for a model to read.
package ooxml

import (
	"archive/zip"
	"errors"
	"io"
	"net/url"
	"os"
	"path"
	"strings"
)

const (
	// maxUnpackedBytes is the most that the XML parts of one file may hold. A sheet
	// of a million cells has about 40 MB.
	maxUnpackedBytes = 256 << 20
	// A part past smallPartBytes may be maxRatio times its packed size. Sheets reach about 30.
	smallPartBytes = 16 << 20
	maxRatio       = 150
	maxParts       = 20_000
)

// The reasons for which a file is refused.
var (
	ErrDamaged = errors.New("the file is damaged or incomplete: ask the sender to save it anew and send it again")
	ErrBomb    = errors.New("the file unpacks to too large a size, as a zip bomb does: ask the sender for a smaller file, or for the part that matters")
)

// Package is an open file.
type Package struct {
	archive *zip.Reader
	parts   map[string]*zip.File // by lower-case name
}

// Open checks the sizes that the archive declares. archive/zip holds each part to its own.
func Open(file io.ReaderAt, size int64) (*Package, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, ErrDamaged
	}
	if len(archive.File) > maxParts {
		return nil, ErrBomb
	}
	p := &Package{archive: archive, parts: map[string]*zip.File{}}
	var unpacked uint64
	for _, part := range archive.File {
		bytes := part.UncompressedSize64
		if ending := strings.ToLower(path.Ext(part.Name)); ending == ".xml" || ending == ".rels" {
			unpacked += bytes
		}
		if max(bytes, unpacked) > maxUnpackedBytes || bytes > smallPartBytes && bytes/maxRatio > part.CompressedSize64 {
			return nil, ErrBomb
		}
		p.parts[partKey(part.Name)] = part
	}
	return p, nil
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// Has reports whether there is a part of that name.
func (p *Package) Has(name string) bool { return p.parts[partKey(name)] != nil }

// Reader opens a part.
func (p *Package) Reader(name string) (io.ReadCloser, error) {
	if !p.Has(name) {
		return nil, ErrDamaged
	}
	reader, err := p.parts[partKey(name)].Open()
	if err != nil {
		return nil, ErrDamaged
	}
	return reader, nil
}

// Bytes returns the whole of a part.
func (p *Package) Bytes(name string) ([]byte, error) {
	reader, err := p.Reader(name)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content := make([]byte, p.parts[partKey(name)].UncompressedSize64)
	if _, err := io.ReadFull(reader, content); err != nil {
		return nil, ErrDamaged
	}
	return content, nil
}

// Tree returns a part's root element. The empty name, which stands for an
// optional part that is absent, gives nil.
func (p *Package) Tree(name string) (*Node, error) {
	if name == "" {
		return nil, nil
	}
	return p.Stream(name, "", nil)
}

// Stream is the function Stream for a part.
func (p *Package) Stream(name, container string, visit func(*Node) error) (*Node, error) {
	reader, err := p.Reader(name)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return Stream(reader, container, visit)
}

// Relation leads from a part to another, or to an address outside the file.
type Relation struct {
	ID string
	// Type is the last segment of the type's URI, such as "worksheet".
	Type   string
	Target string
}

// Relations are those of one part.
type Relations []Relation

// RelationsPart names the part that holds a part's relations.
func RelationsPart(name string) string {
	folder, file := path.Split(name)
	return folder + "_rels/" + file + ".rels"
}

// Relations returns those of a part, or of the package for the empty name.
func (p *Package) Relations(name string) (Relations, error) {
	if !p.Has(RelationsPart(name)) {
		return nil, nil
	}
	root, err := p.Tree(RelationsPart(name))
	var relations Relations
	for _, node := range root.All("Relationship") {
		target := node.Attr("Target")
		if node.Attr("TargetMode") != "External" {
			if !strings.HasPrefix(target, "/") {
				target = path.Join(path.Dir(name), target)
			}
			if unescaped, err := url.PathUnescape(target); err == nil && !p.Has(target) {
				target = unescaped
			}
			target = strings.TrimPrefix(target, "/")
		}
		relations = append(relations, Relation{ID: node.Attr("Id"), Type: path.Base(node.Attr("Type")), Target: target})
	}
	return relations, err
}

// Target returns where the relation with that id leads, or "".
func (r Relations) Target(id string) string {
	for _, relation := range r {
		if relation.ID == id {
			return relation.Target
		}
	}
	return ""
}

// OfType returns where the first relation of a type leads, or "".
func (r Relations) OfType(kind string) string {
	for _, relation := range r {
		if relation.Type == kind {
			return relation.Target
		}
	}
	return ""
}

// Main names the part that the file starts at, such as "word/document.xml", or is "".
func (p *Package) Main() string {
	relations, _ := p.Relations("") // a damaged list names no part
	if main := relations.OfType("officeDocument"); main != "" {
		return main
	}
	for _, usual := range []string{"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
		if p.Has(usual) {
			return usual
		}
	}
	return ""
}

// Whole returns a reader of an open file that leaves its offset alone.
func Whole(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.New("the file could not be read")
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}
