package docx

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	reader "skillgate/internal/format/document"
	"skillgate/internal/format/ooxml"
)

// template is the file whose styles, page, headers and footers a document gets.
type template struct {
	file      *ooxml.Package
	draft     *ooxml.Draft
	main      string
	relations ooxml.Relations
	// before and after are the main part's markup around the text.
	before, after         string
	textWidth, textHeight int
	// styleIDs gives the template's id for each of ours. Word translates ids, but not names.
	styleIDs map[string]string
	// lastList is the highest id of the template's own lists.
	lastList int
}

// blank is the template of a document that is given none.
func blank() (*ooxml.Package, error) {
	page := fmt.Sprintf(`<w:sectPr><w:pgSz w:w="%d" w:h="%d"/><w:pgMar w:top="%d" w:right="%[3]d" w:bottom="%[3]d" w:left="%[3]d" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>`,
		pageWidth, pageHeight, pageMargin)
	return ooxml.Repack(nil, []ooxml.Part{
		ooxml.ContentTypes(`<Override PartName="/word/settings.xml" ContentType="` + typePrefix + `settings+xml"/>`),
		ooxml.Relations{{ID: "rId1", Type: "officeDocument", Target: mainPart}}.Part(""),
		ooxml.XMLPart(mainPart, `<w:document `+namespace+`><w:body>`+page+`</w:body></w:document>`),
		ooxml.Relations{{ID: "rId1", Type: "settings", Target: "settings.xml"}}.Part(mainPart),
		// Without this, Word opens the file in its compatibility mode.
		ooxml.XMLPart("word/settings.xml", `<w:settings `+namespace+`><w:compat>`+
			`<w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat></w:settings>`),
	})
}

func (t *template) open(files []*os.File) (err error) {
	if len(files) == 0 {
		t.file, err = blank()
	} else {
		t.file, err = reader.OpenOfficeFile(files[0])
	}
	if err != nil {
		return fmt.Errorf("template: %w", err)
	}
	t.main, t.draft = t.file.Main(), ooxml.NewDraft(t.file)
	if t.relations, err = t.file.Relations(t.main); err != nil {
		return err
	}
	t.draft.KeepRelations(t.main, "styles", "numbering", "settings", "theme", "fontTable", "header", "footer", "footnotes", "endnotes")
	if err := t.readPage(); err != nil {
		return err
	}
	numbering, err := t.file.Tree(t.relations.OfType("numbering"))
	for _, node := range slices.Concat(numbering.All("abstractNum"), numbering.All("num")) {
		t.lastList = max(t.lastList, node.Int("abstractNumId"), node.Int("numId"))
	}
	return cmp.Or(err, t.addStyles(), t.dropNotes("footnote"), t.dropNotes("endnote"))
}

// readPage takes the last section's page, with the headers and footers that it has or inherits.
func (t *template) readPage() error {
	editor, root, err := t.file.Edit(t.main, "", nil)
	if err != nil {
		return err
	}
	if root.Name != "document" || root.Prefix != "w" || strings.Contains(root.StartTag(), "purl.oclc.org") {
		return errors.New("the template must be a Word file, saved as a usual .docx or .dotx")
	}
	last, sections := root.Child("body", "sectPr"), root.All("sectPr")
	var references, page string
	taken := map[string]bool{}
	for _, section := range slices.Backward(sections) {
		for _, node := range section.Children {
			switch kind := node.Name + node.Attr("type"); {
			case strings.HasSuffix(node.Name, "Reference") && !taken[kind]:
				references, taken[kind] = references+editor.Outer(node), true
			case section == last && !strings.HasSuffix(node.Name, "Reference") && node.Name != "sectPrChange" && node.Name != "printerSettings":
				page += editor.Outer(node)
			}
		}
	}
	t.before = root.StartTag("xmlns:r", ooxml.RelationsURI) + "<w:body>"
	t.after = "<w:sectPr>" + references + page + "</w:sectPr></w:body>" + root.EndTag()
	size, margins := last.Child("pgSz"), last.Child("pgMar")
	t.textWidth = max(cmp.Or(size.Int("w"), pageWidth)-margins.Int("left")-margins.Int("right"), pageMargin) / max(last.Child("cols").Int("num"), 1)
	t.textHeight = max(cmp.Or(size.Int("h"), pageHeight)-margins.Int("top")-margins.Int("bottom"), pageMargin)
	return nil
}

// part opens the part of a kind for changes. If the template has none, the document gets one of the given markup.
func (t *template) part(kind, otherwise string) (name string, editor *ooxml.Editor, root *ooxml.Node, err error) {
	if name = t.relations.OfType(kind); name != "" {
		editor, root, err = t.file.Edit(name, "", nil)
		return name, editor, root, err
	}
	name = path.Join(path.Dir(t.main), kind+".xml")
	t.draft.Relate(t.main, kind, name)
	editor = &ooxml.Editor{Source: ooxml.XMLPart(name, otherwise).Content}
	root, err = ooxml.Stream(strings.NewReader(string(editor.Source)), "", nil)
	return name, editor, root, err
}

// addStyles adds those of our styles that the template lacks.
func (t *template) addStyles() error {
	source := styles()
	ours, err := ooxml.Stream(strings.NewReader(source), "", nil)
	if err != nil {
		return err
	}
	name, editor, root, err := t.part("styles", source)
	if err != nil {
		return err
	}
	byName, taken := map[string]string{}, map[string]bool{}
	for _, style := range root.All("style") {
		byName[strings.ToLower(style.Child("name").Attr("val"))], taken[style.Attr("styleId")] = ooxml.Escape(style.Attr("styleId")), true
	}
	t.styleIDs = map[string]string{}
	var added string
	for _, style := range ours.All("style") {
		id := style.Attr("styleId")
		if t.styleIDs[id] = byName[strings.ToLower(style.Child("name").Attr("val"))]; t.styleIDs[id] != "" {
			continue
		}
		if t.styleIDs[id] = id; !taken[id] {
			added += strings.Replace(source[style.Start:style.End], `basedOn w:val="Normal"`, `basedOn w:val="`+t.styleIDs["Normal"]+`"`, 1)
		}
	}
	editor.Append(root, added)
	t.draft.Put(ooxml.Part{Name: name, Content: editor.Bytes()}, typePrefix+"styles+xml")
	return nil
}

// dropNotes takes out the template's footnotes or endnotes, but for the rules that its settings name.
func (t *template) dropNotes(kind string) error {
	name := t.relations.OfType(kind + "s")
	if name == "" {
		return nil
	}
	editor, root, err := t.file.Edit(name, "", nil)
	if err != nil {
		return err
	}
	for _, note := range root.All(kind) {
		if note.Attr("type") == "" || note.Attr("type") == "normal" {
			editor.Replace(note, "")
		}
	}
	t.draft.KeepRelations(name)
	t.draft.Put(ooxml.Part{Name: name, Content: editor.Bytes()}, "")
	return nil
}

// addLists puts the new definitions before all uses, and the new uses after them, as Word requires.
func (t *template) addLists(lists []list) error {
	name, editor, root, err := t.part("numbering", `<w:numbering `+namespace+`/>`)
	if err != nil {
		return err
	}
	definitions, uses := numbering(lists, t.lastList)
	if used := root.All("num"); len(used) > 0 {
		editor.Before(used[0], definitions)
		editor.After(used[len(used)-1], uses)
	} else {
		editor.Append(root, definitions+uses)
	}
	t.draft.Put(ooxml.Part{Name: name, Content: editor.Bytes()}, typePrefix+"numbering+xml")
	return nil
}
