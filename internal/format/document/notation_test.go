package document

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/samples"
)

func wordFile(t *testing.T, body string, parts ...string) []byte {
	return samples.Zip(t, append(parts, "word/document.xml", `<document><body>`+body+`</body></document>`)...)
}

func run(properties, text string) string {
	return `<r><rPr>` + properties + `</rPr><t>` + text + `</t></r>`
}

func relationsTo(kinds ...string) string {
	list := ""
	for _, kind := range kinds {
		list += `<Relationship Id="` + kind + `" Type="x/` + kind + `" Target="` + kind + `.xml"/>`
	}
	return "<Relationships>" + list + "</Relationships>"
}

// rawPDF makes a file of one page. Its further objects are numbered from 6: the font S, or the page's annotations.
func rawPDF(content, form string, objects ...string) []byte {
	annotations := ""
	for i, object := range objects {
		if strings.Contains(object, "/Rect") {
			annotations += fmt.Sprintf("%d 0 R ", i+6)
		}
	}
	objects = append([]string{
		"<</Type/Catalog/Pages 2 0 R" + form + ">>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 4 0 R/S 6 0 R>>>>/Contents 5 0 R/Annots[" + annotations + "]>>",
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>", fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	}, objects...)
	file, offsets := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, offsets, len(file))
}

func textAt(size, x, y float64, text string) string {
	return fmt.Sprintf("BT /F %g Tf %g %g Td (%s) Tj ET\n", size, x, y, text)
}

func TestWordKeepsRaisedDigitsAndSymbols(t *testing.T) {
	t.Parallel()
	const up = `<vertAlign val="superscript"/>`
	assertReads(t, wordFile(t, `<p>`+run("", "2.2×10")+run(up, "-")+run(up, "4")+run("", " and $500")+run(`<rStyle val="Note"/>`, "1")+
		run("", " and 10")+run(`<position val="6"/>`, "6")+run("", " of CO")+run(`<vertAlign val="subscript"/>`, "2")+
		`<r><rPr>`+up+`</rPr><footnoteReference id="3"/></r></p>`+
		`<p><r><sym font="Symbol" char="F0B3"/></r>`+run("", "5 ")+run(`<rFonts ascii="Symbol"/>`, "m")+run("", "g ")+run(`<dstrike/>`, "old")+`</p>`,
		"word/_rels/document.xml.rels", relationsTo("styles"),
		"word/styles.xml", `<styles><style styleId="Note"><basedOn val="Up"/></style><style styleId="Up"><rPr>`+up+`</rPr></style></styles>`),
		"2.2×10^-4 and $500^1 and 10^6 of CO_2[^3]\n", "≥5 μg ~~old~~\n")
}

func TestEquationsAreWrittenOnOneLine(t *testing.T) {
	t.Parallel()
	in := func(name string, parts ...string) string {
		return "<" + name + ">" + strings.Join(parts, "") + "</" + name + ">"
	}
	of := func(name, text string) string { return in(name, run("", text)) }
	math := in("oMath", run("", "1"), in("f", of("num", "1"), of("den", "2")), run("", "+"), in("rad", of("deg", "3"), of("e", "x")), run("", "+"),
		in("nary", `<naryPr><chr val="∑"/></naryPr>`, of("sub", "i=1"), of("sup", "9"), of("e", "i")), run("", "+"),
		in("m", in("mr", of("e", "1"), of("e", "2")), in("mr", of("e", "3"), of("e", "4"))))
	const want = "1 1/2+(x)^(1/3)+∑_(i=1)^9 i+[1, 2; 3, 4]\n"
	assertReads(t, wordFile(t, in("p", math)), want)

	assertReads(t, samples.Zip(t, "ppt/presentation.xml", `<presentation><sldIdLst><sldId r:id="slide"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels", relationsTo("slide"), "ppt/slide.xml", in("sld", in("cSld", in("spTree",
			in("sp", in("p", run("", "10"), `<r><rPr baseline="30000"/><t>6</t></r><r><rPr strike="sngStrike"/><t>$9</t></r>`), in("p", in("m", math))),
			`<graphicFrame><oleObj progId="Equation.3"/></graphicFrame>`)))),
		"10^6~~$9~~\n", want, "[Not read: Embedded object Equation.3]")

	_, outside := outsideFile(t, "equations.docx")
	assertReads(t, outside, "sin θ=mλ/a=((1)(550×10^-6", "=2.2×10^-4\n", "a/λ=m/(sin θ)")
}

func TestEveryAnswerInAWordFormIsRead(t *testing.T) {
	t.Parallel()
	field := func(data string) string { return `<r><fldChar><ffData>` + data + `</ffData></fldChar></r>` }
	control := func(settings, content string) string {
		return `<sdt><sdtPr>` + settings + `</sdtPr><sdtContent>` + content + `</sdtContent></sdt>`
	}
	info := assertReads(t, wordFile(t, `<p>`+field(`<checkBox><default val="0"/><checked/></checkBox>`)+run("", "Yes ")+
		field(`<checkBox><default val="1"/><checked val="0"/></checkBox>`)+run("", "No ")+
		field(`<ddList><result val="1"/><listEntry val="Tea"/><listEntry val="Milk"/></ddList>`)+`</p>`+
		`<p><r><sym font="Wingdings" char="F0FE"/><sym font="Wingdings 2" char="00A3"/><sym font="Wingdings" char="F021"/></r></p>`+
		`<tbl><tr>`+control(`<checkbox><checked val="1"/></checkbox>`, `<tc><p>`+run("", "R")+`</p></tc>`)+
		`<tc>`+control(`<showingPlcHdr/>`, `<p>`+run("", "Choose")+`</p>`)+`</tc><tc><p>`+control(`<date/>`, run("", "1 May"))+`</p></tc></tr></tbl>`+
		`<p><r><object><control name="Agree"/></object></r></p>`),
		"☒Yes ☐No [Chosen: Milk]\n", "☑☐[Symbol]\n", "| ☒ | [Field not filled in: Choose] | 1 May |", "[Field Agree: its answer cannot be read]")
	assert.Contains(t, info.LeftOut, "ActiveX")

	_, outside := outsideFile(t, "tick-boxes.docx")
	assertReads(t, outside, "unchecked: ☐", "Or checked: ☒", "textbox: ☐ -> ☒")
}

func TestWhatAWordFileLeavesOutIsNamed(t *testing.T) {
	t.Parallel()
	info := assertReads(t, wordFile(t, `<p><del/><r><object><OLEObject ProgID="Excel.Sheet.12"/></object></r></p><altChunk/>`,
		"word/_rels/document.xml.rels", relationsTo("header"),
		"word/header.xml", `<hdr><p><r><drawing><txbxContent><p>`+run("", "Draft 7")+`</p></txbxContent></drawing></r></p></hdr>`),
		"[Not read: Embedded object Excel.Sheet.12]", "[Not read: Inserted document", "Draft 7")
	assert.Equal(t, trackedDeletions+"; what the text marks as [Not read: …]", info.LeftOut)
	assert.Empty(t, assertReads(t, wordFile(t, `<p>`+run("", "Plain")+`</p>`)).LeftOut)
}

func TestAPDFKeepsRaisedDigitsAndFractions(t *testing.T) {
	needsEngine(t)
	info := assertReads(t, rawPDF("BT /F 12 Tf 50 800 Td (About 10) Tj /F 8 Tf 5 Ts (6) Tj /F 12 Tf 0 Ts ( cells cost $500) Tj 4 Ts (1) Tj 0 Ts ( in CO) Tj /F 8 Tf -2 Ts (2) Tj 0 Ts ET\n"+
		textAt(12, 50, 760, "10")+textAt(7, 63.4, 766, "-4")+textAt(12, 73, 760, "m")+
		textAt(7, 50, 724, "1")+textAt(12, 54, 720, "500 units")+
		textAt(12, 50, 680, "x =")+textAt(12, 72, 688, "a+1")+"71 683 22 0.5 re f\n"+textAt(12, 79, 671, "2")+textAt(12, 97, 680, "+ 3")+
		textAt(12, 50, 640, "100")+"50 637 20 0.5 re f\n"+textAt(12, 50, 626, "350")+
		textAt(12, 50, 590, "$49 $39")+"50 593 20 0.5 re f\n"+
		textAt(12, 50, 560, "Rate")+textAt(9, 90, 564, "2015")+
		"50 520 10 10 re S\n"+
		"q 200 0 0 200 50 300 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q", ""),
		"About 10^6 cells cost $500^1 in CO_2\n", "10^-4 m\n", "^(1)500 units\n", "x = (a+1)/2 + 3\n", "100\n350\n", "~~$49~~ $39\n", " 2015\n", "[Picture]", "perhaps tick boxes")
	assert.Contains(t, info.LeftOut, "pictures")
}

func TestAPDFKeepsTheTicksOfASymbolFont(t *testing.T) {
	needsEngine(t)
	const codes = "1 begincodespacerange <00> <FF> endcodespacerange 2 beginbfchar <41> <F0FE> <42> <F0A8> endbfchar"
	assertReads(t, rawPDF("BT /S 12 Tf 50 800 Td (A) Tj /F 12 Tf (Yes ) Tj /S 12 Tf (B) Tj /F 12 Tf (No) Tj ET", "",
		"<</Type/Font/Subtype/TrueType/BaseFont/ABCDEF+Wingdings-Regular/FirstChar 65/LastChar 66/Widths[900 900]/ToUnicode 7 0 R>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(codes), codes)), "☑Yes ☐No")
}

func TestTheSignsInLibreOfficesSymbolFontAreToldApartByTheirWidths(t *testing.T) {
	needsEngine(t)
	const codes = "1 begincodespacerange <00> <FF> endcodespacerange 5 beginbfchar <41> <F0A3> <42> <006D> <43> <F06D> <44> <F0FE> <45> <00D7> endbfchar"
	file := rawPDF("BT /S 12 Tf 50 800 Td (A) Tj /F 12 Tf (5 ) Tj /S 12 Tf (B) Tj /F 12 Tf (g, 2 mm ) Tj /S 12 Tf (CDE) Tj ET", "",
		"<</Type/Font/Subtype/TrueType/BaseFont/CAAAAA+OpenSymbol/FirstChar 65/LastChar 69/Widths[794 576 952 925 794]/ToUnicode 7 0 R>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(codes), codes), "<</Producer(LibreOffice 7.4)>>")
	assertReads(t, bytes.Replace(file, []byte("/Root"), []byte("/Info 8 0 R/Root"), 1), "≤5 μg, 2 mm ○☑×")
}

func TestEveryAnswerInAPDFFormIsRead(t *testing.T) {
	needsEngine(t)
	widget := func(x, y int, entries string) string {
		return fmt.Sprintf("<</Type/Annot/Subtype/Widget/Rect[%d %d %d %d]%s>>", x, y-2, x+10, y+10, entries)
	}
	states := func(on, shown string) string { return "/AP<</N<</" + on + " 5 0 R/Off 5 0 R>>>>/AS/" + shown }
	assertReads(t, rawPDF(textAt(10, 62, 800, "Yes")+textAt(10, 97, 800, "No"), "/AcroForm<</Fields[6 0 R 7 0 R 8 0 R 11 0 R 13 0 R 14 0 R 15 0 R]>>",
		widget(50, 800, "/FT/Btn/T(a)/V/Off"+states("1", "Off")), widget(85, 800, "/FT/Btn/T(b)/V/1"+states("1", "1")),
		"<</FT/Btn/Ff 32768/T(Size)/V/Large/Kids[9 0 R 10 0 R]>>",
		widget(50, 700, "/Parent 8 0 R"+states("Small", "Off")), widget(90, 700, "/Parent 8 0 R"+states("Large", "Large")),
		"<</FT/Tx/T(f1)/TU(Your name)/V(Ann)/Kids[12 0 R]>>", widget(50, 650, "/Parent 11 0 R"),
		widget(50, 600, "/FT/Ch/Ff 2097152/T(Drinks)/Opt[(Tea)(Milk)(Juice)]/V[(Tea)(Juice)]"),
		widget(50, 550, "/FT/Ch/Ff 131072/T(Land)/Opt[[(1)(Peru)][(2)(Chad)]]/V(2)"), widget(50, 500, "/FT/Tx/T(Phone)")),
		"[Field a: ☐] Yes [Field b: ☒] No", "[Field Size: ☐]", "[Field Size: ☒ Large]", "[Field Your name: Ann]",
		"[Field Drinks: Tea; Juice]", "[Field Land: Chad]", "[Field Phone: not filled in]")
}

func TestWordMarksHiddenText(t *testing.T) {
	t.Parallel()
	assertReads(t, wordFile(t, `<p>`+run("", "Pay 500")+run(`<vanish/>`, "0 ")+run(`<vanish/>`, "more")+run("", " now")+`</p>`+
		`<p><pPr><pStyle val="Hint"/></pPr>`+run("", "draft")+run(`<vanish val="0"/>`, "shown")+`</p><p>`+run("", "after")+`</p>`,
		"word/_rels/document.xml.rels", relationsTo("styles"),
		"word/styles.xml", `<styles><style styleId="Hint"><rPr><vanish/></rPr></style></styles>`),
		"Pay 500[Hidden text: 0 more] now\n\n[Hidden text: draft]shown\n\nafter\n")
}

func TestPDFKeepsTheAddressesOfLinks(t *testing.T) {
	needsEngine(t)
	assertReads(t, rawPDF(textAt(10, 50, 700, "See the terms here"), "",
		"<</Subtype/Link/Rect[69 697 112 710]/A<</S/URI/URI(https://example.org/terms)>>>>",
		"<</Subtype/Link/Rect[50 100 90 140]/A<</S/URI/URI(https://example.org/logo)>>>>",
		"<</Subtype/Link/Rect[50 697 67 710]/Dest[3 0 R/Fit]>>"),
		"See [the terms](https://example.org/terms) here\n\n[Link: https://example.org/logo]\n")
}

func TestSlidesMarkHiddenShapes(t *testing.T) {
	t.Parallel()
	assertReads(t, samples.Zip(t, "ppt/presentation.xml", `<presentation><sldIdLst><sldId r:id="slide"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels", relationsTo("slide"),
		"ppt/slide.xml", `<sld><cSld><spTree><sp><nvSpPr><cNvPr hidden="1"/></nvSpPr><txBody><p>`+run("", "Old price")+`</p></txBody></sp></spTree></cSld></sld>`),
		"[The next shape is hidden]\n\nOld price")
}
