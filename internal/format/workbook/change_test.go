package workbook

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/testkit/seeded"
)

func at(place string, cell Cell) Entry {
	cell.Ref, _ = formula.ParseRef(place)
	return Entry{Cell: cell}
}

func changed(t require.TestingT, file *ooxml.Package, entries ...Entry) *ooxml.Package {
	var out bytes.Buffer
	_, err := Change(&out, file, "", entries)
	require.NoError(t, err)
	file, err = ooxml.Open(bytes.NewReader(out.Bytes()), int64(out.Len()))
	require.NoError(t, err)
	return file
}

// shown returns what each cell of the first sheet shows.
func shown(t require.TestingT, file *ooxml.Package) map[string]string {
	book, err := Open(file)
	require.NoError(t, err)
	texts := map[string]string{}
	require.NoError(t, book.Rows(book.Sheets[0], func(cells []Cell) error {
		for _, cell := range cells {
			texts[cell.Ref.String()] = cell.String()
		}
		return nil
	}))
	return texts
}

// withSheet is a workbook whose one sheet has this XML.
func withSheet(t *testing.T, markup string) *ooxml.Package {
	file, err := repack(changed(t, nil), []ooxml.Part{ooxml.XMLPart("xl/worksheets/sheet1.xml", markup)})
	require.NoError(t, err)
	return file
}

func TestFormulasAreComputedOrLeftOpen(t *testing.T) {
	file := changed(t, nil, at("A1", TextCell("tea")), at("B1", NumberCell(0.1)), at("A2", TextCell("milk")), at("B2", NumberCell(0.2)))
	for typed, want := range map[string]string{
		"B1+B2": "0.3", "-2^2+50%": "4.5", "SUM(B:B)*10": "3", "AVERAGE(A1:B2)": "0.15", "ROUND(2.675,2)": "2.68", "ROUND(-1250,-2)": "-1300",
		`IF(B1>=B2,"more",A1&"!")`: "tea!", `SUMIF(A1:A2,"MILK",B1:B2)`: "0.2", `COUNTIFS(B1:B2,">0.1")`: "1", "COUNTA(A1:B9)": "4", "SUM(B1:B2*B1:B2)": "0.05",
		`VLOOKUP("milk",Sheet1!A:B,2,FALSE)`: "0.2", `VLOOKUP("rum",A:B,2,0)`: "#N/A", "1/B9": "#DIV/0!", `IFERROR(1/0,"-")`: "-", "AND(B1<1,NOT(B2=0))": "TRUE",
		// These depend on the reader's locale, on themselves, or on functions that are not known.
		`"1/2"+1`: `="1/2"+1`, "D1+1": "=D1+1", "KURT(B1:B2)+1": "=KURT(B1:B2)+1",
	} {
		assert.Equal(t, want, shown(t, changed(t, file, at("D1", Cell{Formula: typed})))["D1"], typed)
	}
}

func TestASharedFormulaOutlivesItsFirstCell(t *testing.T) {
	file := withSheet(t, `<x:worksheet xmlns:x="x"><x:sheetData>
		<x:row><x:c><x:v>1</x:v></x:c><x:c><x:f t="shared" si="0" ref="B1:B2">A1*$A$1+1</x:f><x:v>2</x:v></x:c></x:row>
		<x:row><x:c><x:v>2</x:v></x:c><x:c><x:f t="shared" si="0"/><x:v>3</x:v></x:c></x:row></x:sheetData></x:worksheet>`)
	file = changed(t, file, at("B1", TextCell("gone")))
	assert.Equal(t, map[string]string{"A1": "10", "B1": "gone", "A2": "2", "B2": "21"}, shown(t, changed(t, file, at("A1", NumberCell(10)))))
}

func TestAnArrayFormulaIsNotBrokenUp(t *testing.T) {
	file := withSheet(t, `<worksheet><sheetData><row r="1"><c r="A1"><f t="array" ref="A1:A2">B1:B2</f><v>0</v></c></row></sheetData></worksheet>`)
	_, err := Change(&bytes.Buffer{}, file, "", []Entry{at("A2", NumberCell(1))})
	assert.ErrorContains(t, err, "array formula in A1:A2")
}

func TestNumberFormatsAreKnownByTheirMeaning(t *testing.T) {
	for code, want := range map[string]Format{
		`yyyy"年"m"月"d"日"`: Date, "[$-409]mmm-yy": Date, "m/d/yy h:mm": DateTime, "[h]:mm": Duration, "[$-F400]h:mm": Time, "0.0%": Percent,
		`[Red]#,##0 "days"`: Decimal, "General": General, "00000": "00000", `_-* #,##0\ [$kr-41D]`: Decimal,
	} {
		assert.Equal(t, want, formatOfCode(code), code)
	}
}

func TestAFormatNamesItsUnit(t *testing.T) {
	for code, want := range map[string]string{
		`"$"#,##0.00;[Red]-"$"#,##0.00`: "$", `#,##0.00\ [$€-407]`: "€", `_-* #,##0\ [$kr-41D]`: "kr", `_($* #,##0_)`: "$", `0\ \k\g`: "kg", `[$USD] 0`: "USD",
		`[$-409]0.0`: "", `#,##0\ ;\(#,##0\)`: "", `#,##0,"K"`: "", `0!.0,"万"`: "", `000"-"0000`: "", `#,##0_€`: "",
	} {
		assert.Equal(t, want, unitOfCode(code), code)
	}
}

func TestEachCellHoldsWhatWasLastWrittenToIt(t *testing.T) {
	entry := rapid.Custom(func(t *rapid.T) Entry {
		text := rapid.SampledFrom([]string{"=A1", "<&>", "_x000D_", "a\r\nb", "中😀"}).Draw(t, "text")
		cell := rapid.SampledFrom([]Cell{{}, TextCell(text), NumberCell(-1.5), NumberCell(1e12)}).Draw(t, "cell")
		return at(rapid.StringMatching(`[A-D][1-5]`).Draw(t, "place"), cell)
	})
	seeded.Check(t, func(t *rapid.T) {
		var file *ooxml.Package
		want := map[string]string{}
		for range 3 {
			entries := rapid.SliceOfN(entry, 0, 8).Draw(t, "entries")
			for _, e := range entries {
				if want[e.Ref.String()] = e.String(); e.Kind == formula.Empty {
					delete(want, e.Ref.String())
				}
			}
			file = changed(t, file, entries...)
		}
		require.Equal(t, want, shown(t, file))
	})
}

func TestWordsThatChangeWithTheSignAreNoUnit(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]string{
		`0.00" Dr";0.00" Cr"`: "", `"$"0" Dr";"$"0" Cr"`: "$", `"TRUE";"TRUE";"FALSE"`: "", `0" kg";-0" kg"`: "kg", `"USD "0;(0)`: "USD", `0.00\ "€";\-0.00\ "€"`: "€",
	} {
		assert.Equal(t, want, unitOfCode(code), code)
	}
}

func TestTheZerosThatALibraryStoresForFormulasAreNotTrusted(t *testing.T) {
	const start = `<worksheet><sheetData><row><c><v>2</v></c><c><f>A1*7</f><v>0</v></c><c><f>KURT(A1)</f><v>0</v></c>`
	const end = `</row></sheetData></worksheet>`
	file := withSheet(t, start+end)
	assert.Equal(t, map[string]string{"A1": "2", "B1": "14", "C1": "=KURT(A1)"}, shown(t, file))
	assert.Equal(t, map[string]string{"A1": "2", "B1": "14", "C1": "=KURT(A1)", "A2": "1"}, shown(t, changed(t, file, at("A2", NumberCell(1)))))
	var out bytes.Buffer
	require.NoError(t, ReplacePlaceholders(&out, file))
	assert.NotZero(t, out.Len())
	assert.Equal(t, "0", shown(t, withSheet(t, start+`<c><f>A1</f><v>2</v></c>`+end))["C1"], "a program that computed one has computed all")
}

func TestCurrenciesThatShareASignAreToldApart(t *testing.T) {
	codes := map[int]string{1: "[$$-409]0", 2: "[$$-1009]0", 3: "[$¥-411]0"}
	nameSharedSigns(codes)
	assert.Equal(t, []string{"USD", "CAD", "¥"}, []string{unitOfCode(codes[1]), unitOfCode(codes[2]), unitOfCode(codes[3])})
}
