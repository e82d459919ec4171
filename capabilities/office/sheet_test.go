package office

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/sheet"
	"skillgate/internal/testkit/samples"
)

func partOf(t *testing.T, file []byte, name string) string {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	part, err := fs.ReadFile(archive, name)
	require.NoError(t, err)
	return string(part)
}

func TestOnlyWhatCanMeanNothingElseBecomesANumber(t *testing.T) {
	d := newDesk(t)
	result := d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Sheet: "数据", At: "B2", Formulas: []sheet.Formula{{Cell: "b5", Formula: "sum(b2:h3)"}},
		CSV: "=1+1,007,110101199003077777,+8613800138000,555 123 456,(300),1.\n\"1,234.50\",-4,$5,50%,,_x0041_,<&>\n2026-01-31,TRUE"})
	assert.Contains(t, result, `"sheet":"数据","new_sheet":true,"range":"B2:H4","computed":[{"cell":"B5","value":"1236"}]`)
	assert.Contains(t, d.markdown("a.xlsx"), "| 2 |  | =1+1 | 007 | 110101199003077777 | +8613800138000 | 555 123 456 | (300) | 1. |\n"+
		"| 3 |  | 1234.5 | -4 | $5 | 50% |  | _x0041_ | <&> |\n| 4 |  | 2026-01-31 | TRUE |")
	assert.Contains(t, partOf(t, d.content("a.xlsx"), "xl/worksheets/sheet1.xml"), `<c r="B2" t="inlineStr">`)
}

func TestAFormulaThatGivesADateShowsOne(t *testing.T) {
	d := newDesk(t)
	result := d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "2024-03-31", Formulas: []sheet.Formula{
		{Cell: "B1", Formula: "A1+30"}, {Cell: "C1", Formula: "MAX(A1:B1)-1"}, {Cell: "D1", Formula: "B1-A1"},
	}})
	assert.Contains(t, result, `{"cell":"B1","value":"2024-04-30"}`)
	assert.Contains(t, d.markdown("a.xlsx"), "| 2024-04-30 (=A1+30) | 2024-04-29 (=MAX(A1:B1)-1) | 30 (=B1-A1) |")
}

func TestAChangeKeepsAllElseAndLeavesNoStaleValue(t *testing.T) {
	d := newDesk(t)
	assert.Contains(t, d.must("office_write_sheet", sheetArgs{Path: "sales.xlsx", Sheet: "sales", At: "D6", CSV: "100"}), `"range":"D6:D6"}`)
	changed := d.markdown("sales.xlsx")
	for _, passage := range []string{
		"| 6 | 009 | North | 2026-04-20 | 100 | 10 (=D6*0.1) |", "| 1534.5 (=SUM(D4:D6)) | 153.45 (=SUM(E4:E6)) |",
		"| North | 1334.5 (=SUMIF(", "| Median | 200 (=MEDIAN(Sales!D4:D6)) |", "A new office",
	} {
		assert.Contains(t, changed, passage)
	}
	before, after := samples.Read(t, "sales.xlsx"), d.content("sales.xlsx")
	assert.Equal(t, partOf(t, before, "xl/styles.xml"), partOf(t, after, "xl/styles.xml"))
	const first = "xl/worksheets/sheet1.xml"
	assert.Equal(t, styleOfEachCell(partOf(t, before, first)), styleOfEachCell(partOf(t, after, first)))

	d.must("office_write_sheet", sheetArgs{Path: "sales.xlsx", Sheet: "Notes", CSV: "checked"})
	assert.Equal(t, changed+"\n[Sheet: Notes]\n\n|  | A |\n| --- | --- |\n| 1 | checked |\n", d.markdown("sales.xlsx"))
}

func TestAFormulaWithoutAValueIsNamed(t *testing.T) {
	d := newDesk(t)
	result := d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Formulas: []sheet.Formula{{Cell: "B2", Formula: "TODAY()"}}})
	assert.Contains(t, result, `"without_value":["Sheet1!B2"],"note":"1 formula(s) get their value only when`)
}

func TestARowAboveATotalIsCountedEverywhere(t *testing.T) {
	d := newDesk(t)
	original := d.markdown("sales.xlsx")
	args := sheetArgs{Path: "sales.xlsx", InsertRows: "7", At: "A7", CSV: "010,North,2026-05-01,1000"}
	assert.False(t, d.admit("office_write_sheet", args).Repeatable)
	d.must("office_write_sheet", args)
	for _, passage := range []string{"| 7 | 010 | North | 2026-05-01 | 1000 | 100 (=D7*0.1) |", "(=SUM(D4:D7))", "(=MEDIAN(Sales!D4:D7))"} {
		assert.Contains(t, d.markdown("sales.xlsx"), passage)
	}
	d.must("office_write_sheet", sheetArgs{Path: "sales.xlsx", DeleteRows: "7"})
	assert.Equal(t, original, d.markdown("sales.xlsx"))
}

func TestATableWithATotalsRowGrows(t *testing.T) {
	d := newDesk(t)
	d.plantOutside("totals-row.xlsx")
	assert.Contains(t, d.call("office_write_sheet", sheetArgs{Path: "totals-row.xlsx", At: "C9", CSV: "e,5,9"}), `insert_rows \"9\"`)
	assert.Contains(t, d.must("office_write_sheet", sheetArgs{Path: "totals-row.xlsx", InsertRows: "9", At: "C9", CSV: "e,5,9"}), "Tabelle1 is now C4:G10")
	assert.Regexp(t, `\| e \| 5 \| 9 \| 14 .* 28% .*\n.*Ergebnis \| 3 .*\| 35 .*\| 50 .*\| 100% `, d.markdown("totals-row.xlsx"))
	assert.Contains(t, partOf(t, d.content("totals-row.xlsx"), "xl/tables/table1.xml"), `<autoFilter ref="C4:G9"`)
	assert.Contains(t, d.call("office_write_sheet", sheetArgs{Path: "totals-row.xlsx", DeleteRows: "4"}), "header of the table")
	assert.Contains(t, d.call("office_write_sheet", sheetArgs{Path: "totals-row.xlsx", DeleteRows: "5:9"}), "must keep one row")
}

func TestNamesChartsAndCommentsFollowTheirRows(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\ntea,1\nmilk,2", Formulas: []sheet.Formula{{Cell: "B4", Formula: "SUM(B2:B3)"}}})
	d.edit("a.xlsx", "xl/workbook.xml", "</sheets>", `</sheets><definedNames><definedName name="Costs">Sheet1!$B$2:$B$3</definedName></definedNames>`)
	d.repack("a.xlsx", map[string]string{
		"xl/worksheets/_rels/sheet1.xml.rels": string(ooxml.Relations{
			{ID: "rId1", Type: "drawing", Target: "../drawing.xml"}, {ID: "rId2", Type: "comments", Target: "../comments.xml"}, {ID: "rId3", Type: "vmlDrawing", Target: "../boxes.vml"},
		}.Part("").Content),
		"xl/drawing.xml":            `<wsDr><twoCellAnchor><from><row>5</row></from><to><row>15</row></to></twoCellAnchor></wsDr>`,
		"xl/_rels/drawing.xml.rels": relationsTo("chart", "chart.xml"),
		"xl/chart.xml":              `<chartSpace><val><numRef><f>Sheet1!$B$2:$B$3</f></numRef></val></chartSpace>`,
		"xl/comments.xml":           `<comments><commentList><comment ref="A2"/><comment ref="A4"/></commentList></comments>`,
		"xl/boxes.vml":              `<xml><v:shape id="a"><br><x:Row>1</x:Row></v:shape><v:shape id="b"><x:Anchor>1, 0, 2, 0, 3, 0, 6, 0</x:Anchor><x:Row>3</x:Row></v:shape></xml>`,
	})
	result := d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", DeleteRows: "2", InsertRows: "3:4", At: "A3", CSV: "rum,10\ngin,20", Formulas: []sheet.Formula{{Cell: "D1", Formula: "SUM(Costs)"}}})
	assert.Contains(t, result, `{"cell":"D1","value":"32"}`)
	for part, want := range map[string]string{
		"xl/drawing.xml": "<from><row>6</row></from><to><row>16</row></to>", "xl/chart.xml": "Sheet1!$B$2:$B$4", "xl/comments.xml": `<commentList><comment ref="A5">`,
		"xl/boxes.vml": `<xml><v:shape id="b"><x:Anchor>1, 0, 3, 0, 3, 0, 7, 0</x:Anchor><x:Row>4</x:Row>`,
	} {
		assert.Contains(t, partOf(t, d.content("a.xlsx"), part), want)
	}
}

func TestAFormatChangesOnlyWhatItNames(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost,Share\ntea,1234567.5,0.25", Format: []sheet.Format{
		{Range: "1:1", Color: "white", Fill: "#1f4e78"}, {Range: "B", NumberFormat: `"$"#,##0.00`}, {Range: "C2:C3", NumberFormat: "0%", Width: 30},
	}})
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "A3", CSV: "milk,5,0.5"})
	assert.Contains(t, d.markdown("a.xlsx"), "| tea | $1234567.5 | 25% |\n| 3 | milk | $5 | 50% |")
	styles, cells := partOf(t, d.content("a.xlsx"), "xl/styles.xml"), partOf(t, d.content("a.xlsx"), firstSheet)
	assert.Contains(t, styles, `<font><b/><sz val="11"/><color rgb="FFFFFFFF"/><name val="Calibri"/></font>`)
	assert.Contains(t, styles, `<fgColor rgb="FF1F4E78"/>`)
	assert.Contains(t, cells, `<col min="2" max="2" width="15"`)
	assert.Contains(t, cells, `<col min="3" max="3" width="30"`)
}

func styleOfEachCell(sheet string) (styles [][]string) {
	for _, found := range regexp.MustCompile(`<c r="(\w+)"[^>]* s="(\d+)"`).FindAllStringSubmatch(sheet, -1) {
		styles = append(styles, found[1:])
	}
	return styles
}

func TestWhatIsWrittenAmongNumbersIsCountedOrRefused(t *testing.T) {
	d := newDesk(t)
	result := d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Hours,Cost\n8:30,5\n3:30 PM,7", Formulas: []sheet.Formula{{Cell: "D1", Formula: "=SUM(A:A)*24"}}})
	assert.Contains(t, result, `"value":"24"`)
	for _, csv := range []string{`"1.234,50"`, "9\nUSD 12", "05.03.2025"} {
		assert.Contains(t, d.call("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "B4", CSV: csv}), "would be text among numbers", csv)
	}
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "B4", CSV: "pending,USD 12"})
}

func TestAWideNewSheetIsPrintedOnOnePage(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: strings.Repeat("a,", 11) + "z"})
	assert.Regexp(t, `<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><dimension .*</sheetData><pageSetup `, partOf(t, d.content("a.xlsx"), firstSheet))
}
