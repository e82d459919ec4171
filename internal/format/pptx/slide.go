package pptx

import (
	"fmt"
	"strings"

	"skillgate/internal/format/ooxml"
)

// slide is one that is being written.
type slide struct {
	*deck
	part   string
	layout layout
	shapes strings.Builder
	ids    int
}

func (d *deck) newSlide(l layout, title []span) *slide {
	s := &slide{deck: d, part: d.draft.FreeName("ppt/slides/slide%d.xml"), layout: l}
	d.draft.Relate(s.part, "slideLayout", l.part)
	if len(title) > 0 {
		s.text(l.title, l.title.box, []paragraph{{spans: title}}, l.title.fitting([]paragraph{{spans: title}}))
	}
	return s
}

// newID starts at 2, since the tree of shapes has 1.
func (s *slide) newID() int {
	s.ids++
	return s.ids + 1
}

func (s *slide) finish(notes []paragraph) error {
	if s.slides++; s.slides > maxSlides {
		return fmt.Errorf("a deck takes %d slides", maxSlides)
	}
	if s.layout.numberMark != "" {
		s.shapes.WriteString(shape(s.newID(), "Number", s.layout.numberMark, "", "<a:bodyPr/>"+fmt.Sprintf(slideNumber, s.slides)))
	}
	s.draft.Put(ooxml.XMLPart(s.part, `<p:sld `+namespaces+`><p:cSld>`+shapeTree(s.shapes.String())+`</p:cSld></p:sld>`), typePrefix+"slide+xml")
	s.slideList += fmt.Sprintf(`<p:sldId id="%d" r:id="%s"/>`, firstSlideID+s.slides, s.draft.Relate(s.main, "slide", s.part))
	if len(notes) > 0 {
		s.addNotes(s.part, notes)
	}
	return nil
}

// place draws an item. A text that is alone on its slide keeps the layout's frame.
func (s *slide) place(it item, alone bool) {
	switch {
	case it.picture != nil:
		s.picture(it.picture, it.box)
	case it.grid != nil:
		s.table(it.grid, it.box)
	case alone:
		s.text(s.layout.body, s.layout.body.box, it.paragraphs, it.scale)
	default:
		s.text(s.layout.body, it.box, it.paragraphs, it.scale)
	}
}

// text fills a placeholder. At its own place and size, it states neither, so that it follows a later change of the layout.
func (s *slide) text(h placeholder, place box, paragraphs []paragraph, scale float64) {
	if len(paragraphs) == 0 {
		return
	}
	var frame string
	if place != h.box {
		frame = place.rectangle()
	}
	text := "<a:bodyPr/>"
	// A list that goes on from the slide before, or after another paragraph at its level, starts again at its next number.
	var startAt [levels]int
	for i, p := range paragraphs {
		if clear(startAt[p.level+1:]); !p.isNumbered() {
			startAt[p.level] = 0
		} else if startAt[p.level] == 0 || p.number == p.first {
			startAt[p.level] = p.number
		}
		properties := fmt.Sprintf(`<a:pPr lvl="%d"/>`, p.level)
		switch {
		case !p.bulleted && p.level == 0 && i > 0 && p.spans[0].code && paragraphs[i-1].spans[0].code:
			properties = `<a:pPr marL="0" indent="0"><a:spcBef><a:spcPts val="0"/></a:spcBef><a:buNone/></a:pPr>`
		case !p.bulleted && p.level == 0:
			properties = `<a:pPr marL="0" indent="0"><a:buNone/></a:pPr>`
		case !p.bulleted:
			properties = fmt.Sprintf(`<a:pPr lvl="%d" indent="0"><a:buNone/></a:pPr>`, p.level)
		case p.number > 0:
			properties = fmt.Sprintf(`<a:pPr marL="%d" lvl="%d" indent="%d"><a:buFont typeface="+mj-lt"/><a:buAutoNum type="arabicPeriod" startAt="%d"/></a:pPr>`,
				p.level*indent+numberIndent, p.level, -numberIndent, min(startAt[p.level], maxStartAt))
		}
		size := 0
		if scale < 1 {
			size = int(float64(h.sizes[p.level])*scale) / 100 * 100
		}
		text += "<a:p>" + properties + s.runs(p.spans, size, "") + "</a:p>"
	}
	s.shapes.WriteString(shape(s.newID(), "Text", h.mark, frame, text))
}

const (
	numberIndent = indent * 8 / 5
	// maxStartAt is PowerPoint's limit.
	maxStartAt = 32767
)

// linkInTextColour keeps a link legible on a cover or in a table's header, whose ground may be as blue as the theme's links.
const linkInTextColour = `<a:extLst><a:ext uri="{A12FA001-AC4F-418D-AE19-62706E023703}">` +
	`<ahyp:hlinkClr xmlns:ahyp="http://schemas.microsoft.com/office/drawing/2018/hyperlinkcolor" val="tx"/></a:ext></a:extLst>`

// runs leaves a size of 0, and an empty colour, to the layout.
func (s *slide) runs(spans []span, size int, colour string) (markup string) {
	for _, span := range spans {
		attributes, content := "", colour
		for _, look := range []struct {
			set    bool
			markup string
		}{{size > 0, fmt.Sprintf(` sz="%d"`, size)}, {span.bold, ` b="1"`}, {span.italic, ` i="1"`}, {span.struck, ` strike="sngStrike"`}} {
			if look.set {
				attributes += look.markup
			}
		}
		if span.code {
			content += `<a:latin typeface="Consolas"/>`
		} else if colour != "" { // in a table, which has no layout to follow
			content += `<a:latin typeface="+mn-lt"/><a:ea typeface="+mn-ea"/>`
		}
		if span.link != "" {
			content += `<a:hlinkClick r:id="` + s.draft.Relate(s.part, "hyperlink", span.link) + `">`
			if colour == fill("bg1") || s.layout.part == s.cover.part {
				content += linkInTextColour
			}
			content += "</a:hlinkClick>"
		}
		properties := `<a:rPr lang="en-US" altLang="zh-CN"` + attributes + ">" + content + "</a:rPr>"
		for i, line := range strings.Split(span.text, "\n") {
			if i > 0 {
				markup += "<a:br>" + properties + "</a:br>"
			}
			if line != "" {
				markup += "<a:r>" + properties + "<a:t>" + ooxml.Escape(line) + "</a:t></a:r>"
			}
		}
	}
	return markup
}

// table states its colours, from the theme, since not every viewer knows PowerPoint's table styles.
func (s *slide) table(g *grid, place box) {
	fmt.Fprintf(&s.shapes, `<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="%d" name="Table"/><p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr><p:xfrm>%s</p:xfrm>`+
		`<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl><a:tblPr firstRow="1"/><a:tblGrid>`, s.newID(), place.extent())
	for _, width := range g.widths {
		fmt.Fprintf(&s.shapes, `<a:gridCol w="%d"/>`, width)
	}
	s.shapes.WriteString("</a:tblGrid>")
	const borders = `<a:lnL w="0"><a:noFill/></a:lnL><a:lnR w="0"><a:noFill/></a:lnR><a:lnT w="0"><a:noFill/></a:lnT>` +
		`<a:lnB w="9525"><a:solidFill><a:srgbClr val="BFC5CC"/></a:solidFill></a:lnB>`
	size := g.size / 100 * 100
	for i, row := range g.rows {
		ink, ground := fill("tx1"), "<a:noFill/>"
		if i == 0 {
			ink, ground = fill("bg1"), fill("accent1")
		}
		fmt.Fprintf(&s.shapes, `<a:tr h="%d">`, g.heights[i])
		for _, cell := range row {
			properties := ""
			if cell.align != "" {
				properties = `<a:pPr algn="` + cell.align + `"/>`
			}
			fmt.Fprintf(&s.shapes, `<a:tc><a:txBody><a:bodyPr/><a:p>%s%s<a:endParaRPr sz="%d"/></a:p></a:txBody><a:tcPr marL="%d" marR="%[4]d" marT="%d" marB="%[5]d" anchor="ctr">%s%s</a:tcPr></a:tc>`,
				properties, s.runs(cell.spans, size, ink), size, cellMarginX, cellMarginY, borders, ground)
		}
		s.shapes.WriteString("</a:tr>")
	}
	s.shapes.WriteString("</a:tbl></a:graphicData></a:graphic></p:graphicFrame>")
}

func (s *slide) picture(p *picture, place box) {
	if s.media[p.path] == "" {
		_, format, _ := s.pictureSize(p) // arrange has checked it
		s.media[p.path] = s.draft.FreeName("ppt/media/image%d." + format)
		s.draft.Put(ooxml.Part{Name: s.media[p.path], Content: s.pictures[p.path]}, "image/"+format)
	}
	fmt.Fprintf(&s.shapes, `<p:pic><p:nvPicPr><p:cNvPr id="%d" name="Picture" descr="%s"/><p:cNvPicPr><a:picLocks noChangeAspect="1"/></p:cNvPicPr><p:nvPr/></p:nvPicPr>`+
		`<p:blipFill><a:blip r:embed="%s"/><a:stretch><a:fillRect/></a:stretch></p:blipFill><p:spPr>%s</p:spPr></p:pic>`,
		s.newID(), ooxml.Escape(p.description), s.draft.Relate(s.part, "image", s.media[p.path]), place.rectangle())
}
