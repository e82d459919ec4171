package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A heading is a short line whose font is this many times the body's, for levels 1 to 3.
	titleScale, sectionScale, headingScale = 1.7, 1.35, 1.15
	maxHeadingRunes                        = 120
	// paragraphGap is the space between lines, in font sizes, that starts a paragraph, and rowGap that which ends a table.
	paragraphGap, rowGap = 0.7, 3
	// bullets include those of the Symbol and Wingdings fonts.
	bullets = "•◦▪■●‣⁃\uf0b7\uf0a7\uf0d8\uf06c\uf06e"
)

// layout guesses at headings, lists and tables, of which a PDF keeps only the looks.
type layout struct {
	out *writer
	// usage counts the text so far in each font size, by half points.
	usage map[int]int
	body  int
}

func newLayout(out *writer) *layout { return &layout{out: out, usage: map[int]int{}} }

func (l line) text() string {
	texts := make([]string, len(l.cells))
	for i, c := range l.cells {
		texts[i] = c.text
	}
	return strings.Join(texts, "  ")
}

func (l line) halfPoints() int { return int(math.Round(l.size * 2)) }

func (y *layout) write(lines []line) {
	for _, l := range lines {
		if len(l.cells) > 1 {
			continue // tables are often in smaller print
		}
		if y.usage[l.halfPoints()] += len(l.text()); y.usage[l.halfPoints()] > y.usage[y.body] {
			y.body = l.halfPoints()
		}
	}
	for len(lines) > 0 {
		count := y.table(lines)
		if count == 0 {
			count = y.paragraph(lines)
		}
		lines = lines[count:]
	}
}

// paragraph writes the first line with those that continue it, and returns their number.
func (y *layout) paragraph(lines []line) int {
	texts := []string{lines[0].text()}
	for i, l := range lines[1:] {
		if _, isItem := cutBullet(l.text()); isItem || y.level(l) != y.level(lines[0]) || lines[i].bottom-l.top > paragraphGap*l.size || tableRows(lines[i+1:]) > 0 {
			break
		}
		texts = append(texts, l.text())
	}
	text := strings.Join(texts, "\n")
	if item, isItem := cutBullet(text); isItem {
		y.out.item(0, "-", item)
	} else if level := y.level(lines[0]); level > 0 && utf8.RuneCountInString(text) <= maxHeadingRunes {
		y.out.heading(level, text)
	} else {
		y.out.block(text)
	}
	return len(texts)
}

func cutBullet(text string) (string, bool) {
	first, size := utf8.DecodeRuneInString(text)
	return text[size:], strings.ContainsRune(bullets, first)
}

// level is 0 for a line in the body's size.
func (y *layout) level(l line) int {
	scale := float64(l.halfPoints()) / float64(cmp.Or(y.body, l.halfPoints(), 1))
	return 1 + slices.IndexFunc([]float64{titleScale, sectionScale, headingScale}, func(least float64) bool { return scale >= least })
}

// isRow tells a row from a list's item, whose marker also stands apart.
func (l line) isRow() bool {
	if len(l.cells) != 2 {
		return len(l.cells) > 2
	}
	_, isItem := cutBullet(l.cells[0].text)
	number := strings.TrimRight(l.cells[0].text, ".)、")
	return !isItem && (number == l.cells[0].text || len(number) > 3)
}

// tableRows counts the lines that make a table with the first. A line of one cell
// between two rows is a row too, unless it reaches across columns.
func tableRows(lines []line) int {
	if !lines[0].isRow() {
		return 0
	}
	count := 1
	for i := 1; i < len(lines) && i <= count+1 && math.Abs(lines[i-1].bottom-lines[i].top) < rowGap*lines[i].size; i++ {
		if above := lines[count-1].cells; lines[i].isRow() {
			count = i + 1
		} else if len(columns(append([]line{{cells: above}}, lines[i]))) < len(above) {
			break
		}
	}
	if count < 2 {
		return 0
	}
	return count
}

// columns returns the stretches of the page's width that the cells cover, from the left.
func columns(lines []line) (merged []cell) {
	var cells []cell
	for _, l := range lines {
		cells = append(cells, l.cells...)
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.left, b.left) })
	for _, c := range cells {
		if last := len(merged) - 1; last >= 0 && c.left < merged[last].right {
			merged[last].right = max(merged[last].right, c.right)
		} else {
			merged = append(merged, c)
		}
	}
	return merged
}

// table writes the table that starts at the first line, if one does, and returns its number of lines.
func (y *layout) table(lines []line) int {
	lines = lines[:tableRows(lines)]
	var rows [][]string
	spans := columns(lines)
	// Cells that span columns merge them. Then the fullest row shows the columns better.
	for _, l := range lines {
		if len(l.cells) > len(spans) {
			spans = l.cells
		}
	}
	for _, l := range lines {
		row := make([]string, len(spans))
		for _, c := range l.cells {
			best := 0
			for i, span := range spans {
				if overlap(c, span) > overlap(c, spans[best]) {
					best = i
				}
			}
			row[best] += " " + c.text
		}
		rows = append(rows, row)
	}
	y.out.table(rows)
	return len(lines)
}

// overlap is negative for cells that are apart.
func overlap(a, b cell) float64 { return min(a.right, b.right) - max(a.left, b.left) }
