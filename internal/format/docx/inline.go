package docx

import (
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"skillgate/internal/format/ooxml"
)

// look is how a run of text is set.
type look struct {
	bold, italic, struck, code, linked bool
	// room is the width that a picture may take, if less than the page's.
	room int
}

// properties come in the order that Word requires.
func (l look) properties() (markup string) {
	for _, property := range []struct {
		set    bool
		markup string
	}{
		{l.linked, `<w:rStyle w:val="Hyperlink"/>`}, {l.code, codeFont}, {l.bold, "<w:b/>"}, {l.italic, "<w:i/>"}, {l.struck, "<w:strike/>"},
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
		d.run(d.text(node), l)
	case *gfm.TaskCheckBox:
		d.run(map[bool]string{false: "☐ ", true: "☑ "}[node.IsChecked], l)
	case *ast.Link:
		d.link(unescaped(node.Destination), l, func(l look) { d.inlines(node, l) })
	case *ast.AutoLink:
		target := string(node.URL(d.source))
		if node.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + target
		}
		d.link(target, l, func(l look) { d.run(string(node.Label(d.source)), l) })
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

// text keeps the end of a line, since whoever writes an address or a greeting means it.
func (d *document) text(node *ast.Text) string {
	text := string(node.Value(d.source))
	if !node.IsRaw() {
		text = strings.NewReplacer("<br>", "\n", "<br/>", "\n", "<br />", "\n").Replace(unescaped(node.Value(d.source)))
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		text += "\n"
	}
	return text
}

func unescaped(markdown []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(markdown))))
}

// plain returns the words within a node.
func (d *document) plain(parent ast.Node) (text string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if words, ok := node.(*ast.Text); ok {
			text += d.text(words)
		}
		text += d.plain(node)
	}
	return text
}

// link leaves as text one that would open a file or a program on the reader's machine.
func (d *document) link(target string, l look, content func(look)) {
	address, err := url.Parse(target)
	if err != nil || l.linked || !slices.Contains([]string{"http", "https", "mailto", "tel"}, address.Scheme) {
		content(l)
		return
	}
	l.linked = true
	d.add(`<w:hyperlink r:id="%s">`, d.relate("hyperlink", string(util.URLEscape([]byte(target), false))))
	content(l)
	d.add("</w:hyperlink>")
}

func (d *document) run(text string, l look) {
	const open, end = `<w:t xml:space="preserve">`, "</w:t>"
	markup := strings.ReplaceAll(ooxml.Escape(text), "&#xA;", end+"<w:br/>"+open)
	markup = strings.ReplaceAll(markup, "&#x9;", end+"<w:tab/>"+open)
	d.add("<w:r><w:rPr>%s</w:rPr>%s</w:r>", l.properties(), open+markup+end)
}
