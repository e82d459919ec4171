package docx

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"skillgate/internal/format/markdown"
	"skillgate/internal/format/ooxml"
)

// look is how a run of text is set.
type look struct {
	bold, italic, struck, code, linked bool
	// room is the width that a picture may take, if less than the page's.
	room int
}

// runProperties come in the order that Word requires.
func (d *document) runProperties(l look) (markup string) {
	for _, property := range []struct {
		set    bool
		markup string
	}{
		{l.linked, `<w:rStyle w:val="` + d.styleIDs["Hyperlink"] + `"/>`}, {l.code, codeFont}, {l.bold, "<w:b/>"}, {l.italic, "<w:i/>"}, {l.struck, "<w:strike/>"},
	} {
		if property.set {
			markup += property.markup
		}
	}
	return markup
}

func (d *document) inlines(parent ast.Node, l look) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		d.inline(node, l)
	}
}

func (d *document) inline(node ast.Node, l look) {
	switch node := node.(type) {
	case *ast.Text:
		d.run(markdown.Words(d.source, node), l)
	case *gfm.TaskCheckBox:
		d.run(map[bool]string{false: "☐ ", true: "☑ "}[node.IsChecked], l)
	case *ast.Link:
		d.link(markdown.Address(d.source, node), l, func(l look) { d.inlines(node, l) })
	case *ast.AutoLink:
		d.link(markdown.Address(d.source, node), l, func(l look) { d.run(string(node.Label(d.source)), l) })
	case *ast.Image:
		d.picture(node, l.room)
	case *ast.Emphasis:
		l.bold, l.italic = l.bold || node.Level == 2, l.italic || node.Level == 1
		d.inlines(node, l)
	default:
		l.code, l.struck = l.code || node.Kind() == ast.KindCodeSpan, l.struck || node.Kind() == gfm.KindStrikethrough
		d.inlines(node, l)
	}
}

// link leaves as text one without a target.
func (d *document) link(target string, l look, content func(look)) {
	if target == "" || l.linked {
		content(l)
		return
	}
	l.linked = true
	d.add(`<w:hyperlink r:id="%s">`, d.draft.Relate(d.main, "hyperlink", target))
	content(l)
	d.add("</w:hyperlink>")
}

func (d *document) run(text string, l look) {
	const open, end = `<w:t xml:space="preserve">`, "</w:t>"
	markup := strings.ReplaceAll(ooxml.Escape(text), "&#xA;", end+"<w:br/>"+open)
	markup = strings.ReplaceAll(markup, "&#x9;", end+"<w:tab/>"+open)
	d.add("<w:r><w:rPr>%s</w:rPr>%s</w:r>", d.runProperties(l), open+markup+end)
}
