package office

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	assert.Contains(t, d.must("office_write_sheet", sheetArgs{Path: "sales.xlsx", Sheet: "sales", At: "D6", CSV: "100"}), "1 formula(s) get their value only when")
	changed := d.markdown("sales.xlsx")
	for _, passage := range []string{
		"| 6 | 009 | North | 2026-04-20 | 100 | 10 (=D6*0.1) |", "| 1534.5 (=SUM(D4:D6)) | 153.45 (=SUM(E4:E6)) |",
		"| North | 1334.5 (=SUMIF(", "| Median | =MEDIAN(Sales!D4:D6) |", "A new office",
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

func styleOfEachCell(sheet string) (styles [][]string) {
	for _, found := range regexp.MustCompile(`<c r="(\w+)"[^>]* s="(\d+)"`).FindAllStringSubmatch(sheet, -1) {
		styles = append(styles, found[1:])
	}
	return styles
}
