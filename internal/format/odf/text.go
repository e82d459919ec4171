package odf

import (
	"cmp"
	"slices"
	"strings"

	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

// maxRepeats limits how often a space, or a row or a cell of a text's table, is repeated.
const maxRepeats = 64

// textReader turns elements into blocks.
type textReader struct {
	styles styles
	// counts are those of the lists, by their ids and by their styles.
	counts map[string]*counters
	// answers are those of a form's controls, by their ids.
	answers map[string]string
}

// list is where a paragraph stands. The zero list is none.
type list struct {
	style  *ooxml.Node
	counts *counters
	depth  int
}

func (t *textReader) blocks(parent *ooxml.Node) []flow.Block {
	var out flow.Builder
	t.addBlocks(&out, parent, list{}, &flow.Layout{})
	return out.Blocks()
}

// addBlocks gives the first paragraph the layout in next, which it then clears.
func (t *textReader) addBlocks(out *flow.Builder, parent *ooxml.Node, in list, next *flow.Layout) {
	for _, node := range children(parent) {
		switch node.Name {
		case "p", "h":
			t.addParagraph(out, node, *next)
			*next = flow.Layout{}
		case "list":
			t.addList(out, node, in)
		case "table":
			out.Add(flow.Block{Rows: t.rows(node)})
		case "frame", "annotation", "control":
			t.addInline(out, node, flow.Style{}, &[]*ooxml.Node{})
			out.EndParagraph(flow.Layout{}, false)
			t.addFrame(out, node)
		case "tracked-changes":
			if node.First("deletion") != nil {
				out.Write(flow.Style{Deleted: true}, " ")
				out.EndParagraph(flow.Layout{}, false)
			}
		case "notes", "forms":
		default:
			if node.Name == "section" && node.Attr("display") == "none" {
				out.Add(hidden(t.blocks(node))...)
			} else if !strings.HasSuffix(node.Name, "-source") { // the template of an index
				t.addBlocks(out, node, in, next)
			}
		}
	}
}

func hidden(blocks []flow.Block) []flow.Block {
	for _, block := range blocks {
		for i := range block.Runs {
			block.Runs[i].Hidden = true
		}
		for _, row := range block.Rows {
			for _, cell := range row.Cells {
				hidden(cell)
			}
		}
	}
	return blocks
}

// addFrame adds the text box or the table in a frame.
func (t *textReader) addFrame(out *flow.Builder, frame *ooxml.Node) {
	if table := frame.Child("table"); table != nil {
		out.Add(flow.Block{Rows: t.rows(table)})
	}
	var layout flow.Layout
	if frame.Attr("class") == "title" {
		layout.Heading = 1
	}
	t.addBlocks(out, cmp.Or(frame.Child("text-box"), frame.Child("image")), list{}, &layout)
}

func (t *textReader) addList(out *flow.Builder, node *ooxml.Node, in list) {
	name := node.Attr("style-name")
	if in.counts != nil {
		in.depth++
	} else {
		if in.counts = t.counts["#"+node.Attr("continue-list")]; in.counts == nil && node.Flag("continue-numbering") {
			in.counts = t.counts[name]
		}
		in.counts = cmp.Or(in.counts, &counters{})
		if t.counts[name] = in.counts; node.Attr("id") != "" {
			t.counts["#"+node.Attr("id")] = in.counts
		}
	}
	in.style = cmp.Or(t.styles[styleKey{listFamily, name}], in.style)
	for _, item := range node.Children {
		var layout flow.Layout
		if first := cmp.Or(item.Child("p"), item.Child("h")); item.Name == "list-item" && first != nil {
			ofParagraph := t.styles[styleKey{listFamily, t.styles.property("paragraph", first.Attr("style-name"), "", "list-style-name")}]
			layout = flow.Layout{Depth: in.depth, Marker: in.counts.next(cmp.Or(in.style, ofParagraph), in.depth, item.Int("start-value"))}
		}
		t.addBlocks(out, item, in, &layout)
	}
}

func (t *textReader) addParagraph(out *flow.Builder, node *ooxml.Node, layout flow.Layout) {
	name := node.Attr("style-name")
	if node.Name == "h" {
		layout.Heading = max(node.Int("outline-level"), 1)
		if layout.Marker == "" && !node.Flag("is-list-header") {
			t.counts[outlineStyle] = cmp.Or(t.counts[outlineStyle], &counters{})
			layout.Marker = t.counts[outlineStyle].next(t.styles[styleKey{listFamily, outlineStyle}], layout.Heading-1, node.Int("start-value"))
		}
	} else if name == "Title" || t.styles.property("paragraph", name, "", "parent-style-name") == "Title" {
		layout.Heading = 1
	}
	style := t.styles.applied(flow.Style{}, "paragraph", name)
	var shapes []*ooxml.Node
	for _, child := range node.Children {
		t.addInline(out, child, style, &shapes)
	}
	out.EndParagraph(layout, false)
	for _, shape := range shapes {
		if shape.Name == "frame" {
			t.addFrame(out, shape)
		} else {
			t.addBlocks(out, shape, list{}, &flow.Layout{})
		}
	}
}

// addInline adds a piece of a paragraph. It collects the shapes, whose text follows the paragraph.
func (t *textReader) addInline(out *flow.Builder, node *ooxml.Node, style flow.Style, shapes *[]*ooxml.Node) {
	switch node.Name {
	case "":
		out.Write(style, collapse(node.Text))
	case "s":
		out.Write(style, strings.Repeat(" ", min(max(node.Int("c"), 1), maxRepeats)))
	case "tab", "tab-stop":
		out.Write(style, "\t")
	case "line-break":
		out.Write(style, "\n")
	case "note", "footnote", "endnote":
		out.Mark(flow.Footnote, "", t.blocks(node)...)
	case "annotation":
		out.Mark(flow.Comment, ownText(node.Child("creator")), t.blocks(node)...)
	case "ruby-text":
		out.Write(style, "("+ownText(node)+")")
	case "fieldmark":
		out.Write(style, fieldAnswer(node))
	case "control":
		if answer := t.answers[node.Attr("control")]; answer != "" {
			out.Write(style, answer)
		} else {
			out.Mark(flow.Unread, "Form field")
		}
	case "frame":
		markFrame(out, node)
		*shapes = append(*shapes, node)
	case "number", "script": // a copy of a list's number, and a macro
	default:
		if node.Name == "a" {
			style.Link = node.Attr("href")
			if strings.HasPrefix(style.Link, "#") {
				style.Link = ""
			}
		} else if node.Prefix == "draw" {
			*shapes = append(*shapes, node)
			return
		}
		style = t.styles.applied(style, "text", node.Attr("style-name"))
		if node.Name == "placeholder" || node.Flag("showing-place-holder") { // the prompt would pass for an answer
			out.Write(style, "[Field not filled in: ")
			defer out.Write(style, "]")
		}
		for _, child := range node.Children {
			t.addInline(out, child, style, shapes)
		}
	}
}

func markFrame(out *flow.Builder, frame *ooxml.Node) {
	description := strings.TrimSpace(ownText(frame.Child("title")) + " " + ownText(frame.Child("desc")))
	switch {
	case frame.Child("table") != nil:
	case cmp.Or(frame.Child("object"), frame.Child("object-ole"), frame.Child("plugin")) != nil:
		out.Mark(flow.Unread, "Embedded chart, equation or object "+description)
	case frame.Child("image") != nil:
		out.Mark(flow.Picture, description)
	}
}

// collapse makes one space of each stretch of XML's white space.
func collapse(text string) string {
	var collapsed []byte
	for _, b := range []byte(text) {
		if b > ' ' {
			collapsed = append(collapsed, b)
		} else if len(collapsed) == 0 || collapsed[len(collapsed)-1] != ' ' {
			collapsed = append(collapsed, ' ')
		}
	}
	return string(collapsed)
}

func (t *textReader) rows(table *ooxml.Node) (rows []flow.Row) {
	for _, node := range table.All("table-row") {
		var row flow.Row
		for _, cell := range node.Children {
			if cell.Name == "table-cell" || cell.Name == "covered-table-cell" {
				row.Cells = append(row.Cells, slices.Repeat([][]flow.Block{t.blocks(cell)}, repeats(cell, "number-columns-repeated"))...)
			}
		}
		rows = append(rows, slices.Repeat([]flow.Row{row}, repeats(node, "number-rows-repeated"))...)
	}
	return rows
}

// repeats is how often a row or a cell of a text's table stands. One that holds a table stands once, or a small file could grow without end.
func repeats(node *ooxml.Node, attribute string) int {
	if node.Int(attribute) <= 1 || node.First("table") != nil {
		return 1
	}
	return min(node.Int(attribute), maxRepeats)
}

// margins returns a paragraph that holds the pages' headers and footers.
func (t *textReader) margins(masters *ooxml.Node) (block flow.Block) {
	for _, page := range masters.All("master-page") {
		for _, node := range page.Children {
			name, _, _ := strings.Cut(node.Name, "-")
			if kind := map[string]flow.Kind{"header": flow.Header, "footer": flow.Footer}[name]; kind != flow.Text && node.Attr("display") != "false" {
				block.Runs = append(block.Runs, flow.Run{Kind: kind, Body: t.blocks(node)})
			}
		}
	}
	return block
}
