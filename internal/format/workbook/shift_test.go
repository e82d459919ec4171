package workbook

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/testkit/seeded"
)

func applied(t require.TestingT, file *ooxml.Package, edit Edit) (*ooxml.Package, Outcome) {
	var out bytes.Buffer
	outcome, err := Apply(&out, file, edit)
	require.NoError(t, err)
	file, err = ooxml.Open(bytes.NewReader(out.Bytes()), int64(out.Len()))
	require.NoError(t, err)
	return file, outcome
}

func rows(from, to int) []formula.Span { return []formula.Span{{From: from, To: to}} }

func partText(t *testing.T, file *ooxml.Package, name string) string {
	content, err := file.Bytes(name)
	require.NoError(t, err)
	return string(content)
}

// ledger has amounts from A2 on, their doubles in B, a running balance in C, and totals under them.
func ledger(t require.TestingT, amounts []int) *ooxml.Package {
	entries := []Entry{at("A1", TextCell("Amount"))}
	for i, amount := range amounts {
		row := i + 2
		entries = append(entries, at(fmt.Sprint("A", row), NumberCell(float64(amount))),
			at(fmt.Sprint("B", row), Cell{Formula: fmt.Sprintf("A%d*2", row)}), at(fmt.Sprint("C", row), Cell{Formula: fmt.Sprintf("N(C%d)+A%d", row-1, row)}))
	}
	last := len(amounts) + 1
	return changed(t, nil, append(entries, at(fmt.Sprint("A", last+1), Cell{Formula: fmt.Sprintf("SUM(A2:A%d)", last)}),
		at(fmt.Sprint("B", last+1), Cell{Formula: fmt.Sprintf("SUM(B2:B%d)", last)}), at("E1", Cell{Formula: fmt.Sprintf("ROW(A%d)", last+1)}))...)
}

func TestAListWithRowsChangedIsAsIfWrittenThatWay(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		amounts := rapid.SliceOfN(rapid.IntRange(1, 99), 3, 6).Draw(t, "amounts")
		file, edit := ledger(t, amounts), Edit{}
		if gone := rapid.IntRange(-2, len(amounts)-1).Draw(t, "deleted"); gone >= 0 {
			edit.Delete, amounts = rows(gone+2, gone+2), slices.Delete(amounts, gone, gone+1)
		}
		added, index := rapid.SliceOfN(rapid.IntRange(1, 99), 1, 2).Draw(t, "added"), rapid.IntRange(0, len(amounts)).Draw(t, "index")
		edit.Insert, amounts = rows(index+2, index+1+len(added)), slices.Insert(amounts, index, added...)
		for i, amount := range added {
			edit.Entries = append(edit.Entries, at(fmt.Sprint("A", index+2+i), NumberCell(float64(amount))))
		}
		file, _ = applied(t, file, edit)
		got, want := shown(t, file), shown(t, ledger(t, amounts))
		for cell := range want {
			if cell[0] != 'C' || edit.Delete == nil { // a balance loses the row that it went on from
				require.Equal(t, want[cell], got[cell], cell)
			}
		}
	})
}

func TestALostReferenceIsNamed(t *testing.T) {
	file, outcome := applied(t, ledger(t, []int{1, 2, 4}), Edit{Delete: rows(3, 3)})
	assert.Equal(t, "#REF!", shown(t, file)["C3"])
	assert.Contains(t, fmt.Sprint(outcome.Notes), "#REF! in its place: write them anew (Sheet1!C3)")
}

func TestANewSubtotalStaysOutOfTheTotalUnderIt(t *testing.T) {
	file, _ := applied(t, ledger(t, []int{1, 2, 4}), Edit{Insert: rows(5, 5), Entries: []Entry{at("A5", Cell{Formula: "SUM(A3:A4)"})}})
	assert.Equal(t, "7", shown(t, file)["A6"])
}

func TestWhatLiesOnRowsFollowsThem(t *testing.T) {
	file := withSheet(t, `<worksheet><sheetData><row r="2"><c r="A2"><v>1</v></c></row></sheetData>`+
		`<mergeCells count="1"><mergeCell ref="B2:C2"/></mergeCells>`+
		`<conditionalFormatting sqref="A2:A6"><cfRule><formula>A2&gt;$D$9</formula></cfRule></conditionalFormatting>`+
		`<dataValidations count="2"><dataValidation sqref="B2"/><dataValidation sqref="B2 B5"><formula1>$D$8:$D$9</formula1></dataValidation></dataValidations>`+
		`<hyperlinks><hyperlink ref="A4" location="Sheet1!A9"/></hyperlinks><rowBreaks><brk id="5"/></rowBreaks><colBreaks><brk id="5"/></colBreaks></worksheet>`)
	file, _ = applied(t, file, Edit{Delete: rows(2, 2), Insert: rows(3, 5)})
	assert.Contains(t, partText(t, file, "xl/worksheets/sheet1.xml"), `</sheetData>`+
		`<conditionalFormatting sqref="A2:A8"><cfRule><formula>A2&gt;$D$11</formula></cfRule></conditionalFormatting>`+
		`<dataValidations count="1"><dataValidation sqref="B7"><formula1>$D$10:$D$11</formula1></dataValidation></dataValidations>`+
		`<hyperlinks><hyperlink location="Sheet1!A11" ref="A6"></hyperlink></hyperlinks><rowBreaks><brk id="7"></brk></rowBreaks><colBreaks><brk id="5"/></colBreaks>`)
}

func TestAValueIsKeptUntilAnInputChanges(t *testing.T) {
	file := withSheet(t, `<worksheet><sheetData><row r="1"><c r="A1"><v>1</v></c><c><v>5</v></c><c><f>NOSUCH(A1)</f><v>7</v></c>`+
		`<c><f>E1/2+A1</f><v>2</v></c><c><f>D1</f><v>2</v></c><c><f>SIGN(B1)</f><v>1</v></c><c><f>NOSUCH(F1)</f><v>8</v></c></row>`+
		`<row r="2"><c r="A2"><f t="array" ref="A2:B2">A1:B1*2</f><v>2</v></c><c><v>10</v></c><c><f>B2+1</f><v>11</v></c></row></sheetData></worksheet>`)
	file, outcome := applied(t, file, Edit{Entries: []Entry{at("A1", NumberCell(1)), at("B1", NumberCell(6))}})
	assert.Empty(t, outcome.Blank)
	assert.Equal(t, map[string]string{"A1": "1", "B1": "6", "C1": "7", "D1": "2", "E1": "2", "F1": "1", "G1": "8", "A2": "2", "B2": "12", "C2": "13"}, shown(t, file))
	file, outcome = applied(t, file, Edit{Insert: rows(1, 1)})
	assert.Empty(t, outcome.Blank)
	_, outcome = applied(t, file, Edit{Entries: []Entry{at("A2", NumberCell(3))}})
	assert.Equal(t, []string{"Sheet1!C2", "Sheet1!D2", "Sheet1!E2"}, outcome.Blank)
}

func TestASubtotalLeavesOutHiddenRowsAndOtherSubtotals(t *testing.T) {
	const cells = `<sheetData><row><c><v>1</v></c></row><row hidden="1"><c><v>2</v></c></row><row><c><f>SUBTOTAL(9,A1:A2)</f></c></row>` +
		`<row><c><f>SUBTOTAL(9,A1:A3)</f></c><c><f>SUBTOTAL(109,A1:A3)</f></c></row></sheetData>`
	byHand := shown(t, withSheet(t, "<worksheet>"+cells+"</worksheet>"))
	assert.Equal(t, []string{"3", "1"}, []string{byHand["A4"], byHand["B4"]})
	assert.Equal(t, "1", shown(t, withSheet(t, "<worksheet>"+cells+`<autoFilter ref="A1:A2"><filterColumn/></autoFilter></worksheet>`))["A4"])
}
