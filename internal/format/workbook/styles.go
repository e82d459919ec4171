package workbook

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"skillgate/internal/format/ooxml"
)

// firstCustomFormat is the first id that is not built in.
const firstCustomFormat = 164

var errNoStyles = errors.New("the workbook has no styles to change: ask the sender to open it and save it again")

// fontElements are those of a font, in the order that Excel writes them.
var fontElements = strings.Fields("b i strike condense extend outline shadow u vertAlign sz color name family charset scheme")

// styleSheet adds styles to a workbook, and changes none that it has.
type styleSheet struct {
	part   string
	editor *ooxml.Editor
	root   *ooxml.Node

	styles, fonts, fills *styleList
	derived              map[variant]int
	// newFormats is the markup that is to be added.
	newFormats   string
	formatIDs    map[Format]int
	nextFormatID int
}

// variant is a style with a Look.
type variant struct {
	base int
	Look
}

// styleList is an element whose children are known by their index.
type styleList struct {
	node *ooxml.Node
	// items hold the markup of its children, and then of those that are added.
	items []string
	index map[string]int
}

func newStyleList(editor *ooxml.Editor, node *ooxml.Node) *styleList {
	if node == nil || len(node.Children) == 0 {
		return nil
	}
	l := &styleList{node: node, index: map[string]int{}}
	for i, child := range node.Children {
		l.items = append(l.items, editor.Outer(child))
		l.index[l.items[i]] = i
	}
	return l
}

// add returns the index of an item with this markup, which is added unless it is there.
func (l *styleList) add(markup string) int {
	if _, ok := l.index[markup]; !ok {
		l.index[markup], l.items = len(l.items), append(l.items, markup)
	}
	return l.index[markup]
}

// open parses an item, or the first if there is none at the index.
func (l *styleList) open(index int) (*ooxml.Editor, *ooxml.Node) {
	if index < 0 || index >= len(l.items) {
		index = 0
	}
	node, _ := ooxml.Stream(strings.NewReader(l.items[index]), "", nil) // it was read or written as one element
	return &ooxml.Editor{Source: []byte(l.items[index])}, node
}

func (b *Book) editStyles() (s *styleSheet, err error) {
	s = &styleSheet{part: b.relations.OfType("styles"), derived: map[variant]int{}, formatIDs: map[Format]int{"General": 0}, nextFormatID: firstCustomFormat}
	if !b.file.Has(s.part) {
		return s, nil
	}
	s.editor, s.root, err = b.file.Edit(s.part, "", nil)
	s.styles, s.fonts, s.fills = newStyleList(s.editor, s.root.Child("cellXfs")), newStyleList(s.editor, s.root.Child("fonts")), newStyleList(s.editor, s.root.Child("fills"))
	for _, format := range s.root.All("numFmt") {
		s.nextFormatID = max(s.nextFormatID, format.Int("numFmtId")+1)
	}
	for _, format := range s.root.Child("numFmts").All("numFmt") {
		s.formatIDs[Format(format.Attr("formatCode"))] = format.Int("numFmtId")
	}
	return s, err
}

func (s *styleSheet) isComplete() bool { return s.styles != nil && s.fonts != nil && s.fills != nil }

// derive returns the number of a style that is like another, but for a look.
func (s *styleSheet) derive(base int, look Look) int {
	if !s.isComplete() {
		return base
	}
	if style, ok := s.derived[variant{base, look}]; ok {
		return style
	}
	editor, node := s.styles.open(base)
	var attrs []string
	if look.Number != General {
		attrs = append(attrs, "numFmtId", strconv.Itoa(s.formatID(look.Number)), "applyNumberFormat", "1")
	}
	if look.Bold != nil || look.Italic != nil || look.Color != "" {
		attrs = append(attrs, "fontId", strconv.Itoa(s.fontID(node.Int("fontId"), look)), "applyFont", "1")
	}
	if look.Fill != "" {
		attrs = append(attrs, "fillId", strconv.Itoa(s.fillID(look.Fill)), "applyFill", "1")
	}
	style := s.styles.add(node.StartTag(attrs...) + editor.Inner(node) + node.EndTag())
	s.derived[variant{base, look}] = style
	return style
}

func (s *styleSheet) fontID(base int, look Look) int {
	editor, font := s.fonts.open(base)
	elements := map[string]string{}
	for _, child := range font.Children {
		elements[child.Name] = editor.Outer(child)
	}
	for name, wanted := range map[string]*bool{"b": look.Bold, "i": look.Italic} {
		if wanted != nil && *wanted {
			elements[name] = s.root.Qualify("<" + name + "/>")
		} else if wanted != nil {
			delete(elements, name)
		}
	}
	if look.Color != "" {
		elements["color"] = s.root.Qualify(`<color rgb="FF` + ooxml.Escape(look.Color) + `"/>`)
	}
	markup := s.root.Qualify("<font>")
	for _, name := range fontElements {
		markup += elements[name]
	}
	return s.fonts.add(markup + s.root.Qualify("</font>"))
}

func (s *styleSheet) fillID(color string) int {
	if color == NoFill {
		return 0
	}
	// Excel keeps the second place for a pattern of its own.
	if len(s.fills.items) == 1 {
		s.fills.add(s.root.Qualify(`<fill><patternFill patternType="gray125"/></fill>`))
	}
	return s.fills.add(s.root.Qualify(`<fill><patternFill patternType="solid"><fgColor rgb="FF` + ooxml.Escape(color) + `"/><bgColor indexed="64"/></patternFill></fill>`))
}

func (s *styleSheet) formatID(format Format) int {
	if id, ok := s.formatIDs[format]; ok {
		return id
	}
	s.formatIDs[format] = s.nextFormatID
	s.newFormats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, s.nextFormatID, ooxml.Escape(string(format)))
	s.nextFormatID++
	return s.formatIDs[format]
}

// parts returns the styles' part, if it has changed. It is called once.
func (s *styleSheet) parts() []ooxml.Part {
	if len(s.derived) == 0 {
		return nil
	}
	if formats := s.root.Child("numFmts"); s.newFormats != "" && formats == nil {
		s.editor.Before(s.root.Children[0], s.root.Qualify("<numFmts>"+s.newFormats+"</numFmts>"))
	} else if s.newFormats != "" {
		s.editor.Append(formats, s.root.Qualify(s.newFormats), "count", "")
	}
	for _, l := range []*styleList{s.fonts, s.fills, s.styles} {
		if added := l.items[len(l.node.Children):]; len(added) > 0 {
			s.editor.Append(l.node, strings.Join(added, ""), "count", strconv.Itoa(len(l.items)))
		}
	}
	return []ooxml.Part{{Name: s.part, Content: s.editor.Bytes()}}
}
