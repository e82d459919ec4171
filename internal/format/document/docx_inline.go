package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

const (
	// Text that was moved off the line by hand is a superscript or subscript if it is
	// moved by minScriptShift half points, and has at most maxScriptRunes characters.
	minScriptShift = 4
	maxScriptRunes = 6
)

// hiddenStart begins the mark around text that its program does not show.
const hiddenStart = "[Hidden text: "

// inline returns the text within a paragraph, a run, or whatever wraps runs.
func (d *wordDocument) inline(parent *ooxml.Node) string {
	var text inlineText
	if parent.Name == "p" {
		defer func(outer bool) { d.inHiddenStyle = outer }(d.inHiddenStyle)
		d.inHiddenStyle = switchedOn(firstRunProperty(d.withStyles(nil, parent.Child("pPr", "pStyle")), "vanish"))
	}
	wasHidden := false
	for _, node := range parent.Children {
		content := d.inlineChild(parent, node)
		if content == "" {
			continue
		}
		switch hidden := d.isHidden(node); {
		case hidden && !wasHidden && strings.TrimSpace(content) != "":
			content, wasHidden = hiddenStart+content, true
		case !hidden && wasHidden:
			content, wasHidden = "]"+content, false
		}
		if node.Child("commentReference") != nil && node.Name == "r" && node.Child("t") == nil && !wasHidden {
			text.comment(content)
		} else {
			text.write(content)
		}
	}
	if wasHidden {
		text.write("]")
	}
	return text.String()
}

// isHidden reports whether a node is a run that Word neither shows nor prints.
func (d *wordDocument) isHidden(node *ooxml.Node) bool {
	if node.Name != "r" {
		return false
	} else if own := d.runProperty(node, "vanish"); own != nil {
		return switchedOn(own)
	}
	return d.inHiddenStyle
}

func (d *wordDocument) inlineChild(parent, node *ooxml.Node) string {
	switch node.Name {
	case "t":
		return d.positioned(parent, inFont(d.runProperty(parent, "rFonts").Attr("ascii"), node.Text))
	case "sym", "symEx":
		code, err := strconv.ParseInt(node.Attr("char"), 16, 32)
		if err != nil {
			return unknownSymbol
		}
		return d.positioned(parent, inFont(node.Attr("font"), string(rune(code))))
	case "noBreakHyphen":
		return d.positioned(parent, "-")
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "hyperlink":
		return link(d.inline(node), d.relations.Target(node.RelationID()))
	case "commentReference":
		return " " + d.comments[node.Attr("id")]
	case "footnoteReference", "endnoteReference":
		return noteMark(node)
	case "oMath", "oMathPara":
		return equation(node)
	case "ffData":
		return formField(node)
	case "instrText":
		if code, isEquation := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(node.Text)), "EQ"); isEquation && (code == "" || code[0] == ' ') {
			return d.out.unread("Equation field")
		}
		return ""
	case "rt":
		return "(" + d.inline(node) + ")"
	case "drawing", "pict", "object":
		d.drawings = append(d.drawings, node)
		return d.drawingMark(node)
	case "del", "moveFrom":
		d.out.leaveOut(trackedDeletions)
		return ""
	case "pPr", "rPr", "sdtPr", "Fallback":
		return ""
	}
	content := d.inline(node)
	if content != "" && (switchedOn(d.runProperty(node, "strike")) || switchedOn(d.runProperty(node, "dstrike"))) {
		return "~~" + content + "~~"
	}
	return content
}

// drawingMark stands in the line for a drawing. Its text boxes and charts follow the paragraph.
func (d *wordDocument) drawingMark(drawing *ooxml.Node) string {
	if control := drawing.First("control"); control != nil {
		return d.activeXControl(control)
	} else if object := drawing.First("OLEObject"); object != nil {
		return d.out.unread("Embedded object " + object.Attr("ProgID"))
	} else if drawing.First("blip") != nil || drawing.First("imagedata") != nil {
		return pictureMark(cmp.Or(drawing.First("docPr").Attr("descr"), drawing.First("shape").Attr("alt")))
	}
	return drawing.First("textpath").Attr("string") // WordArt, or a watermark
}

// runProperty returns a setting of a run, or else of its character style or those that this is based on.
func (d *wordDocument) runProperty(run *ooxml.Node, name string) *ooxml.Node {
	return firstRunProperty(d.withStyles(run, run.Child("rPr", "rStyle")), name)
}

func firstRunProperty(nodes []*ooxml.Node, name string) *ooxml.Node {
	for _, node := range nodes {
		if found := node.Child("rPr", name); found != nil {
			return found
		}
	}
	return nil
}

// withStyles returns a node, the style that the reference names, and the styles that this is based on.
func (d *wordDocument) withStyles(node, reference *ooxml.Node) []*ooxml.Node {
	nodes := []*ooxml.Node{node}
	for style := d.styles[reference.Attr("val")]; style != nil && !slices.Contains(nodes, style); style = d.styles[style.Child("basedOn").Attr("val")] {
		nodes = append(nodes, style)
	}
	return nodes
}

// positioned marks a run's text if it stands above or below the line.
func (d *wordDocument) positioned(run *ooxml.Node, text string) string {
	alignment, shift := d.runProperty(run, "vertAlign").Attr("val"), 0
	if utf8.RuneCountInString(text) <= maxScriptRunes {
		shift = d.runProperty(run, "position").Int("val")
	}
	switch {
	case alignment == "superscript" || shift >= minScriptShift:
		return notation.Raised(text)
	case alignment == "subscript" || shift <= -minScriptShift:
		return notation.Lowered(text)
	}
	return text
}

func switchedOn(property *ooxml.Node) bool {
	return property != nil && (property.Attr("val") == "" || property.Attr("val") == "on" || property.Flag("val"))
}
