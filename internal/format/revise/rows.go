package revise

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillgate/internal/format/ooxml"
)

// tableRow is a row of a table. Its span goes from its first bar to its last.
type tableRow struct {
	span
	part *part
	node *ooxml.Node
	// previous and next are its neighbours in its table, or nil.
	previous, next *tableRow
	cells          []tableCell
	// columns is how many cells its text shows, which has blank ones after a merged cell.
	columns int
}

type tableCell struct {
	node   *ooxml.Node
	column int
	// first is its first paragraph, or nil.
	first *paragraph
}

// continuesAbove reports whether a cell of the row is merged with the one above it.
func (r *tableRow) continuesAbove() bool {
	return r != nil && slices.ContainsFunc(r.cells, func(c tableCell) bool {
		merge := c.node.Child("tcPr", "vMerge")
		return merge != nil && merge.Attr("val") != "restart" || c.node.Flag("vMerge")
	})
}

// rowChange removes a row or, if it has texts, adds one beside it.
type rowChange struct {
	row *tableRow
	// texts are those of the new row's columns, and model is the row whose look it takes.
	texts  []string
	model  *tableRow
	before bool
}

// passage is a part of an edit's old text, which starts at an offset in it, with the text that it is to become.
type passage struct {
	at          int
	old, wanted string
}

var errMergedRows = errors.New("a row cannot be added or removed among cells that are merged down a column")

// cellsOf returns the texts between a line's bars, or nil if the line is no row.
func cellsOf(line string) (cells []string) {
	if line = strings.TrimSpace(line); len(line) < len("||") || line[0] != '|' || line[len(line)-1] != '|' {
		return nil
	}
	for cell := range strings.SplitSeq(strings.ReplaceAll(line[1:len(line)-1], `\|`, "\x00"), "|") {
		cells = append(cells, strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|"))
	}
	return cells
}

// rowsAt returns the rows of one table that make up just this stretch, or nil.
func (d *Document) rowsAt(s span) (rows []*tableRow) {
	for row := d.rows[s.from]; row != nil && row.to <= s.to; row = row.next {
		if rows = append(rows, row); row.to == s.to {
			return rows
		}
	}
	return nil
}

// changeRows handles an edit of whole rows. It returns the rows that come or go, and
// the cells of those that stay. Any other edit is one passage.
func (d *Document) changeRows(at span, old, wanted string) (changes []Change, passages []passage, err error) {
	rows, olds := d.rowsAt(at), strings.Split(old, "\n")
	news := strings.FieldsFunc(wanted, func(r rune) bool { return r == '\n' })
	if len(rows) != len(olds) || slices.ContainsFunc(news, func(line string) bool { return cellsOf(line) == nil }) {
		return nil, []passage{{0, old, wanted}}, nil
	}
	offset, next, added, removed := 0, 0, max(len(news)-len(olds), 0), max(len(olds)-len(news), 0)
	first := firstUnpaired(olds, news)
	for _, line := range news[first : first+added] {
		change, err := addition(rows, first, cellsOf(line))
		if err != nil {
			return nil, nil, err
		}
		changes = append(changes, Change{row: change})
	}
	for i, line := range olds {
		if i == first {
			next += added
		}
		if i >= first && i < first+removed {
			changes = append(changes, Change{row: &rowChange{row: rows[i]}})
		} else {
			passages, next = append(passages, cellPassages(offset, line, news[next])...), next+1
		}
		offset += len(line) + len("\n")
	}
	return changes, passages, nil
}

// cellPassages pairs the cells of a row, which starts at an offset, with their new texts.
func cellPassages(at int, old, wanted string) (passages []passage) {
	olds, news := strings.Split(strings.TrimSuffix(old[len("|"):], " |"), " |"), cellsOf(wanted)
	if len(olds) != len(news) {
		return []passage{{at, old, wanted}}
	}
	for i, cell := range olds {
		passages, at = append(passages, passage{at + len("| "), strings.TrimPrefix(cell, " "), news[i]}), at+len(cell)+len(" |")
	}
	return passages
}

// firstUnpaired returns where the rows that only the longer list has are best put, so that the others keep the most cells.
func firstUnpaired(olds, news []string) (first int) {
	if len(olds) < len(news) {
		olds, news = news, olds
	}
	alike := func(a, b string) (count int) {
		others := cellsOf(b)
		for i, cell := range cellsOf(a) {
			if i < len(others) && cell == others[i] {
				count++
			}
		}
		return count
	}
	gain, best := 0, 0
	for i, line := range news {
		if gain += alike(olds[i], line) - alike(olds[i+len(olds)-len(news)], line); gain >= best {
			first, best = i+1, gain
		}
	}
	return first
}

// addition plans a row before the quoted row with an index, or after the last. It looks as the row above, unless that is the header or has other columns.
func addition(rows []*tableRow, at int, texts []string) (*rowChange, error) {
	change := &rowChange{row: rows[max(at-1, 0)], before: at == 0, texts: texts}
	above, below := change.row, change.row.next
	if change.before {
		above, below = change.row.previous, change.row
	}
	if below.continuesAbove() {
		return nil, errMergedRows
	}
	models := []*tableRow{above, below}
	if above == nil || above.previous == nil {
		slices.Reverse(models)
	}
	for _, change.model = range models {
		if change.model != nil && change.model.holds(texts) {
			return change, nil
		}
	}
	return nil, fmt.Errorf("a new row must have the cells of the row above or below it, which files_read shows as %d, with nothing in those that are merged", change.row.columns)
}

// holds reports whether a row like this one has a cell for each text.
func (r *tableRow) holds(texts []string) bool {
	if len(texts) != r.columns {
		return false
	}
	rest := slices.Clone(texts)
	for _, cell := range r.cells {
		if cell.first != nil && !cell.node.Flag("hMerge") {
			rest[cell.column] = ""
		}
	}
	return strings.Join(rest, "") == ""
}

func (v *revision) changeRow(c *rowChange) error {
	switch editor := v.editors[c.row.part]; {
	case c.texts == nil:
		return v.removeRow(c.row)
	case c.before:
		editor.Before(c.row.node, v.rowLike(c.model, c.texts))
	default:
		editor.After(c.row.node, v.rowLike(c.model, c.texts))
	}
	return nil
}

// rowLike writes a new row with the borders, shading and fonts of another.
func (v *revision) rowLike(model *tableRow, texts []string) string {
	prefix, source := model.node.Prefix, model.part
	var cells strings.Builder
	for _, cell := range model.cells {
		var content string
		if p := cell.first; p != nil {
			w := writer{revision: v, paragraph: p}
			content = v.head(p, false) + w.words(texts[cell.column], w.newProperties(p.longestRun()), inserted) + p.node.EndTag()
		}
		if body := cell.node.Child("txBody"); body != nil { // on a slide
			content = tag(prefix, "txBody", source.outer(body.Child("bodyPr"))+content) + source.outer(cell.node.Child("tcPr"))
		} else {
			content = tag(prefix, "tcPr", source.children(cell.node.Child("tcPr"), false, "vMerge", "cellIns", "cellDel", "cellMerge", "tcPrChange")) + content
		}
		cells.WriteString(cell.node.StartTag("rowSpan", "", "vMerge", "") + content + cell.node.EndTag())
	}
	if model.node.Attr("h") != "" { // only a slide's row has its height there
		return model.node.StartTag() + cells.String() + model.node.EndTag()
	}
	properties := source.children(model.node.Child("trPr"), false, "ins", "del", "trPrChange", "tblHeader")
	if v.track != nil {
		properties += v.tracked(prefix, inserted, "")
	}
	return tag(prefix, "tr", source.outer(model.node.Child("tblPrEx"))+tag(prefix, "trPr", properties)+cells.String())
}

func (v *revision) removeRow(row *tableRow) error {
	for _, name := range []string{"footnoteReference", "endnoteReference", "txbxContent", "tbl"} {
		if row.node.First(name) != nil {
			return errors.New("a row that holds a footnote, a text box or a table cannot be removed")
		}
	}
	v.removedRows[row] = true
	editor, prefix, properties := v.editors[row.part], row.node.Prefix, row.node.Child("trPr")
	switch {
	case v.track == nil:
		editor.Replace(row.node, "")
		return nil
	case properties == nil:
		at := cmp.Or(row.node.Child("tblPrEx"), &ooxml.Node{End: row.node.Inner}).End
		editor.Splice(at, at, tag(prefix, "trPr", v.tracked(prefix, deleted, "")))
	default:
		editor.Replace(properties, tag(prefix, "trPr", row.part.children(properties, false, "trPrChange")+v.tracked(prefix, deleted, "")+row.part.children(properties, true, "trPrChange")))
	}
	for at := row.from; at < row.to; at++ {
		v.deleted[at] = true
	}
	return nil
}

// checkRemovedRows refuses to leave a table without rows, or the rest of a merged cell without its start.
func (v *revision) checkRemovedRows() error {
	for row := range v.removedRows {
		below := row.next
		if below.continuesAbove() && !v.removedRows[below] || row.continuesAbove() && row.node.Attr("h") != "" {
			return errMergedRows
		}
		for row.previous == nil && v.removedRows[below] {
			below = below.next
		}
		if row.previous == nil && below == nil {
			return errors.New("a table must keep one of its rows")
		}
	}
	return nil
}
