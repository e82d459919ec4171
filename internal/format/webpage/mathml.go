package webpage

import (
	"cmp"
	"strings"

	"github.com/go-shiori/dom"
	"golang.org/x/net/html"

	"skillgate/internal/format/notation"
)

// formula writes MathML on one line.
func formula(node *html.Node) string {
	var parts []string
	for _, child := range dom.Children(node) {
		parts = append(parts, formula(child))
	}
	if len(parts) == 0 && node.Data != "annotation" {
		return strings.TrimSpace(dom.TextContent(node))
	}
	part := func(i int) string {
		if i < len(parts) {
			return parts[i]
		}
		return ""
	}
	switch node.Data {
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "mfrac":
		if strings.Trim(cmp.Or(dom.GetAttribute(node, "linethickness"), "1"), "0.empxt") == "" {
			return part(0) + "; " + part(1)
		}
		return notation.Fraction(part(0), part(1))
	case "msup", "mover":
		return notation.Base(part(0)) + notation.Raised(part(1))
	case "msub", "munder":
		return notation.Base(part(0)) + notation.Lowered(part(1))
	case "msubsup", "munderover", "mmultiscripts":
		return notation.Base(part(0)) + notation.Lowered(part(1)) + notation.Raised(part(2)) + strings.Join(parts[min(3, len(parts)):], " ")
	case "msqrt":
		return notation.Root("", strings.Join(parts, ""))
	case "mroot":
		return notation.Root(part(1), part(0))
	case "mfenced":
		return cmp.Or(dom.GetAttribute(node, "open"), "(") + strings.Join(parts, ", ") + cmp.Or(dom.GetAttribute(node, "close"), ")")
	case "mtable":
		return "[" + strings.Join(parts, "; ") + "]"
	case "mtr", "mlabeledtr":
		return strings.Join(parts, ", ")
	}
	return notation.Visible(strings.Join(parts, ""))
}
