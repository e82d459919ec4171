package pptx

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // for DecodeConfig
	_ "image/png"
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	indent = 26 * point
	gap    = 14 * point
	// No font is at hand to measure, so a letter counts as letterWidth of its size, and a line as lineHeight.
	letterWidth, lineHeight = 0.54, 1.25
	// paragraphGap is the space above a paragraph, by its size.
	paragraphGap = 0.42
	// minScale is how far text shrinks before it goes on to another slide.
	minScale = 0.75
	// A table's columns share its width by their longest text, counted within these bounds.
	minColumnLetters, maxColumnLetters = 6, 40
	maxColumns                         = 20
	cellMarginX, cellMarginY           = 10 * point, 6 * point
	// maxUnitsPerPixel keeps a small picture from being blown up.
	maxUnitsPerPixel = 3 * 9525 / 2
)

// item is a text, a table or a picture at its place on a slide.
type item struct {
	box        box
	paragraphs []paragraph
	// scale is that of a text or a table, against its usual size.
	scale   float64
	grid    *grid
	picture *picture
}

// grid is the rows of a table that one slide shows, the header first.
type grid struct {
	rows            [][]paragraph
	widths, heights []int
	size            int
}

func (p paragraph) plain() (text string) {
	for _, s := range p.spans {
		text += s.text
	}
	return text
}

// height estimates that of a paragraph's lines, at a size in hundredths of a point.
func (p paragraph) height(size float64, width int) int {
	size *= point / 100
	perLine, lines := max(float64(width)/(size*letterWidth), 1), 0.0
	for line := range strings.SplitSeq(p.plain(), "\n") {
		lines += max(math.Ceil(float64(runewidth.StringWidth(line))/perLine), 1)
	}
	return int(lines * size * lineHeight)
}

func (h placeholder) height(p paragraph, width int, scale float64) int {
	size := float64(h.sizes[p.level]) * scale
	return p.height(size, width-(p.level+1)*indent) + int(size*point/100*paragraphGap)
}

// fitting returns the largest scale at which paragraphs fit a placeholder, down to a half.
func (h placeholder) fitting(paragraphs []paragraph) (scale float64) {
	for scale = 1; scale > 0.5; scale -= 0.05 {
		height := 0
		for _, p := range paragraphs {
			height += h.height(p, h.box.width, scale)
		}
		if height <= h.box.height {
			break
		}
	}
	return scale
}

// arrange lays a topic out on one slide, if need be in smaller type, or else on several.
func (d *deck) arrange(blocks []block) (pages [][]item, err error) {
	for _, b := range blocks {
		if b.table != nil && len(b.table.rows[0]) > maxColumns {
			return nil, fmt.Errorf("a table on a slide has at most %d columns", maxColumns)
		} else if b.picture != nil {
			if _, _, err := d.pictureSize(b.picture); err != nil {
				return nil, err
			}
		}
	}
	area := d.content.body.box
	pictures := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.picture == nil })
	text := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.paragraph == nil })
	if len(pictures) == 1 && len(text) > 1 && len(text) == len(blocks)-1 { // they stand side by side
		left, right := area, area
		left.width = area.width * 2 / 5
		right.x, right.width = area.x+left.width+gap, area.width-left.width-gap
		if pages = d.shrink(text, left); len(pages) == 1 {
			return [][]item{append(pages[0], d.fitPicture(pictures[0].picture, right))}, nil
		}
	}
	return d.shrink(blocks, area), nil
}

// shrink takes the largest type that needs no more slides than the smallest.
func (d *deck) shrink(blocks []block, area box) [][]item {
	best := d.stack(blocks, area, minScale)
	for scale := 1.0; scale > minScale; scale -= 0.05 {
		if pages := d.stack(blocks, area, scale); len(pages) <= len(best) {
			return pages
		}
	}
	return best
}

// stacker puts blocks under one another.
type stacker struct {
	*deck
	area  box
	scale float64
	pages [][]item
	used  int
}

func (d *deck) stack(blocks []block, area box, scale float64) [][]item {
	s := stacker{deck: d, area: area, scale: scale, pages: [][]item{nil}}
	for len(blocks) > 0 {
		taken := 1
		switch b := blocks[0]; {
		case b.paragraph != nil:
			s.addParagraph(*b.paragraph, s.startsAnotherList(blocks))
		case b.table != nil:
			s.addTable(b.table)
		default:
			for taken < min(len(blocks), 3) && blocks[taken].picture != nil {
				taken++
			}
			s.addPictures(blocks[:taken], blocks[taken:])
		}
		blocks = blocks[taken:]
	}
	return s.pages
}

// room returns what is left of the slide, after starting another if that is less than height.
func (s *stacker) room(height int) box {
	if s.used > 0 {
		s.used += gap
	}
	if s.used > 0 && s.used+height > s.area.height {
		s.pages, s.used = append(s.pages, nil), 0
	}
	return box{s.area.x, s.area.y + s.used, s.area.width, s.area.height - s.used}
}

func (s *stacker) add(added item) {
	s.pages[len(s.pages)-1] = append(s.pages[len(s.pages)-1], added)
	s.used = max(s.used, added.box.y+added.box.height-s.area.y)
}

func (s *stacker) addParagraph(p paragraph, needsFrame bool) {
	page, height := s.pages[len(s.pages)-1], s.content.body.height(p, s.area.width, s.scale)
	if last := len(page) - 1; last >= 0 && page[last].paragraphs != nil && s.used+height <= s.area.height && !needsFrame {
		page[last].paragraphs = append(page[last].paragraphs, p)
		page[last].box.height += height
		s.used += height
		return
	}
	place, scale := s.room(height), s.scale
	if height > place.height { // it is longer than a slide
		scale = s.content.body.fitting([]paragraph{p})
	}
	place.height = min(height, place.height)
	s.add(item{box: place, paragraphs: []paragraph{p}, scale: scale})
}

// startsAnotherList reports whether blocks start with a numbered list, or the line that leads to one, when the latest frame has one already.
// It then needs a frame of its own, since LibreOffice counts on through a frame, and PowerPoint through lists that touch.
func (s *stacker) startsAnotherList(blocks []block) bool {
	p, page := blocks[0].paragraph, s.pages[len(s.pages)-1]
	if !p.bulleted && len(blocks) > 1 && blocks[1].paragraph != nil {
		p = blocks[1].paragraph
	}
	if len(page) == 0 || !p.isNumbered() || p.number != p.first {
		return false
	}
	for _, other := range slices.Backward(page[len(page)-1].paragraphs) {
		if other.bulleted && other.level <= p.level {
			return other.isNumbered() && other.level == p.level
		}
	}
	return false
}

func (s *stacker) addTable(t *table) {
	size, widths := int(usualSize*s.scale*min(1, 7/float64(len(t.rows[0])+1)+0.25)), t.columnWidths(s.area.width)
	heights := make([]int, len(t.rows))
	for i, row := range t.rows {
		for j, cell := range row {
			heights[i] = max(heights[i], cell.height(float64(size), widths[j]-2*cellMarginX)+2*cellMarginY)
		}
	}
	for next, first := 1, true; first || next < len(t.rows); first = false {
		place := s.room(heights[0] + heights[min(next, len(heights)-1)])
		g, height := &grid{rows: [][]paragraph{t.rows[0]}, heights: []int{heights[0]}, widths: widths, size: size}, heights[0]
		for ; next < len(t.rows) && (len(g.rows) == 1 || height+heights[next] <= place.height); next++ {
			g.rows, g.heights, height = append(g.rows, t.rows[next]), append(g.heights, heights[next]), height+heights[next]
		}
		place.height = height
		s.add(item{box: place, grid: g})
	}
}

func (t *table) columnWidths(total int) []int {
	shares, sum := make([]float64, len(t.rows[0])), 0.0
	for i := range shares {
		for _, row := range t.rows {
			shares[i] = max(shares[i], math.Sqrt(float64(min(max(runewidth.StringWidth(row[i].plain())+2, minColumnLetters), maxColumnLetters))))
		}
		sum += shares[i]
	}
	widths := make([]int, len(shares))
	for i, share := range shares {
		widths[i] = int(float64(total) * share / sum)
	}
	return widths
}

// addPictures puts a row of them into what is left of the slide, less the room for a caption that ends the topic.
func (s *stacker) addPictures(pictures, following []block) {
	caption := 0
	if len(following) == 1 && following[0].paragraph != nil {
		caption = min(s.content.body.height(*following[0].paragraph, s.area.width, s.scale)+gap, s.area.height/3)
	}
	place := s.room(s.area.height/2 + caption)
	place.width, place.height = (place.width+gap)/len(pictures)-gap, place.height-caption
	for _, b := range pictures {
		s.add(s.fitPicture(b.picture, place))
		place.x += place.width + gap
	}
}

func (d *deck) pictureSize(p *picture) (size image.Config, format string, err error) {
	size, format, err = image.DecodeConfig(bytes.NewReader(d.pictures[p.path]))
	if err != nil || format != "png" && format != "jpeg" || size.Width == 0 || size.Height == 0 {
		return size, "", fmt.Errorf("the picture %s is damaged", p.path)
	}
	return size, format, nil
}

// fitPicture centres a picture at the top of a box.
func (d *deck) fitPicture(p *picture, place box) item {
	size, _, _ := d.pictureSize(p) // arrange has checked it
	scale := max(min(maxUnitsPerPixel, place.width/size.Width, place.height/size.Height), 1)
	return item{picture: p, box: box{place.x + (place.width-size.Width*scale)/2, place.y, size.Width * scale, size.Height * scale}}
}
