package ooxml

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
)

// RelationsURI is the namespace of r:id, and starts the type of a relation.
const RelationsURI = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

// XMLPart makes a part of a root element.
func XMLPart(name, markup string) Part {
	return Part{name, []byte(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n" + markup)}
}

// ContentTypes makes the part that gives each other its type. It knows those of plain XML and relations.
func ContentTypes(markup string) Part {
	return XMLPart("[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Default Extension="xml" ContentType="application/xml"/>`+markup+`</Types>`)
}

// Markup writes the relation. Its Target is an address for a hyperlink, and otherwise relative to the part.
func (r Relation) Markup() string {
	mode := ""
	if r.Type == "hyperlink" {
		mode = ` TargetMode="External"`
	}
	return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s"%s/>`, r.ID, RelationsURI, r.Type, Escape(r.Target), mode)
}

// Part makes the part that holds the relations of the named one.
func (r Relations) Part(of string) Part {
	var markup strings.Builder
	for _, relation := range r {
		markup.WriteString(relation.Markup())
	}
	return XMLPart(RelationsPart(of), `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`+markup.String()+`</Relationships>`)
}

// Part is a part to be written. Without Content it is left out.
type Part struct {
	Name    string
	Content []byte
}

// Write writes a file of the given parts and of all others of base, which may be nil.
func Write(out io.Writer, base *Package, parts []Part) error {
	archive := zip.NewWriter(out)
	given := map[string]bool{}
	for _, part := range parts {
		given[partKey(part.Name)] = true
		if part.Content == nil {
			continue
		}
		// The date is the first that ZIP has, as Office writes it.
		writer, err := archive.CreateHeader(&zip.FileHeader{Name: part.Name, Method: zip.Deflate, ModifiedDate: 1<<5 | 1}) // Modified would add a field that Office does not write
		if err == nil {
			_, err = writer.Write(part.Content)
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", part.Name, err)
		}
	}
	if base != nil {
		for _, part := range base.archive.File {
			if given[partKey(part.Name)] || strings.HasSuffix(part.Name, "/") {
				continue
			}
			if err := archive.Copy(part); err != nil {
				return fmt.Errorf("copy %s: %w", part.Name, err)
			}
		}
	}
	return archive.Close()
}
