package markdown

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

const maxLanguageBytes = 32

// Parse reads Markdown. It never fails: what is not markup, or would take too
// long to parse, is text. Only a blank source gives no blocks.
func Parse(source string) []Block {
	source = clean(source)
	if strings.TrimSpace(source) == "" {
		return nil
	}
	if affordable(source) {
		doc := document{source: []byte(source)}
		doc.addChildren(dialect().Parse(text.NewReader(doc.source)), Block{})
		if len(doc.blocks) > 0 {
			return doc.blocks
		}
	}
	return []Block{{Text: Text{{Text: source}}}}
}

// clean leaves valid UTF-8 with LF line ends and no other control character than tab.
func clean(source string) string {
	source = strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, source)
}

// document flattens goldmark's tree.
type document struct {
	source []byte
	blocks []Block
}

// addChildren adds what is inside parent. place has the Depth and Quoted of that spot.
func (d *document) addChildren(parent ast.Node, place Block) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		block := place
		switch node := node.(type) {
		case *ast.Blockquote:
			block.Quoted = true
			d.addChildren(node, block)
			continue
		case *ast.List:
			d.addList(node, place)
			continue
		case *ast.ThematicBreak:
			block.Kind = Rule
		case *gfm.Table:
			block.Kind = Table
			block.Rows, block.Align = d.table(node)
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			block.Kind = Code
			block.Text, block.Language = d.code(node)
		case *ast.Heading:
			block.Kind, block.Level, block.Text = Heading, node.Level, d.inline(node)
		default:
			block.Text = d.inline(node)
		}
		if !block.blank() {
			d.blocks = append(d.blocks, block)
		}
	}
}

func (b Block) blank() bool {
	return b.Kind != Rule && b.Kind != Table && b.Marker == "" &&
		!slices.ContainsFunc(b.Text, func(span Span) bool { return strings.TrimSpace(span.Text) != "" })
}

func (d *document) addList(list *ast.List, place Block) {
	place.Depth++
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		first := len(d.blocks)
		d.addChildren(item, place)
		if first == len(d.blocks) || d.blocks[first].Kind != Paragraph || d.blocks[first].Marker != "" {
			d.blocks = slices.Insert(d.blocks, first, place)
		}
		d.blocks[first].Marker = "•"
		if list.IsOrdered() {
			d.blocks[first].Marker = strconv.Itoa(number) + string(list.Marker)
			number++
		}
	}
}

// code keeps whatever follows the opening fence as a first line, unless it names a language.
func (d *document) code(node ast.Node) (content Text, language string) {
	code := string(node.Lines().Value(d.source))
	if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		if info := string(fenced.Info.Value(d.source)); isLanguage(info) && strings.TrimSpace(code) != "" {
			language = info
		} else {
			code = info + "\n" + code
		}
	}
	return Text{{Text: strings.TrimRight(code, "\n")}}, language
}

func isLanguage(info string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+#._-"
	return len(info) <= maxLanguageBytes && strings.Trim(info, allowed) == ""
}

func (d *document) table(table *gfm.Table) (rows [][]Text, align []Alignment) {
	align = make([]Alignment, len(table.Alignments))
	for column, alignment := range table.Alignments {
		switch alignment {
		case gfm.AlignCenter:
			align[column] = Center
		case gfm.AlignRight:
			align[column] = Right
		}
	}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		cells := make([]Text, 0, len(align))
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, d.inline(cell))
		}
		if surplus := restOfRow(d.source, row.LastChild()); !surplus.IsEmpty() {
			cells[len(cells)-1] = append(cells[len(cells)-1], Span{Text: string(surplus.Value(d.source))})
		}
		rows = append(rows, cells)
	}
	return rows, align
}

// restOfRow returns the cells past the header's last column, which GFM drops.
func restOfRow(source []byte, lastCell ast.Node) text.Segment {
	if lastCell == nil || lastCell.Lines().Len() == 0 {
		return text.Segment{}
	}
	start := lastCell.Lines().At(0).Stop
	rest, _, _ := bytes.Cut(source[start:], []byte("\n"))
	return text.NewSegment(start, start+len(bytes.TrimRight(rest, "| \t")))
}
