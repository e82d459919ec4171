package pptx

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"skillgate/internal/format/markdown"
)

// levels is how deep lists go.
const levels = 5

// notesMark starts what the speaker says, as files_read shows it.
var notesMark = regexp.MustCompile(`(?i)^\s*((speaker )?notes|备注)\s*[:：]\s*`)

// topic is what stands under one heading. It takes as many slides as it needs.
type topic struct {
	isCover         bool
	title           []span
	subtitle, notes []paragraph
	blocks          []block
}

// block is one of a paragraph, a table and a picture.
type block struct {
	paragraph *paragraph
	table     *table
	picture   *picture
}

type paragraph struct {
	spans []span
	level int
	// bulleted says that it starts a list's item. If that is numbered, number is its own and first the list's.
	bulleted      bool
	number, first int
	// align is DrawingML's word for it, or empty.
	align string
}

func (p paragraph) isNumbered() bool { return p.bulleted && p.number > 0 }

type span struct {
	text, link                 string
	bold, italic, struck, code bool
}

type table struct{ rows [][]paragraph }

type picture struct{ path, description string }

// outliner sorts Markdown into topics.
type outliner struct {
	source  []byte
	topics  []topic
	inNotes bool
	// pictures are those of the paragraph that is being read. They follow it.
	pictures []block
}

func outline(source string) []topic {
	var o outliner
	var root ast.Node
	o.source, root = markdown.Tree(source)
	o.blocks(root, paragraph{}, span{})
	return o.topics
}

func (o *outliner) topic() *topic {
	if len(o.topics) == 0 {
		o.topics = []topic{{}}
	}
	return &o.topics[len(o.topics)-1]
}

// blocks reads what is in parent. Its first paragraph is set as p is, and the others lose p's bullet.
func (o *outliner) blocks(parent ast.Node, p paragraph, look span) {
	for node := parent.FirstChild(); node != nil; node, p.bulleted = node.NextSibling(), false {
		switch node := node.(type) {
		case *ast.Heading:
			if node.Level > 2 {
				o.add(p, o.inlines(node, span{bold: true}))
			} else {
				o.topics, o.inNotes = append(o.topics, topic{isCover: node.Level == 1, title: o.inlines(node, span{})}), false
			}
		case *ast.Paragraph, *ast.TextBlock:
			o.add(p, o.inlines(node, look))
		case *ast.Blockquote:
			o.blocks(node, p, span{italic: true})
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for line := range strings.Lines(string(node.Lines().Value(o.source))) {
				o.add(p, []span{{text: strings.TrimSuffix(line, "\n"), code: true}})
			}
		case *ast.List:
			o.list(node, p.level, look)
		case *gfm.Table:
			o.topic().blocks = append(o.topic().blocks, block{table: o.table(node)})
		}
		if len(o.pictures) > 0 {
			o.topic().blocks, o.pictures = append(o.topic().blocks, o.pictures...), nil
		}
	}
}

func (o *outliner) list(node *ast.List, level int, look span) {
	item := paragraph{level: level, bulleted: true}
	if node.Parent().Kind() == ast.KindListItem {
		item.level = min(level+1, levels-1)
	}
	for i, child := 0, node.FirstChild(); child != nil; i, child = i+1, child.NextSibling() {
		if node.IsOrdered() {
			item.first, item.number = max(node.Start, 1), max(node.Start, 1)+i
		}
		o.blocks(child, item, look)
	}
}

// add puts a paragraph on the slide, or from the notes' mark on into the notes.
func (o *outliner) add(p paragraph, spans []span) {
	t := o.topic()
	for i, s := range spans {
		if startsLine := i == 0 || strings.HasSuffix(spans[i-1].text, "\n"); startsLine && !o.inNotes && !s.code && notesMark.MatchString(s.text) {
			o.add(p, slices.Clone(spans[:i]))
			spans[i].text = notesMark.ReplaceAllString(s.text, "")
			o.inNotes, p, spans = true, paragraph{}, spans[i:]
			break
		}
	}
	if !slices.ContainsFunc(spans, func(s span) bool { return s.code || strings.TrimSpace(s.text) != "" }) {
		return
	}
	spans[len(spans)-1].text = strings.TrimRight(spans[len(spans)-1].text, "\n")
	switch p.spans = spans; {
	case o.inNotes:
		t.notes = append(t.notes, p)
	case t.isCover && len(t.blocks) == 0 && !p.bulleted && len(t.subtitle) < 3:
		t.subtitle = append(t.subtitle, p)
	default:
		t.blocks = append(t.blocks, block{paragraph: &p})
	}
}

func (o *outliner) table(node *gfm.Table) *table {
	var t table
	for row := node.FirstChild(); row != nil; row = row.NextSibling() {
		cells := make([]paragraph, len(node.Alignments))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(cells); i, cell = i+1, cell.NextSibling() {
			cells[i].spans = o.inlines(cell, span{bold: len(t.rows) == 0})
			cells[i].align = map[gfm.Alignment]string{gfm.AlignCenter: "ctr", gfm.AlignRight: "r"}[node.Alignments[i]]
		}
		t.rows = append(t.rows, cells)
	}
	return &t
}

// inlines joins neighbours of one look, up to the end of a line.
func (o *outliner) inlines(parent ast.Node, look span) (spans []span) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		for _, s := range o.inline(node, look) {
			if last := len(spans) - 1; last >= 0 && !strings.HasSuffix(spans[last].text, "\n") && spans[last].saying("") == s.saying("") {
				spans[last].text += s.text
			} else {
				spans = append(spans, s)
			}
		}
	}
	return spans
}

func (s span) saying(text string) span {
	s.text = text
	return s
}

func (o *outliner) inline(node ast.Node, look span) []span {
	switch node := node.(type) {
	case *ast.Text:
		return []span{look.saying(markdown.Words(o.source, node))}
	case *gfm.TaskCheckBox:
		return []span{look.saying(map[bool]string{false: "☐ ", true: "☑ "}[node.IsChecked])}
	case *ast.Image:
		o.pictures = append(o.pictures, block{picture: &picture{markdown.PicturePath(node), markdown.WordsWithin(o.source, node)}})
		return nil
	case *ast.AutoLink:
		look.link = markdown.Address(o.source, node)
		return []span{look.saying(string(node.Label(o.source)))}
	case *ast.Link:
		look.link = markdown.Address(o.source, node)
	case *ast.Emphasis:
		look.bold, look.italic = look.bold || node.Level == 2, look.italic || node.Level == 1
	case *ast.CodeSpan:
		look.code = true
	case *gfm.Strikethrough:
		look.struck = true
	}
	return o.inlines(node, look)
}
