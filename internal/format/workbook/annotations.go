package workbook

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/notation"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/plaintext"
)

// Links returns each linked cell with its address, as "A7 https://example.org". The sheet's rows must have been read.
func (b *Book) Links(sheet *Sheet) (links []string, err error) {
	relations, err := b.file.Relations(sheet.part)
	targets := map[string]string{}
	for _, relation := range relations {
		targets[relation.ID] = relation.Target
	}
	for _, link := range sheet.layout.All("hyperlink") {
		if target := targets[link.RelationID()]; target != "" {
			links = append(links, link.Attr("ref")+" "+target)
		}
	}
	return links, err
}

// marginCode matches what sets a font or a colour, starts a section, or stands for the page's number or the like.
var marginCode = lazyregexp.New(`&(?:"[^"]*"|K[\w+-]{6}|\[\w+\]|\d+|[A-Za-z&])`)

// Margin returns the words of a printed page's "Header" or "Footer". The sheet's rows must have been read.
func (s *Sheet) Margin(kind string) string {
	var texts []string
	for _, pages := range []string{"first", "odd", "even"} {
		text := marginCode().ReplaceAllStringFunc(unescapeText(s.layout.Child("headerFooter", pages+kind).Content()), func(code string) string {
			return map[string]string{"&&": "&", "&L": " ", "&C": " ", "&R": " "}[code]
		})
		if text = plaintext.OneLine(text); text != "Page" && text != "Page of" { // a program's default
			texts = append(texts, text)
		}
	}
	return plaintext.OneLine(strings.Join(texts, " "))
}

// Control is a tick box, an option button or a list that floats above a cell.
type Control struct {
	At     formula.Ref
	Answer string
}

// Controls returns what is answered in a sheet's form. Every Excel keeps that in VML, which is closer to HTML than to XML.
func (b *Book) Controls(sheet *Sheet) (controls []Control, err error) {
	relations, err := b.file.Relations(sheet.part)
	part := relations.Target(sheet.layout.Child("legacyDrawing").RelationID())
	if err != nil || !b.file.Has(part) {
		return nil, err
	}
	source, err := b.file.Bytes(part)
	// shape has a shape's texts by the elements that they follow.
	shape, element := map[string]string{}, ""
	for tokens := html.NewTokenizer(bytes.NewReader(source)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		_, name, _ := strings.Cut(token.Data, ":")
		switch {
		case token.Type == html.TextToken:
			shape[element] += " " + token.Data
		case name == "shape":
			if control := controlOf(shape); control.Answer != "" {
				controls = append(controls, control)
			}
			clear(shape)
		case name == "clientdata" && len(token.Attr) > 0:
			shape["kind"] = token.Attr[0].Val
		case name != "":
			element = name
		}
	}
	return controls, err
}

func controlOf(shape map[string]string) (control Control) {
	text := func(element string) string { return plaintext.OneLine(shape[element]) }
	if anchor := strings.Split(text("anchor"), ","); len(anchor) > 2 { // its column and its row, each with an offset
		column, _ := strconv.Atoi(strings.TrimSpace(anchor[0])) // what is no number is the first
		row, _ := strconv.Atoi(strings.TrimSpace(anchor[2]))
		control.At = formula.Ref{Row: max(row, 0) + 1, Column: min(max(column, 0)+1, formula.MaxColumns)}
	}
	switch shape["kind"] {
	case "Checkbox", "Radio":
		control.Answer = notation.Box(text("checked") == "1") + " " + text("textbox")
	case "Drop", "List":
		control.Answer = "chosen is item " + cmp.Or(text("multisel"), strings.TrimLeft(text("sel"), "0"), "none") + " of " + cmp.Or(text("fmlarange"), "its list")
	case "Label", "GBox", "Button":
		control.Answer = text("textbox")
	}
	return control
}
