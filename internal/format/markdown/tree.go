package markdown

import (
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// Words returns a Tree's text node with the end of its line, since whoever writes an address or a greeting means it.
func Words(source []byte, node *ast.Text) string {
	text := string(node.Value(source))
	if !node.IsRaw() {
		text = strings.NewReplacer("<br>", "\n", "<br/>", "\n", "<br />", "\n").Replace(resolved(node.Value(source)))
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		text += "\n"
	}
	return text
}

// WordsWithin returns the text below a Tree's node.
func WordsWithin(source []byte, parent ast.Node) (text string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			text += Words(source, node)
		case *ast.AutoLink:
			text += string(node.Label(source))
		}
		text += WordsWithin(source, node)
	}
	return text
}

// PicturePath returns the file that a picture names.
func PicturePath(node *ast.Image) string {
	path := resolved(node.Destination)
	if decoded, err := url.PathUnescape(path); err == nil {
		return decoded
	}
	return path
}

// Address returns where a Link or an AutoLink leads. It is "" for one that would open a file or a program on the reader's machine.
func Address(source []byte, node ast.Node) (target string) {
	switch node := node.(type) {
	case *ast.Link:
		target = resolved(node.Destination)
	case *ast.AutoLink:
		if target = string(node.URL(source)); node.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + target
		}
	}
	if address, err := url.Parse(target); err != nil || !slices.Contains([]string{"http", "https", "mailto", "tel"}, address.Scheme) {
		return ""
	}
	return string(util.URLEscape([]byte(target), false))
}

func resolved(markdown []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(markdown))))
}
