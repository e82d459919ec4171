package workbook

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"skillgate/internal/format/ooxml"
)

const (
	typesPart    = "[Content_Types].xml"
	typePrefix   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	namespace    = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	maxSheetName = 31
)

// blankParts are a workbook that has no sheet yet.
func blankParts() []ooxml.Part {
	return []ooxml.Part{
		ooxml.ContentTypes(`<Override PartName="/xl/workbook.xml" ContentType="` + typePrefix + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + typePrefix + `styles+xml"/>`),
		ooxml.Relations{{ID: "rId1", Type: "officeDocument", Target: "xl/workbook.xml"}}.Part(""),
		ooxml.XMLPart("xl/workbook.xml", `<workbook `+namespace+` xmlns:r="`+ooxml.RelationsURI+`"><bookViews><workbookView/></bookViews><sheets/></workbook>`),
		ooxml.Relations{{ID: "rId0", Type: "styles", Target: "styles.xml"}}.Part("xl/workbook.xml"),
		ooxml.XMLPart("xl/styles.xml", `<styleSheet `+namespace+`><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>`+
			`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
			`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
			`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>`+
			`<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>`+
			`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`),
	}
}

// editParts changes the three parts that list what a workbook has.
func (b *Book) editParts(types, relations, workbook func(*ooxml.Editor, *ooxml.Node)) (parts []ooxml.Part, err error) {
	for i, name := range []string{typesPart, ooxml.RelationsPart(b.main), b.main} {
		editor, root, err := b.file.Edit(name, "", nil)
		if err != nil {
			return nil, err
		}
		[]func(*ooxml.Editor, *ooxml.Node){types, relations, workbook}[i](editor, root)
		parts = append(parts, ooxml.Part{Name: name, Content: editor.Bytes()})
	}
	return parts, nil
}

// addSheet returns the parts that add an empty sheet after the others.
func (b *Book) addSheet(name string) ([]ooxml.Part, error) {
	if name == "" || len(utf16.Encode([]rune(name))) > maxSheetName || strings.ContainsAny(name, `:\/?*[]`) ||
		strings.Trim(name, "'") != name || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fmt.Errorf(`a sheet's name has 1 to %d characters, none of : \ / ? * [ ], and no ' at either end`, maxSheetName)
	}
	if b.root.Child("sheets") == nil {
		return nil, ooxml.ErrDamaged
	}
	id := 1
	for _, sheet := range b.root.Child("sheets").All("sheet") {
		if id = max(id, sheet.Int("sheetId")+1); strings.EqualFold(sheet.Attr("name"), name) {
			return nil, errors.New("that sheet has no cells: choose another name")
		}
	}
	var target, relation string
	for n := id; target == "" || b.file.Has(path.Join(path.Dir(b.main), target)) || b.relations.Target(relation) != ""; n++ {
		target, relation = fmt.Sprintf("worksheets/sheet%d.xml", n), fmt.Sprintf("rId%d", n)
	}
	part := path.Join(path.Dir(b.main), target)
	parts, err := b.editParts(func(e *ooxml.Editor, root *ooxml.Node) {
		e.Append(root, root.Qualify(`<Override PartName="/`+ooxml.Escape(part)+`" ContentType="`+typePrefix+`worksheet+xml"/>`))
	}, func(e *ooxml.Editor, root *ooxml.Node) {
		e.Append(root, root.Qualify(ooxml.Relation{ID: relation, Type: "worksheet", Target: target}.Markup()))
	}, func(e *ooxml.Editor, root *ooxml.Node) {
		declared := ""
		if !strings.Contains(root.StartTag(), " xmlns:r=") {
			declared = ` xmlns:r="` + ooxml.RelationsURI + `"`
		}
		e.Append(root.Child("sheets"), root.Qualify(fmt.Sprintf(`<sheet name="%s" sheetId="%d"%s r:id="%s"/>`, ooxml.Escape(name), id, declared, relation)))
	})
	return append(parts, ooxml.XMLPart(part, `<worksheet `+namespace+`><sheetData/></worksheet>`)), err
}

// recalculateOnLoad has Excel compute all formulas when it opens the file. It also
// drops their stored order, which Excel builds anew but would repair if it were out of date.
func (b *Book) recalculateOnLoad() ([]ooxml.Part, error) {
	drop := func(attr string) func(*ooxml.Editor, *ooxml.Node) {
		return func(e *ooxml.Editor, root *ooxml.Node) {
			for _, node := range root.Children {
				if strings.Contains(node.Attr(attr), "calcChain") {
					e.Replace(node, "")
				}
			}
		}
	}
	parts, err := b.editParts(drop("ContentType"), drop("Type"), func(e *ooxml.Editor, root *ooxml.Node) {
		if settings := root.Child("calcPr"); settings != nil {
			e.Append(settings, "", "fullCalcOnLoad", "1")
			return
		}
		for _, node := range slices.Backward(root.Children) {
			if slices.Contains([]string{"sheets", "functionGroups", "externalReferences", "definedNames"}, node.Name) {
				e.After(node, root.Qualify(`<calcPr fullCalcOnLoad="1"/>`))
				return
			}
		}
	})
	if order := b.relations.OfType("calcChain"); order != "" {
		parts = append(parts, ooxml.Part{Name: order})
	}
	return parts, err
}
