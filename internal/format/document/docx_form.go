package document

import (
	"cmp"
	"strings"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

const notFilledIn = "not filled in"

// formField returns the answer in a tick box or a drop-down list of Word's older forms.
// A text field's answer follows it as ordinary text.
func formField(field *ooxml.Node) string {
	if box := field.Child("checkBox"); box != nil {
		return notation.Box(switchedOn(cmp.Or(box.Child("checked"), box.Child("default"))))
	}
	list := field.Child("ddList")
	entries, chosen := list.All("listEntry"), cmp.Or(list.Child("result"), list.Child("default")).Int("val")
	if chosen < 0 || chosen >= len(entries) {
		return ""
	}
	return notation.Chosen(entries[chosen].Attr("val"))
}

// showAnswers rewrites the content controls within a node, so that their text says what was answered.
// A control may wrap runs, paragraphs, cells or rows, which are then read as any others.
func showAnswers(node *ooxml.Node) {
	if node == nil {
		return
	}
	for _, child := range node.Children {
		showAnswers(child)
	}
	if node.Name != "sdt" {
		return
	}
	settings, content := node.Child("sdtPr"), node.Child("sdtContent")
	if box := settings.Child("checkbox"); box != nil && content != nil {
		// The box may be drawn with any sign of any font.
		answer := []*ooxml.Node{{Name: "t", Text: notation.Box(switchedOn(box.Child("checked")))}}
		cmp.Or(content.First("r"), content.First("p"), content).Children = answer
	} else if texts := content.All("t"); switchedOn(settings.Child("showingPlcHdr")) && len(texts) > 0 {
		// The prompt would pass for an answer.
		texts[0].Text = "[Field " + notFilledIn + ": " + texts[0].Text
		texts[len(texts)-1].Text += "]"
	}
}

// activeXControl returns a control's answer where the file has it as XML, and otherwise says that there is one.
func (d *wordDocument) activeXControl(control *ooxml.Node) string {
	root, _ := d.office.Tree(d.relations.Target(control.RelationID())) // a damaged part holds no answer
	properties := map[string]string{}
	for _, property := range root.All("ocxPr") {
		properties[property.Attr("name")] = property.Attr("value")
	}
	name := strings.TrimSpace(control.Attr("name") + " " + properties["Caption"])
	answer, known := properties["Value"]
	if !known {
		d.out.leaveOut("the answers in ActiveX controls: ask the sender for a PDF of the form")
		answer = "its answer cannot be read"
	}
	return "[Field " + name + ": " + answer + "]"
}
