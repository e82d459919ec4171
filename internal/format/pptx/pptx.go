// Package pptx writes Markdown as a PowerPoint deck, in a child process. Its errors are fit for a model.
package pptx

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
	"skillgate/internal/format/ooxml"
)

const (
	namespaces = `xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="` + ooxml.RelationsURI +
		`" xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"`
	typePrefix = "application/vnd.openxmlformats-officedocument.presentationml."
	themeType  = "application/vnd.openxmlformats-officedocument.theme+xml"
	// point is in English Metric Units, as all lengths are.
	point = 12700
	// firstSlideID is the lowest that PowerPoint takes.
	firstSlideID = 256
	maxSlides    = 500
)

// Request is a deck to write.
type Request struct {
	Markdown string
	// Pictures holds a PNG or JPEG for each path that the Markdown names.
	Pictures map[string][]byte
}

// Job writes the deck to its output, and returns the number of slides. Its one file, if it has any, is the template.
var Job = child.Job[Request, int]{Name: "pptx", MemoryMB: 512, Timeout: 30 * time.Second, Do: write}

// deck is one that is being written.
type deck struct {
	template
	draft    *ooxml.Draft
	pictures map[string][]byte
	// media names the part of each picture that has one.
	media map[string]string
	// slideList and notesMasterList are markup for the main part.
	slideList, notesMasterList string
	slides                     int
}

func write(r Request, parent child.Parent) (slides int, err error) {
	d := &deck{pictures: r.Pictures, media: map[string]string{}}
	if len(parent.Files) == 0 {
		d.file, err = blank()
	} else {
		d.file, err = document.OpenOfficeFile(parent.Files[0])
	}
	if err == nil {
		err = d.read()
	}
	if err != nil {
		return 0, fmt.Errorf("template: %w", err)
	}
	d.draft = ooxml.NewDraft(d.file)
	d.draft.KeepRelations(d.main, "slideMaster", "notesMaster", "handoutMaster", "theme", "presProps", "tableStyles", "font")
	for _, topic := range outline(r.Markdown) {
		if err := d.addTopic(topic); err != nil {
			return 0, err
		}
	}
	if err := d.listSlides(); err != nil {
		return 0, err
	}
	return d.slides, d.draft.Write(parent.Output)
}

func (d *deck) addTopic(t topic) error {
	if t.isCover {
		s := d.newSlide(d.cover, t.title)
		s.text(d.cover.body, d.cover.body.box, t.subtitle, d.cover.body.fitting(t.subtitle))
		if err := s.finish(t.notes); err != nil || len(t.blocks) == 0 {
			return err
		}
		t.notes = nil
	}
	pages, err := d.arrange(t.blocks)
	if err != nil {
		return err
	}
	for _, page := range pages {
		s := d.newSlide(d.content, t.title)
		for _, item := range page {
			s.place(item, len(page) == 1)
		}
		if err := s.finish(t.notes); err != nil {
			return err
		}
		t.notes = nil
	}
	return nil
}

// listSlides puts the new slides in the place of the template's, whose sections and shows go with them.
func (d *deck) listSlides() error {
	editor, root, err := d.file.Edit(d.main, "", nil)
	if err != nil {
		return err
	}
	for _, node := range root.Children {
		if slices.Contains([]string{"sldIdLst", "custShowLst", "custDataLst", "extLst"}, node.Name) {
			editor.Replace(node, "")
		}
	}
	editor.After(root.Child("sldMasterIdLst"), d.notesMasterList)
	editor.Before(root.Child("sldSz"), "<p:sldIdLst "+namespaces+">"+d.slideList+"</p:sldIdLst>")
	d.draft.Put(ooxml.Part{Name: d.main, Content: editor.Bytes()}, typePrefix+"presentation.main+xml")
	return nil
}

// addNotes gives a slide its page for the speaker.
func (d *deck) addNotes(slidePart string, notes []paragraph) {
	if d.notesMaster == "" {
		d.notesMaster = d.draft.FreeName("ppt/notesMasters/notesMaster%d.xml")
		themePart := d.draft.FreeName("ppt/theme/theme%d.xml")
		d.draft.Put(ooxml.XMLPart(d.notesMaster, notesMaster()), typePrefix+"notesMaster+xml")
		d.draft.Put(ooxml.XMLPart(themePart, theme()), themeType)
		d.draft.Relate(d.notesMaster, "theme", themePart)
		d.notesMasterList = `<p:notesMasterIdLst ` + namespaces + `><p:notesMasterId r:id="` + d.draft.Relate(d.main, "notesMaster", d.notesMaster) + `"/></p:notesMasterIdLst>`
	}
	page := &slide{deck: d, part: d.draft.FreeName("ppt/notesSlides/notesSlide%d.xml")}
	d.draft.Relate(page.part, "notesMaster", d.notesMaster)
	d.draft.Relate(page.part, "slide", slidePart)
	d.draft.Relate(slidePart, "notesSlide", page.part)
	page.shapes.WriteString(shape(page.newID(), "Slide", `<p:ph type="sldImg"/>`, "", ""))
	page.text(placeholder{mark: `<p:ph type="body" idx="1"/>`}, box{}, notes, 1)
	d.draft.Put(ooxml.XMLPart(page.part, `<p:notes `+namespaces+`><p:cSld>`+shapeTree(page.shapes.String())+`</p:cSld></p:notes>`), typePrefix+"notesSlide+xml")
}

func shapeTree(shapes ...string) string {
	return `<p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>` + strings.Join(shapes, "") + `</p:spTree>`
}

// shape writes a placeholder or, without its mark, a shape of its own.
func shape(id int, name, mark, properties, text string) string {
	if text != "" {
		text = "<p:txBody>" + text + "</p:txBody>"
	}
	return fmt.Sprintf(`<p:sp><p:nvSpPr><p:cNvPr id="%d" name="%s"/><p:cNvSpPr/><p:nvPr>%s</p:nvPr></p:nvSpPr><p:spPr>%s</p:spPr>%s</p:sp>`, id, name, mark, properties, text)
}

// box is a rectangle on a slide.
type box struct{ x, y, width, height int }

func (b box) extent() string {
	return fmt.Sprintf(`<a:off x="%d" y="%d"/><a:ext cx="%d" cy="%d"/>`, b.x, b.y, b.width, b.height)
}

func (b box) rectangle() string {
	return "<a:xfrm>" + b.extent() + `</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>`
}

func fill(colour string) string {
	return `<a:solidFill><a:schemeClr val="` + colour + `"/></a:solidFill>`
}
