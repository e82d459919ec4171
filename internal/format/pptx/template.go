package pptx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"skillgate/internal/format/ooxml"
)

// usualSize is that of text for which a template names none, in hundredths of a point.
const usualSize = 1800

// template is the file whose theme and layouts a deck gets.
type template struct {
	file              *ooxml.Package
	main, notesMaster string
	cover, content    layout
}

type layout struct {
	part        string
	title, body placeholder
	// numberMark is that of the placeholder for the slide's number, if there is one.
	numberMark string
	// rank says how well it suits: 0 is not at all.
	rank int
}

type placeholder struct {
	// mark is the element by which a slide's shape takes its place.
	mark string
	box  box
	// sizes are those of its levels' text.
	sizes [levels]int
}

func (t *template) read() error {
	t.main = t.file.Main()
	root, err := t.file.Tree(t.main)
	if err != nil {
		return err
	}
	if root.Child("sldMasterIdLst") == nil || root.Child("sldSz") == nil {
		return errors.New("it must be a PowerPoint file (.pptx or .potx)")
	}
	relations, err := t.file.Relations(t.main)
	if err != nil {
		return err
	}
	t.notesMaster = relations.OfType("notesMaster")
	for _, entry := range root.All("sldMasterId") {
		if err := t.readLayouts(relations.Target(entry.RelationID())); err != nil {
			return err
		}
	}
	if t.content.rank == 0 {
		return errors.New(`it has no layout with a title and a text, such as "Title and Content"`)
	}
	if t.cover.rank == 0 {
		t.cover = t.content
	}
	return nil
}

// readLayouts keeps the first of the best layouts for each use.
func (t *template) readLayouts(masterPart string) error {
	master, err := t.file.Tree(masterPart)
	if err != nil {
		return err
	}
	relations, err := t.file.Relations(masterPart)
	if err != nil {
		return err
	}
	for _, entry := range master.All("sldLayoutId") {
		l := layout{part: relations.Target(entry.RelationID()), rank: 1}
		root, err := t.file.Tree(l.part)
		if err != nil {
			return err
		}
		titles, subtitles, bodies := placeholders(root, "title", "ctrTitle"), placeholders(root, "subTitle"), placeholders(root, "", "obj", "body")
		if len(titles) == 0 || len(subtitles)+len(bodies) == 0 {
			continue
		}
		best := &t.content
		if root.Attr("type") == "title" || titles[0].First("ph").Attr("type") == "ctrTitle" || len(bodies) == 0 {
			best, bodies = &t.cover, append(subtitles, bodies...)
		}
		l.title = readPlaceholder(titles[0], placeholders(master, "title"), master.Child("txStyles", "titleStyle"))
		l.body = readPlaceholder(bodies[0], placeholders(master, "body"), master.Child("txStyles", "bodyStyle"))
		if numbers := placeholders(root, "sldNum"); len(numbers) > 0 && best == &t.content {
			l.numberMark = mark(numbers[0])
		}
		for _, suits := range []bool{len(bodies) == 1, l.body.box.height > 2*l.title.box.height, slices.Contains([]string{"title", "obj", "tx"}, root.Attr("type"))} {
			if suits {
				l.rank++
			}
		}
		if l.rank > best.rank && min(l.body.box.width, l.body.box.height, l.title.box.width) > indent {
			*best = l
		}
	}
	return nil
}

func placeholders(root *ooxml.Node, kinds ...string) []*ooxml.Node {
	return slices.DeleteFunc(root.All("sp"), func(shape *ooxml.Node) bool {
		return shape.First("ph") == nil || !slices.Contains(kinds, shape.First("ph").Attr("type"))
	})
}

func mark(shape *ooxml.Node) string {
	node := *shape.First("ph")
	node.Prefix = "p"
	return node.StartTag("hasCustomPrompt", "") + node.EndTag()
}

// readPlaceholder takes from the master what a layout's shape does not say.
func readPlaceholder(shape *ooxml.Node, inMaster []*ooxml.Node, style *ooxml.Node) placeholder {
	inherited := cmp.Or(inMaster...)
	frame := cmp.Or(shape.Child("spPr", "xfrm"), inherited.Child("spPr", "xfrm"))
	p := placeholder{mark: mark(shape), box: box{frame.Child("off").Int("x"), frame.Child("off").Int("y"), frame.Child("ext").Int("cx"), frame.Child("ext").Int("cy")}}
	for i := range p.sizes {
		size := func(list *ooxml.Node) int {
			return max(list.Child(fmt.Sprintf("lvl%dpPr", i+1), "defRPr").Int("sz"), 0)
		}
		p.sizes[i] = cmp.Or(size(shape.First("lstStyle")), size(inherited.First("lstStyle")), size(style), usualSize)
	}
	return p
}
