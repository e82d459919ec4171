// Package docx writes Markdown as a Word document, in a child process. Its errors are fit for a model.
package docx

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark/ast"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/markdown"
	"skillgate/internal/format/ooxml"
)

const (
	mainPart   = "word/document.xml"
	namespace  = `xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"`
	typePrefix = "application/vnd.openxmlformats-officedocument.wordprocessingml."
	// The page is A4. Lengths are in twentieths of a point.
	pageWidth, pageHeight, pageMargin = 11906, 16838, 1440
	textWidth                         = pageWidth - 2*pageMargin
)

// Request is a document to write.
type Request struct {
	Markdown string
	// Pictures holds a PNG or JPEG for each path that PicturesJob has listed.
	Pictures map[string][]byte
}

// Job writes the document to its output.
var Job = child.Job[Request, struct{}]{Name: "docx", MemoryMB: 512, Timeout: 30 * time.Second,
	Do: func(r Request, parent child.Parent) (struct{}, error) { return struct{}{}, write(parent.Output, r) }}

// PicturesJob lists the paths of the pictures in Markdown, each once.
var PicturesJob = child.Job[string, []string]{Name: "docx-pictures", MemoryMB: 256, Timeout: 30 * time.Second,
	Do: func(source string, _ child.Parent) (paths []string, err error) {
		_, root := markdown.Tree(source)
		err = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if image, ok := node.(*ast.Image); ok && entering && !slices.Contains(paths, picturePath(image)) {
				paths = append(paths, picturePath(image))
			}
			return ast.WalkContinue, nil
		})
		return paths, err
	}}

// document is one that is being written.
type document struct {
	source    []byte
	pictures  map[string][]byte
	body      strings.Builder
	relations ooxml.Relations
	media     []ooxml.Part
	// embedded holds the relation of each picture that is among the media.
	embedded map[string]string
	drawings int
	lists    []list
	// err is the first failure.
	err error
}

func write(out io.Writer, r Request) error {
	d := &document{pictures: r.Pictures, embedded: map[string]string{}}
	d.relate("styles", "styles.xml")
	d.relate("numbering", "numbering.xml")
	d.relate("settings", "settings.xml")
	var root ast.Node
	d.source, root = markdown.Tree(r.Markdown)
	if d.blocks(root, place{}); d.err != nil {
		return d.err
	}
	types := `<Default Extension="png" ContentType="image/png"/><Default Extension="jpeg" ContentType="image/jpeg"/>` +
		`<Override PartName="/` + mainPart + `" ContentType="` + typePrefix + `document.main+xml"/>`
	for _, name := range []string{"styles", "numbering", "settings"} {
		types += `<Override PartName="/word/` + name + `.xml" ContentType="` + typePrefix + name + `+xml"/>`
	}
	page := fmt.Sprintf(`<w:sectPr><w:pgSz w:w="%d" w:h="%d"/><w:pgMar w:top="%d" w:right="%[3]d" w:bottom="%[3]d" w:left="%[3]d" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>`,
		pageWidth, pageHeight, pageMargin)
	return ooxml.Write(out, nil, append([]ooxml.Part{
		ooxml.ContentTypes(types),
		ooxml.Relations{{ID: "rId1", Type: "officeDocument", Target: mainPart}}.Part(""),
		ooxml.XMLPart(mainPart, `<w:document `+namespace+` xmlns:r="`+ooxml.RelationsURI+`"><w:body>`+d.body.String()+page+`</w:body></w:document>`),
		d.relations.Part(mainPart),
		ooxml.XMLPart("word/styles.xml", styles()),
		ooxml.XMLPart("word/numbering.xml", numbering(d.lists)),
		// Without this, Word opens the file in its compatibility mode.
		ooxml.XMLPart("word/settings.xml", `<w:settings `+namespace+`><w:compat>`+
			`<w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat></w:settings>`),
	}, d.media...))
}

// relate adds a relation of the main part, and returns its id.
func (d *document) relate(kind, target string) string {
	id := fmt.Sprint("rId", len(d.relations)+1)
	d.relations = append(d.relations, ooxml.Relation{ID: id, Type: kind, Target: target})
	return id
}

func (d *document) add(format string, args ...any) { fmt.Fprintf(&d.body, format, args...) }
