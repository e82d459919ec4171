// Package revise changes the text of a DOCX or PPTX file and keeps all else. It must
// run in a child process. Its errors are fit for a model.
package revise

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/ooxml"
)

// Document is a file's text, with the place in the XML of each piece. No change alters it, so it can be written many times.
type Document struct {
	file *ooxml.Package
	// text has a line for each paragraph, tables as Markdown has them, and a NUL after each part.
	text       []byte
	parts      []*part
	paragraphs []*paragraph
	// rows are the tables' rows, by where they start.
	rows map[int]*tableRow
	// fixed are the stretches that stand for structure, in order. An edit may quote them, but not change them.
	fixed []span
	// copies are the stretches that repeat others for older programs, as a text box's fallback does.
	copies []span
	// lastID is the highest id of anything in the parts.
	lastID int
}

// span is a stretch of a Document's text.
type span struct{ from, to int }

type part struct {
	name   string
	source []byte
}

func (p *part) outer(n *ooxml.Node) string {
	if n == nil {
		return ""
	}
	return string(p.source[n.Start:n.End])
}

type paragraph struct {
	span
	part *part
	node *ooxml.Node
	// word tells Word's markup from that of slides and drawings.
	word bool
	runs []*run
	// next is the paragraph that this one joins if its end is deleted, and previous the reverse. Either may be nil.
	next, previous *paragraph
	// followed says that a paragraph or a table comes after it in its place.
	followed bool
	// holdsObject says that it has more than text, such as a picture.
	holdsObject bool
}

type run struct {
	span
	node *ooxml.Node
	// wrappers lie between the paragraph and the run, outermost first: links, tracked insertions and the like.
	wrappers []*ooxml.Node
	// controls are the content controls around it, and field the innermost field.
	controls []*ooxml.Node
	field    *field
	pieces   []piece
}

// piece is one child of a run. One that is no text has an empty span.
type piece struct {
	span
	node *ooxml.Node
	// field is set for the markup that makes one.
	field *field
}

// field is the stretch that a field shows, such as a reference to a clause. simple is its element, if it is just one.
type field struct {
	span
	simple *ooxml.Node
}

// Reach says which of a file's parts count.
type Reach []string

var (
	// Content is what a reader takes for the file's text, by the types of the relations that lead there.
	Content = Reach{"header", "footer", "footnotes", "endnotes", "slide", "notesSlide", "diagramData", "diagramDrawing"}
	// Everything also has the layouts of slides, the titles of charts and a workbook's text boxes.
	Everything = append(Reach{"slideLayout", "slideMaster", "worksheet", "drawing", "chart"}, Content...)
)

// Open reads a file's text.
func Open(file *ooxml.Package, reach Reach) (*Document, error) {
	d := &Document{file: file, rows: map[int]*tableRow{}}
	queue := []ooxml.Relation{{Target: file.Main()}}
	seen := map[string]bool{file.Main(): true}
	for ; len(queue) > 0; queue = queue[1:] {
		if err := d.readPart(queue[0]); err != nil {
			return nil, err
		}
		relations, err := file.Relations(queue[0].Target)
		if err != nil {
			return nil, err
		}
		for _, relation := range relations {
			if slices.Contains(reach, relation.Type) && file.Has(relation.Target) && !seen[relation.Target] {
				queue, seen[relation.Target] = append(queue, relation), true
			}
		}
	}
	return d, nil
}

// Ending returns ".docx", ".pptx" or ".xlsx" for what a file is, whatever its name.
func Ending(file *ooxml.Package) string {
	switch name := path.Base(file.Main()); {
	case strings.HasPrefix(name, "workbook"):
		return ".xlsx"
	case strings.HasPrefix(name, "presentation"):
		return ".pptx"
	}
	return ".docx"
}

// Text returns the text that a Change's offsets count in.
func (d *Document) Text() string { return string(d.text) }

func (d *Document) readPart(relation ooxml.Relation) error {
	if relation.Type == "worksheet" { // it only leads to drawings
		return nil
	}
	source, err := d.file.Bytes(relation.Target)
	if err != nil {
		return err
	}
	root, err := ooxml.Stream(bytes.NewReader(source), "", nil)
	if err != nil {
		return err
	}
	r := reader{Document: d, part: &part{relation.Target, source}, word: slices.Contains([]string{"document", "hdr", "ftr", "footnotes", "endnotes"}, root.Name)}
	d.parts = append(d.parts, r.part)
	d.noteIDs(root)
	for r.boxes = []box{{root, relation.Type == "diagramDrawing"}}; len(r.boxes) > 0; r.boxes = r.boxes[1:] {
		from := len(d.text)
		r.separator = ""
		r.blocks(r.boxes[0].node, nil)
		if d.addFixed("\x00"); r.boxes[0].isCopy {
			d.copies = append(d.copies, span{from, len(d.text)})
		}
	}
	return nil
}

func (d *Document) noteIDs(node *ooxml.Node) {
	// The ids of content controls are random and huge, and are no attribute of that name.
	if id, err := strconv.Atoi(node.Attr("id")); err == nil && id < 1<<30 {
		d.lastID = max(d.lastID, id)
	}
	for _, child := range node.Children {
		d.noteIDs(child)
	}
}

func (d *Document) addFixed(text string) {
	if text != "" {
		d.fixed = append(d.fixed, span{len(d.text), len(d.text) + len(text)})
		d.text = append(d.text, text...)
	}
}

// overlaps reports whether any of the ordered spans shares a byte with s.
func overlaps(spans []span, s span) bool {
	i, _ := slices.BinarySearchFunc(spans, s.from+1, func(a span, at int) int { return a.to - at })
	return i < len(spans) && spans[i].from < s.to
}

// paragraphAt returns the paragraph that has an offset within it or at either end, or nil.
func (d *Document) paragraphAt(at int) *paragraph {
	i, _ := slices.BinarySearchFunc(d.paragraphs, at, func(p *paragraph, at int) int { return p.to - at })
	if i == len(d.paragraphs) || d.paragraphs[i].from > at {
		return nil
	}
	return d.paragraphs[i]
}

// runAt returns the run that holds the byte at an offset, or nil.
func (p *paragraph) runAt(at int) *run {
	i, _ := slices.BinarySearchFunc(p.runs, at+1, func(r *run, at int) int { return r.to - at })
	if i == len(p.runs) || p.runs[i].from > at {
		return nil
	}
	return p.runs[i]
}

// longestRun has the paragraph's usual look. It is nil if there is no text.
func (p *paragraph) longestRun() (longest *run) {
	most := 0
	for _, r := range p.runs {
		if r.to-r.from > most {
			longest, most = r, r.to-r.from
		}
	}
	return longest
}

func (p *paragraph) endsSection() bool { return p.node.Child("pPr", "sectPr") != nil }
