package document

import (
	"cmp"
	"fmt"
	"slices"

	"skillgate/internal/format/ooxml"
)

// slide is one slide being converted.
type slide struct {
	office    *ooxml.Package
	relations ooxml.Relations
	out       *writer
}

func convertSlides(office *ooxml.Package, out *writer) (Info, error) {
	root, err := office.Tree(office.Main())
	if err != nil {
		return Info{}, err
	}
	relations, err := office.Relations(office.Main())
	if err != nil {
		return Info{}, err
	}
	people, err := office.Tree(cmp.Or(relations.OfType("authors"), relations.OfType("commentAuthors")))
	if err != nil {
		return Info{}, err
	}
	authors := map[string]string{}
	for _, author := range slices.Concat(people.All("author"), people.All("cmAuthor")) {
		authors[author.Attr("id")] = author.Attr("name")
	}
	slides := root.Child("sldIdLst").All("sldId")
	for i, entry := range slides {
		if err := writeSlide(office, relations.Target(entry.RelationID()), i+1, authors, out); err != nil {
			return Info{}, err
		}
	}
	return Info{Pages: len(slides)}, nil
}

func writeSlide(office *ooxml.Package, part string, number int, authors map[string]string, out *writer) (err error) {
	s := slide{office: office, out: out}
	if s.relations, err = office.Relations(part); err != nil {
		return err
	}
	var root, notes, comments *ooxml.Node
	for node, name := range map[**ooxml.Node]string{&root: part, &notes: s.relations.OfType("notesSlide"), &comments: s.relations.OfType("comments")} {
		if *node, err = office.Tree(name); err != nil {
			return err
		}
	}
	if root.Child("cSld", "spTree") == nil {
		return ooxml.ErrDamaged
	}
	mark := fmt.Sprintf("[Slide %d]", number)
	if root.Attr("show") == "0" {
		mark += " (hidden)"
	}
	out.block(mark)
	for _, shape := range root.All("sp") {
		if isTitle(shape) {
			out.heading(1, drawnText(shape, s.relations))
		}
	}
	s.shapes(root.Child("cSld", "spTree"))
	for _, shape := range notes.All("sp") {
		if text := drawnText(shape, nil); shape.First("ph").Attr("type") == "body" && text != "" {
			out.block("Notes: " + text)
		}
	}
	for _, comment := range slices.Concat(comments.All("cm"), comments.All("reply")) {
		out.comment("", authors[comment.Attr("authorId")], cmp.Or(comment.Child("text").Content(), drawnText(comment.Child("txBody"), nil)))
	}
	return out.err
}

func isTitle(shape *ooxml.Node) bool {
	kind := shape.First("ph").Attr("type")
	return kind == "title" || kind == "ctrTitle"
}

func (s slide) shapes(group *ooxml.Node) {
	for _, shape := range group.Children {
		if len(shape.Children) > 0 && shape.Children[0].Child("cNvPr").Flag("hidden") {
			s.out.block("[The next shape is hidden]")
		}
		switch shape.Name {
		case "sp":
			if !isTitle(shape) && shape.First("ph").Attr("type") != "sldNum" {
				s.paragraphs(shape)
			}
		case "pic":
			s.out.block(pictureMark(shape.First("cNvPr").Attr("descr")))
			if shape.First("videoFile") != nil || shape.First("audioFile") != nil {
				s.out.block(s.out.unread("Video or sound"))
			}
		case "contentPart":
			s.out.block(s.out.unread("Handwriting"))
		case "graphicFrame":
			var rows [][]string
			for _, tr := range shape.All("tr") {
				var row []string
				for _, tc := range tr.All("tc") {
					row = append(row, drawnText(tc, s.relations))
				}
				rows = append(rows, row)
			}
			s.out.table(rows)
			if object := shape.First("oleObj"); object != nil {
				s.out.block(s.out.unread("Embedded object " + object.Attr("progId")))
			}
			writeGraphic(s.office, s.relations, shape, s.out)
		case "grpSp", "AlternateContent", "Choice":
			s.shapes(shape)
		}
	}
}

func (s slide) paragraphs(shape *ooxml.Node) {
	// A content placeholder takes its bullets from the slide's master.
	placeholder := shape.First("ph")
	bulleted := placeholder != nil && slices.Contains([]string{"", "body", "obj"}, placeholder.Attr("type"))
	var counts, starts [listLevels]int
	var kinds [listLevels]string
	for _, p := range shape.All("p") {
		text, style := drawnParagraph(p, s.relations), p.Child("pPr")
		depth := min(max(style.Int("lvl"), 0), listLevels-1)
		switch numbered := style.Child("buAutoNum"); {
		case text == "":
		case numbered != nil:
			// Another start, or another kind of number, begins a new list.
			if start := cmp.Or(numbered.Int("startAt"), 1); start != starts[depth] || numbered.Attr("type") != kinds[depth] {
				counts[depth], starts[depth], kinds[depth] = 0, start, numbered.Attr("type")
			}
			s.out.item(depth, fmt.Sprintf("%d.", starts[depth]+counts[depth]), text)
			counts[depth]++
			clear(counts[depth+1:])
		case style.Child("buChar") != nil || bulleted && style.Child("buNone") == nil:
			s.out.item(depth, "-", text)
			clear(counts[depth:])
		default:
			s.out.block(text)
			clear(counts[depth:])
		}
	}
}
