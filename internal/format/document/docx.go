package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/plaintext"
)

// maxTableColumns is Word's limit.
const maxTableColumns = 63

const trackedDeletions = "text that tracked changes delete: the changes read as accepted"

// wordDocument is a DOCX file being converted. Tracked changes read as accepted.
type wordDocument struct {
	office *ooxml.Package
	out    *writer
	// relations are those of the part that is being read.
	relations ooxml.Relations
	styles    map[string]*ooxml.Node
	comments  map[string]string
	lists     *numbering
	// drawings wait for the end of the paragraph that they are anchored in.
	drawings []*ooxml.Node
	// inHiddenStyle says that the style of the paragraph being read hides its text.
	inHiddenStyle bool
}

func convertWord(office *ooxml.Package, out *writer) error {
	relations, err := office.Relations(office.Main())
	if err != nil {
		return err
	}
	parts := map[string]*ooxml.Node{}
	for _, kind := range []string{"styles", "numbering", "comments"} {
		if parts[kind], err = office.Tree(relations.OfType(kind)); err != nil {
			return err
		}
	}
	d := &wordDocument{office: office, out: out, styles: map[string]*ooxml.Node{}, comments: map[string]string{}, lists: newNumbering(parts["numbering"])}
	for _, style := range parts["styles"].All("style") {
		d.styles[style.Attr("styleId")] = style
	}
	for _, comment := range parts["comments"].All("comment") {
		d.comments[comment.Attr("id")] = commentMark("", comment.Attr("author"), d.plain(comment))
	}
	d.relations = relations
	_, err = office.Stream(office.Main(), "body", func(node *ooxml.Node) error {
		showAnswers(node)
		d.block(node)
		return out.err
	})
	if err != nil {
		return err
	}
	return d.margins(relations)
}

// margins writes the footnotes, endnotes, headers and footers.
func (d *wordDocument) margins(relations ooxml.Relations) error {
	for _, kind := range []string{"footnotes", "endnotes", "header", "footer"} {
		for _, relation := range relations {
			if relation.Type != kind {
				continue
			}
			root, err := d.office.Tree(relation.Target)
			if err == nil {
				d.relations, err = d.office.Relations(relation.Target)
			}
			if err != nil {
				return err
			} else if root == nil {
				continue
			}
			showAnswers(root)
			for _, note := range slices.Concat(root.All("footnote"), root.All("endnote")) {
				if text := plaintext.OneLine(d.plain(note)); text != "" {
					d.out.block(noteMark(note) + ": " + text)
				}
			}
			if !strings.HasSuffix(kind, "notes") {
				d.out.margin(kind, plaintext.OneLine(d.plain(root)))
			}
			d.writeDrawings()
		}
	}
	return nil
}

func noteMark(node *ooxml.Node) string {
	if strings.HasPrefix(node.Name, "endnote") {
		return "[^end" + node.Attr("id") + "]"
	}
	return "[^" + node.Attr("id") + "]"
}

func (d *wordDocument) block(node *ooxml.Node) {
	switch node.Name {
	case "p":
		d.paragraph(node)
	case "tbl":
		d.out.table(d.rows(node))
	case "oMath", "oMathPara":
		d.out.block(equation(node))
	case "altChunk":
		d.out.block(d.out.unread("Inserted document, which Word merges when it next saves the file"))
	case "del", "moveFrom", "Fallback":
	default:
		for _, child := range node.Children {
			d.block(child)
		}
	}
	d.writeDrawings()
}

// writeDrawings writes the text boxes and charts that wait.
func (d *wordDocument) writeDrawings() {
	drawings := d.drawings
	d.drawings = nil
	for _, drawing := range drawings {
		for _, box := range drawing.All("txbxContent") {
			d.block(box)
		}
		writeGraphic(d.office, d.relations, drawing, d.out)
	}
}

func (d *wordDocument) paragraph(p *ooxml.Node) {
	text := d.inline(p)
	if text == "" && p.Child("pPr", "rPr", "del") != nil { // it is deleted, and takes no number
		return
	}
	depth, marker := d.marker(p)
	switch level := d.headingLevel(p); {
	case level > 0:
		d.out.heading(level, strings.TrimPrefix(marker, "-")+" "+text)
	case marker != "":
		d.out.item(depth, marker, text)
	default:
		d.out.block(strings.TrimSpace(text))
	}
}

// property returns the nearest setting of a paragraph's property.
func (d *wordDocument) property(p *ooxml.Node, path ...string) *ooxml.Node {
	for _, node := range d.withStyles(p, p.Child("pPr", "pStyle")) {
		if found := node.Child("pPr").Child(path...); found != nil {
			return found
		}
	}
	return nil
}

// headingLevel is 0 for body text. A style's id depends on Word's language, but its name does not.
func (d *wordDocument) headingLevel(p *ooxml.Node) int {
	id := p.Child("pPr", "pStyle").Attr("val")
	name := strings.ToLower(cmp.Or(d.styles[id].Child("name").Attr("val"), id))
	if number, ok := strings.CutPrefix(name, "heading"); ok {
		if level, err := strconv.Atoi(strings.TrimSpace(number)); err == nil {
			return level
		}
	}
	if outline := d.property(p, "outlineLvl"); outline != nil && outline.Int("val") < listLevels {
		return outline.Int("val") + 1
	} else if name == "title" {
		return 1
	}
	return 0
}

func (d *wordDocument) marker(p *ooxml.Node) (depth int, marker string) {
	depth = d.property(p, "numPr", "ilvl").Int("val")
	return depth, d.lists.next(d.property(p, "numPr", "numId").Attr("val"), depth)
}

func (d *wordDocument) rows(table *ooxml.Node) (rows [][]string) {
	for _, tr := range table.All("tr") {
		if tr.Child("trPr", "del") != nil {
			d.out.leaveOut(trackedDeletions)
			continue
		}
		row := blanks(tr.Child("trPr", "gridBefore").Int("val"))
		for _, tc := range tr.All("tc") {
			row = append(append(row, d.plain(tc)), blanks(tc.Child("tcPr", "gridSpan").Int("val")-1)...)
		}
		rows = append(rows, row)
	}
	return rows
}

func blanks(count int) []string { return make([]string, min(max(count, 0), maxTableColumns)) }

// plain returns the paragraphs within a node as lines, and a table's rows as lines with tabs.
func (d *wordDocument) plain(node *ooxml.Node) string {
	var lines []string
	for _, child := range node.Children {
		switch child.Name {
		case "tbl":
			for _, row := range d.rows(child) {
				lines = append(lines, strings.Join(row, "\t"))
			}
		case "p":
			_, marker := d.marker(child)
			if text := strings.TrimSpace(d.inline(child)); text != "" {
				lines = append(lines, strings.TrimSpace(marker+" "+text))
			}
		default:
			if text := d.plain(child); text != "" {
				lines = append(lines, text)
			}
		}
	}
	return strings.Join(lines, "\n")
}
