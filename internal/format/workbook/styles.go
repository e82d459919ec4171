package workbook

import (
	"fmt"
	"strconv"

	"skillgate/internal/format/ooxml"
)

// firstCustomFormat is the first id that is not built in.
const firstCustomFormat = 164

// styleSheet adds styles to a workbook, and changes none that it has.
type styleSheet struct {
	part   string
	editor *ooxml.Editor
	root   *ooxml.Node
	styles []*ooxml.Node

	derived map[variant]int
	// The markup that is to be added.
	newStyles, newFormats, newFont string
	formatIDs                      map[Format]int
	nextFormatID                   int
}

// variant is a style with another number format, or in bold.
type variant struct {
	base   int
	format Format
	bold   bool
}

func (b *Book) editStyles() (s *styleSheet, err error) {
	s = &styleSheet{part: b.relations.OfType("styles"), derived: map[variant]int{}, formatIDs: map[Format]int{}, nextFormatID: firstCustomFormat}
	if s.part == "" {
		return s, nil
	}
	s.editor, s.root, err = b.file.Edit(s.part, "", nil)
	s.styles = s.root.Child("cellXfs").All("xf")
	for _, format := range s.root.All("numFmt") {
		s.formatIDs[Format(format.Attr("formatCode"))] = format.Int("numFmtId")
		s.nextFormatID = max(s.nextFormatID, format.Int("numFmtId")+1)
	}
	return s, err
}

// derive returns the number of a style that is the variant.
func (s *styleSheet) derive(v variant) int {
	if v.base < 0 || v.base >= len(s.styles) || s.root.Child("fonts") == nil {
		return v.base
	}
	if style, ok := s.derived[v]; ok {
		return style
	}
	base := s.styles[v.base]
	var tag string
	if v.bold {
		s.newFont = `<font><b/><sz val="11"/><name val="Calibri"/></font>`
		tag = base.StartTag("fontId", strconv.Itoa(len(s.root.Child("fonts").Children)), "applyFont", "1")
	} else {
		tag = base.StartTag("numFmtId", strconv.Itoa(s.formatID(v.format)), "applyNumberFormat", "1")
	}
	s.newStyles += tag + s.editor.Inner(base) + base.EndTag()
	style := len(s.styles) + len(s.derived)
	s.derived[v] = style
	return style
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
	if fonts := s.root.Child("fonts"); s.newFont != "" {
		s.editor.Append(fonts, s.root.Qualify(s.newFont), "count", strconv.Itoa(len(fonts.Children)+1))
	}
	s.editor.Append(s.root.Child("cellXfs"), s.newStyles, "count", strconv.Itoa(len(s.styles)+len(s.derived)))
	return []ooxml.Part{{Name: s.part, Content: s.editor.Bytes()}}
}
