// Package odf reads OpenDocument texts, spreadsheets and presentations.
package odf

import (
	"bufio"
	"encoding/xml"
	"errors"
	"io"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

const (
	contentPart, stylesPart, manifestPart = "content.xml", "styles.xml", "META-INF/manifest.xml"
	// maxDepth limits how deep elements nest, and how long a chain of styles is.
	maxDepth = 256
)

// errOther is an OpenDocument file of a kind that has no reader.
var errOther = errors.New("the file is an OpenDocument formula, chart or database, which cannot be read: ask the sender for a PDF")

// Document has Text, Slides or a Book, by the kind of its file.
type Document struct {
	Text   []flow.Block
	Slides []Slide
	Book   *cells.Book
}

// Slide is a page of a presentation or a drawing.
type Slide struct {
	Hidden         bool
	Content, Notes []flow.Block
}

// Is reports whether a ZIP file is an OpenDocument file.
func Is(file *ooxml.Package) bool {
	return file.Has(contentPart) && (file.Has("mimetype") || file.Has(manifestPart))
}

// Read reads a file of which Is holds.
func Read(file *ooxml.Package) (Document, error) {
	if manifest, _ := parse(file, manifestPart, nil); manifest.First("encryption-data") != nil { // the rest is readable without a manifest
		return Document{}, flow.ErrPassword
	}
	common, err := parse(file, stylesPart, nil)
	if err != nil {
		return Document{}, err
	}
	known := styles{}
	known.add(common)
	text := &textReader{styles: known, counts: map[string]*counters{}, answers: map[string]string{}}
	// Headers come first, since the two parts use the same names for different automatic styles.
	margins := text.margins(common.Child("master-styles"))
	book := &bookReader{text: text}
	root, err := parse(file, contentPart, func(open []*ooxml.Node, closed *ooxml.Node) (bool, error) {
		if closed.Name == "automatic-styles" || closed.Name == "font-face-decls" {
			known.add(closed)
		} else if len(open) > 0 && open[len(open)-1].Name == "form" && closed.Attr("id") != "" {
			text.answers[closed.Attr("id")] = controlAnswer(closed)
		}
		// Above a sheet are the document, its body and the spreadsheet.
		if len(open) < 3 || open[2].Name != "spreadsheet" {
			return false, nil
		}
		return book.take(open[3:], closed)
	})
	if err != nil {
		return Document{}, err
	}
	switch body := root.Child("body"); {
	case body.Child("spreadsheet") != nil:
		return Document{Book: &book.Book}, nil
	case body.Child("text") != nil:
		return Document{Text: append(text.blocks(body.Child("text")), margins)}, nil
	case body.First("page") != nil:
		return Document{Slides: text.slides(body.All("page"))}, nil
	case body == nil && root != nil && root.Name != "math":
		return Document{}, ooxml.ErrDamaged
	}
	return Document{}, errOther
}

func (t *textReader) slides(pages []*ooxml.Node) (slides []Slide) {
	for _, page := range pages {
		slides = append(slides, Slide{
			Hidden:  t.styles.property("drawing-page", page.Attr("style-name"), "drawing-page-properties", "visibility") == "hidden",
			Content: t.blocks(page), Notes: t.blocks(page.Child("notes")),
		})
	}
	return slides
}

// parse reads a part, or returns nil if it is absent. Text and elements mix, so each piece of text is a
// child without a name. An element that take accepts is not kept, so that a large sheet needs little memory.
func parse(file *ooxml.Package, part string, take func(open []*ooxml.Node, closed *ooxml.Node) (bool, error)) (*ooxml.Node, error) {
	if !file.Has(part) {
		return nil, nil
	}
	source, err := file.Reader(part)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	decoder := xml.NewDecoder(bufio.NewReaderSize(source, 64<<10))
	var open []*ooxml.Node
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 0 && part != contentPart {
			return nil, nil
		} else if err != nil || len(open) > maxDepth {
			return nil, ooxml.ErrDamaged
		}
		var node *ooxml.Node
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, &ooxml.Node{Name: token.Name.Local, Prefix: token.Name.Space, Attrs: token.Attr})
		case xml.CharData:
			node = &ooxml.Node{Text: string(token)}
		case xml.EndElement:
			if len(open) == 0 || open[len(open)-1].Name != token.Name.Local {
				return nil, ooxml.ErrDamaged
			}
			if node, open = open[len(open)-1], open[:len(open)-1]; len(open) == 0 {
				return node, nil
			} else if take == nil {
				break
			}
			if taken, err := take(open, node); err != nil {
				return nil, err
			} else if taken {
				node = nil
			}
		}
		if node != nil && len(open) > 0 {
			open[len(open)-1].Children = append(open[len(open)-1].Children, node)
		}
	}
}

// children is safe on an absent element.
func children(node *ooxml.Node) []*ooxml.Node {
	if node == nil {
		return nil
	}
	return node.Children
}

// ownText returns the text that stands directly in an element.
func ownText(node *ooxml.Node) string {
	var text []byte
	for _, child := range children(node) {
		text = append(text, child.Text...)
	}
	return string(text)
}
