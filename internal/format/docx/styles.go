package docx

import (
	"fmt"
	"strings"
)

const (
	// listLevels and maxColumns are Word's limits.
	listLevels = 9
	maxColumns = 63

	listIndent = 480
	cellMargin = 100

	headingColour, ruleColour, shadeColour = "1F3A5F", "BFC5CC", "EEF2F6"
	codeFont                               = `<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/>`
)

func styles() string {
	var s strings.Builder
	s.WriteString(`<w:styles ` + namespace + `><w:docDefaults><w:rPrDefault><w:rPr>` +
		`<w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:eastAsia="DengXian" w:cs="Calibri"/><w:sz w:val="22"/><w:lang w:val="en-US" w:eastAsia="zh-CN"/>` +
		`</w:rPr></w:rPrDefault><w:pPrDefault><w:pPr><w:spacing w:after="140" w:line="269" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>` +
		`<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>` +
		`<w:style w:type="character" w:styleId="Hyperlink"><w:name w:val="Hyperlink"/><w:rPr><w:color w:val="0563C1"/><w:u w:val="single"/></w:rPr></w:style>`)
	paragraph := func(id, name, layout, font string) {
		fmt.Fprintf(&s, `<w:style w:type="paragraph" w:styleId="%s"><w:name w:val="%s"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>%s</w:pPr><w:rPr>%s</w:rPr></w:style>`,
			id, name, layout, font)
	}
	for i, halfPoints := range []int{36, 30, 26, 24, 22, 22} {
		paragraph(fmt.Sprint("Heading", i+1), fmt.Sprint("heading ", i+1),
			fmt.Sprintf(`<w:keepNext/><w:spacing w:before="280" w:after="100"/><w:outlineLvl w:val="%d"/>`, i),
			fmt.Sprintf(`<w:b/><w:color w:val="%s"/><w:sz w:val="%d"/>`, headingColour, halfPoints))
	}
	paragraph("ListParagraph", "List Paragraph", `<w:spacing w:after="80"/>`, "")
	paragraph("TableText", "Table Text", `<w:spacing w:before="50" w:after="50" w:line="240" w:lineRule="auto"/>`, "")
	paragraph("Quote", "Quote", `<w:pBdr><w:left w:val="single" w:sz="18" w:space="8" w:color="`+ruleColour+`"/></w:pBdr><w:ind w:left="360"/>`, `<w:color w:val="505A66"/>`)
	paragraph("Code", "Code", `<w:shd w:val="clear" w:color="auto" w:fill="`+shadeColour+`"/><w:spacing w:line="240" w:lineRule="auto"/>`, codeFont+`<w:sz w:val="19"/>`)
	s.WriteString(`<w:style w:type="table" w:styleId="TableGrid"><w:name w:val="Table Grid"/><w:tblPr><w:tblBorders>`)
	for _, side := range []string{"top", "left", "bottom", "right", "insideH", "insideV"} {
		fmt.Fprintf(&s, `<w:%s w:val="single" w:sz="4" w:space="0" w:color="%s"/>`, side, ruleColour)
	}
	fmt.Fprintf(&s, `</w:tblBorders><w:tblCellMar><w:left w:w="%d" w:type="dxa"/><w:right w:w="%[1]d" w:type="dxa"/></w:tblCellMar></w:tblPr></w:style></w:styles>`, cellMargin)
	return s.String()
}

// list is one list of the document. Each has a numbering of its own, so that it counts from its start.
type list struct {
	ordered      bool
	start, level int
}

// numbering returns the lists' definitions and their uses, with ids after lastID.
func numbering(lists []list, lastID int) (string, string) {
	var definitions, uses strings.Builder
	for i, l := range lists {
		format, marker := "bullet", []string{"•", "–"}[l.level%2]
		if l.ordered {
			format, marker = "decimal", fmt.Sprintf("%%%d.", l.level+1)
		}
		fmt.Fprintf(&definitions, `<w:abstractNum w:abstractNumId="%d"><w:lvl w:ilvl="%d"><w:start w:val="%d"/><w:numFmt w:val="%s"/><w:lvlText w:val="%s"/>`+
			`<w:lvlJc w:val="left"/><w:pPr><w:ind w:left="%d" w:hanging="360"/></w:pPr></w:lvl></w:abstractNum>`, lastID+i+1, l.level, l.start, format, marker, listIndent*(l.level+1))
		fmt.Fprintf(&uses, `<w:num w:numId="%d"><w:abstractNumId w:val="%[1]d"/></w:num>`, lastID+i+1)
	}
	return definitions.String(), uses.String()
}
