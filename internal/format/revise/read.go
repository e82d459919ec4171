package revise

import (
	"slices"
	"strings"

	"skillgate/internal/format/ooxml"
)

// maxColumns is Word's limit.
const maxColumns = 63

// reader adds one part to a Document.
type reader struct {
	*Document
	part *part
	word bool
	// boxes are read in turn, so that a text box follows the text that it floats over.
	boxes []box
	// separator goes before the next paragraph or row.
	separator string
	// fields are those that have begun and not ended.
	fields []*field
	// lastRow is that of the innermost open table, so far.
	lastRow *tableRow
}

type box struct {
	node   *ooxml.Node
	isCopy bool
}

func (r *reader) blocks(parent *ooxml.Node, controls []*ooxml.Node) {
	var previous *paragraph
	for _, node := range parent.Children {
		if previous != nil && (node.Name == "p" || node.Name == "tbl") {
			previous.followed = true
		}
		switch node.Name {
		case "p":
			previous = r.paragraph(node, previous, controls)
			continue
		case "bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd", "proofErr":
			continue // a paragraph may hold these too, so they do not keep two apart
		case "tbl":
			outer := r.lastRow
			r.lastRow = nil
			r.blocks(node, controls)
			r.lastRow = outer
		case "tr":
			if node.Child("trPr", "del") == nil {
				r.row(node, controls)
			}
		case "Fallback":
			r.boxes = append(r.boxes, box{node, true})
		case "sdt":
			r.blocks(node, append(slices.Clip(controls), node))
		default:
			r.blocks(node, controls)
		}
		previous = nil
	}
}

func (r *reader) row(node *ooxml.Node, controls []*ooxml.Node) {
	r.addFixed(r.separator + "|")
	row := &tableRow{span: span{from: len(r.text) - len("|")}, part: r.part, node: node, previous: r.lastRow}
	// As in files_read, the columns that a cell spans show as blank cells.
	addBlanks := func(count int) {
		count = min(max(count, 0), maxColumns)
		r.addFixed(strings.Repeat("  |", count))
		row.columns += count
	}
	addBlanks(node.Child("trPr", "gridBefore").Int("val"))
	for _, node := range node.All("tc") {
		cell, before := tableCell{node: node, column: row.columns}, len(r.paragraphs)
		r.separator = " "
		if r.blocks(node, controls); len(r.paragraphs) > before {
			cell.first = r.paragraphs[before]
		}
		r.addFixed(" |")
		row.cells, row.columns = append(row.cells, cell), row.columns+1
		addBlanks(node.Child("tcPr", "gridSpan").Int("val") - 1)
	}
	if row.previous != nil {
		row.previous.next = row
	}
	row.to, r.rows[row.from], r.lastRow, r.separator = len(r.text), row, row, "\n"
}

func (r *reader) paragraph(node *ooxml.Node, previous *paragraph, controls []*ooxml.Node) *paragraph {
	p := &paragraph{part: r.part, node: node, word: r.word}
	if previous != nil && !previous.endsSection() {
		p.previous, previous.next, r.text = previous, p, append(r.text, '\n')
	} else {
		r.addFixed(r.separator)
	}
	p.from = len(r.text)
	r.inline(p, node, nil, controls)
	p.to, r.separator = len(r.text), "\n"
	r.paragraphs = append(r.paragraphs, p)
	return p
}

func (r *reader) inline(p *paragraph, parent *ooxml.Node, wrappers, controls []*ooxml.Node) {
	for _, node := range parent.Children {
		switch node.Name {
		case "r", "br":
			r.run(p, &run{node: node, wrappers: wrappers, controls: controls})
		case "sdt":
			r.inline(p, node, append(slices.Clip(wrappers), node), append(slices.Clip(controls), node))
		case "fldSimple":
			r.fields = append(r.fields, &field{span: span{from: len(r.text)}, simple: node})
			r.inline(p, node, append(slices.Clip(wrappers), node), controls)
			r.endField()
		case "hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdtContent", "dir", "bdo":
			r.inline(p, node, append(slices.Clip(wrappers), node), controls)
		case "oMath", "oMathPara", "fld", "m", "AlternateContent":
			p.holdsObject = true
			r.findBoxes(node, r.boxes[0].isCopy)
		}
	}
}

func (r *reader) run(p *paragraph, added *run) {
	added.from, added.field = len(r.text), r.openField()
	children := added.node.Children
	if added.node.Name == "br" { // on a slide, it stands between the runs
		children = []*ooxml.Node{added.node}
	}
	for _, node := range children {
		if node.Name != "rPr" {
			added.pieces = append(added.pieces, r.piece(p, node))
		}
	}
	added.to = len(r.text)
	p.runs = append(p.runs, added)
}

func (r *reader) piece(p *paragraph, node *ooxml.Node) piece {
	added := piece{span: span{from: len(r.text)}, node: node}
	switch node.Name {
	case "t":
		r.text = append(r.text, strings.ReplaceAll(node.Text, "\n", " ")...)
	case "tab", "ptab":
		r.text = append(r.text, '\t')
	case "noBreakHyphen":
		r.text = append(r.text, '-')
	case "br", "cr":
		if kind := node.Attr("type"); kind == "page" || kind == "column" {
			p.holdsObject = true
		} else {
			r.text = append(r.text, '\n')
		}
	case "footnoteReference":
		r.addFixed("[^" + node.Attr("id") + "]")
	case "endnoteReference":
		r.addFixed("[^end" + node.Attr("id") + "]")
	case "fldChar", "instrText":
		if node.Attr("fldCharType") == "begin" {
			r.fields = append(r.fields, &field{span: span{from: len(r.text)}})
		}
		if added.field = r.openField(); node.Attr("fldCharType") == "end" {
			r.endField()
		}
	case "lastRenderedPageBreak", "softHyphen", "commentReference":
	default:
		p.holdsObject = true
		r.findBoxes(node, r.boxes[0].isCopy)
	}
	added.to = len(r.text)
	return added
}

func (r *reader) openField() *field {
	if len(r.fields) == 0 {
		return nil
	}
	return r.fields[len(r.fields)-1]
}

func (r *reader) endField() {
	if open := r.openField(); open != nil {
		open.to, r.fields = len(r.text), r.fields[:len(r.fields)-1]
	}
}

func (r *reader) findBoxes(node *ooxml.Node, isCopy bool) {
	if node.Name == "txbxContent" {
		r.boxes = append(r.boxes, box{node, isCopy})
		return
	}
	for _, child := range node.Children {
		r.findBoxes(child, isCopy || child.Name == "Fallback")
	}
}
