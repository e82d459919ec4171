package markdown

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// Split packs blocks, in order, into parts that each pass fits. It cuts only a
// block that is too large for a part of its own: a table between rows, with the
// header repeated, and text at a line, a word or else a character.
//
// fits must accept a single character, and any beginning of what it accepts. It
// must not keep its argument. The same input always gives the same parts.
func Split(blocks []Block, fits func(part []Block) bool) [][]Block {
	var parts [][]Block
	rest := slices.Clone(blocks)
	for len(rest) > 0 {
		whole := longest(len(rest), func(n int) bool { return fits(rest[:n]) })
		part := slices.Clone(rest[:whole])
		rest = rest[whole:]
		if len(rest) > 0 && (whole == 0 || !fits(rest[:1])) {
			head, tail, ok := cut(rest[0], func(head Block) bool { return fits(append(part, head)) })
			switch {
			case ok:
				part, rest[0] = append(part, head), tail
			case whole > 0: // the block starts the next part
			case rest[0].Kind == Table:
				rest[0] = rest[0].asParagraph()
			case slices.ContainsFunc(rest[0].Text, func(span Span) bool { return span.Link != "" }):
				rest[0].Text = Text{{Text: rest[0].Text.Plain()}}
			default: // fits accepts nothing: let the platform refuse it
				part, rest = append(part, rest[0]), rest[1:]
			}
		}
		if part = slices.DeleteFunc(part, Block.blank); len(part) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// longest returns the largest n up to limit that ok accepts, or zero. It tries
// small ones first, so that its cost follows the answer and not the limit.
func longest(limit int, ok func(n int) bool) int {
	good := 0
	for good < limit {
		next := min(2*good+1, limit)
		if !ok(next) {
			return good + sort.Search(next-good-1, func(i int) bool { return !ok(good + i + 1) })
		}
		good = next
	}
	return good
}

// cut divides a block so that the head fits, if any of it does.
func cut(block Block, fits func(head Block) bool) (head, tail Block, ok bool) {
	head, tail = block, block
	if block.Kind == Table {
		rows := longest(len(block.Rows)-2, func(n int) bool {
			head.Rows = block.Rows[:1+n]
			return fits(head)
		})
		head.Rows, tail.Rows = block.Rows[:1+rows], slices.Concat(block.Rows[:1], block.Rows[1+rows:])
		return head, tail, rows > 0
	}
	text := block.Text.String()
	size := longest(len(text)-1, func(n int) bool {
		head.Text = block.Text.slice(0, runeStart(text, n))
		return fits(head)
	})
	end, resume := breakPoint(text, runeStart(text, size))
	head.Text, tail.Text, tail.Marker = block.Text.slice(0, end), block.Text.slice(resume, len(text)), ""
	return head, tail, end > 0
}

// breakPoint moves a cut back to the end of a line or word, if that keeps half
// of the head. A line break at the cut is left out.
func breakPoint(text string, limit int) (end, resume int) {
	if i := strings.LastIndexByte(text[:limit], '\n'); i > limit/2 {
		return i, i + 1
	}
	if i := strings.LastIndexAny(text[:limit], " \t。！？；，"); i > limit/2 {
		_, size := utf8.DecodeRuneInString(text[i:])
		return i + size, i + size
	}
	return limit, limit
}

func runeStart(text string, i int) int {
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// slice returns the spans between two byte offsets of t.String().
func (t Text) slice(from, to int) Text {
	var out Text
	for _, span := range t {
		if to <= 0 {
			break
		}
		size := len(span.Text)
		if from < size {
			span.Text = span.Text[max(from, 0):min(to, size)]
			out = append(out, span)
		}
		from, to = from-size, to-size
	}
	return out
}

// asParagraph gives up the grid of a table in which even one row is too large.
func (b Block) asParagraph() Block {
	paragraph := Block{Depth: b.Depth, Quoted: b.Quoted}
	for i, row := range b.Rows {
		if i > 0 {
			paragraph.Text = append(paragraph.Text, Span{Text: "\n"})
		}
		for column, cell := range row {
			if column > 0 {
				paragraph.Text = append(paragraph.Text, Span{Text: " | "})
			}
			paragraph.Text = append(paragraph.Text, cell...)
		}
	}
	return paragraph
}
