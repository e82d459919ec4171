package document

import (
	"strings"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

// equation writes an equation of Word or PowerPoint (Office Math) on one line.
func equation(node *ooxml.Node) string {
	if node == nil {
		return ""
	}
	part := func(name string) string { return equation(node.Child(name)) }
	scripts := func() string { return notation.Lowered(part("sub")) + notation.Raised(part("sup")) }
	// setting returns a property of the node. An empty value is one too, such as no bracket.
	setting := func(name, usual string) string {
		if property := node.Child(node.Name+"Pr", name); property != nil {
			return property.Attr("val")
		}
		return usual
	}
	switch node.Name {
	case "t":
		return notation.Visible(node.Text)
	case "del", "moveFrom", "Fallback":
		return ""
	case "f":
		if setting("type", "bar") == "noBar" {
			return part("num") + "; " + part("den")
		}
		return notation.Fraction(part("num"), part("den"))
	case "sSup", "sSub", "sSubSup":
		return notation.Base(part("e")) + scripts()
	case "sPre":
		return " " + scripts() + part("e")
	case "rad":
		return notation.Root(part("deg"), part("e"))
	case "nary":
		return setting("chr", "∫") + scripts() + " " + notation.Group(part("e"))
	case "d":
		return setting("begChr", "(") + equations(node, "e", setting("sepChr", "|")) + setting("endChr", ")")
	case "func":
		return strings.TrimSpace(part("fName")) + " " + notation.Group(part("e"))
	case "limLow":
		return part("e") + notation.Lowered(part("lim"))
	case "limUpp":
		return part("e") + notation.Raised(part("lim"))
	case "acc":
		return notation.Group(part("e")) + setting("chr", "\u0302")
	case "bar":
		return "bar(" + part("e") + ")"
	case "m":
		return "[" + equations(node, "mr", "; ") + "]"
	case "mr":
		return equations(node, "e", ", ")
	case "eqArr":
		return equations(node, "e", "; ")
	case "oMathPara":
		return equations(node, "oMath", "\n")
	}
	var text strings.Builder
	for _, child := range node.Children {
		text.WriteString(equation(child))
	}
	return text.String()
}

func equations(parent *ooxml.Node, name, separator string) string {
	var parts []string
	for _, node := range parent.All(name) {
		parts = append(parts, equation(node))
	}
	return strings.Join(parts, separator)
}
