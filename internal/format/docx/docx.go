// Package docx writes Markdown as a Word document, in a child process. Its errors are fit for a model.
package docx

import (
	"fmt"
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
	// firstDrawingID leaves room for the drawings of a letterhead.
	firstDrawingID = 1000
	// Without a template, the page is A4. Lengths are in twentieths of a point.
	pageWidth, pageHeight, pageMargin = 11906, 16838, 1440
)

// Request is a document to write.
type Request struct {
	Markdown string
	// Pictures holds a PNG or JPEG for each path that PicturesJob has listed.
	Pictures map[string][]byte
}

// Job writes the document to its output. Its one file, if it has any, is the template.
var Job = child.Job[Request, struct{}]{Name: "docx", MemoryMB: 512, Timeout: 30 * time.Second,
	Do: func(r Request, parent child.Parent) (struct{}, error) { return struct{}{}, write(parent, r) }}

// PicturesJob lists the paths of the pictures in Markdown, each once.
var PicturesJob = child.Job[string, []string]{Name: "docx-pictures", MemoryMB: 256, Timeout: 30 * time.Second,
	Do: func(source string, _ child.Parent) (paths []string, err error) {
		_, root := markdown.Tree(source)
		err = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if image, ok := node.(*ast.Image); ok && entering && !slices.Contains(paths, markdown.PicturePath(image)) {
				paths = append(paths, markdown.PicturePath(image))
			}
			return ast.WalkContinue, nil
		})
		return paths, err
	}}

// document is one that is being written.
type document struct {
	template
	source   []byte
	pictures map[string][]byte
	body     strings.Builder
	// embedded holds the relation of each picture that is among the media.
	embedded map[string]string
	drawings int
	lists    []list
	// err is the first failure.
	err error
}

func write(parent child.Parent, r Request) (err error) {
	d := &document{pictures: r.Pictures, embedded: map[string]string{}, drawings: firstDrawingID}
	if err := d.open(parent.Files); err != nil {
		return err
	}
	var root ast.Node
	d.source, root = markdown.Tree(r.Markdown)
	if d.blocks(root, place{}); d.err != nil {
		return d.err
	}
	if err := d.addLists(d.lists); err != nil {
		return err
	}
	d.draft.Put(ooxml.XMLPart(d.main, d.before+d.body.String()+d.after), typePrefix+"document.main+xml")
	return d.draft.Write(parent.Output)
}

func (d *document) add(format string, args ...any) { fmt.Fprintf(&d.body, format, args...) }
