package office

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/sheet"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/samples"
)

const firstSheet = "xl/worksheets/sheet1.xml"

func (d *desk) plantOutside(name string) {
	path, ok := fake.SharedData("documents/" + name)
	if !ok {
		d.Skip("the outside test files are not here")
	}
	content, err := os.ReadFile(path)
	require.NoError(d, err)
	d.plant(name, string(content))
}

// repack gives a workbook these parts, in place of those that it has by their names.
func (d *desk) repack(name string, changed map[string]string) {
	content, parts := d.content(name), map[string]string{}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	require.NoError(d, err)
	for _, file := range archive.File {
		parts[file.Name] = partOf(d.T, content, file.Name)
	}
	maps.Copy(parts, changed)
	var pairs []string
	for part, markup := range parts {
		pairs = append(pairs, part, markup)
	}
	d.plant(name, string(samples.Zip(d, pairs...)))
}

// edit replaces texts in a part of a workbook, given as old and new in turn.
func (d *desk) edit(name, part string, pairs ...string) {
	markup := partOf(d.T, d.content(name), part)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(d, markup, pairs[i])
	}
	d.repack(name, map[string]string{part: strings.NewReplacer(pairs...).Replace(markup)})
}

func relationsTo(kind, target string) string {
	return string(ooxml.Relations{{ID: "rId1", Type: kind, Target: target}}.Part("").Content)
}

func TestADoubtfulRowIsAskedAbout(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Item,Cost\na,100\nb,250\nc,50\nKopā,400\n")
	args := queryArgs{Paths: []string{"t.csv"}, SQL: "SELECT sum(Cost) FROM t"}
	assert.Regexp(t, `"ok":false.*row 5 \(Kopā\).*doubtful_rows`, d.call("office_query", args))
	assert.Regexp(t, `\["Kopā",400\].*may sum up other rows`, d.ask("SELECT * FROM t", "t.csv"))
	args.DoubtfulRows = "drop"
	assert.Contains(t, d.call("office_query", args), `"rows":[[400]]`)
	args.DoubtfulRows = "keep"
	assert.Contains(t, d.call("office_query", args), `"rows":[[800]]`)
}

func TestAFormulaSaysThatItsRowIsATotal(t *testing.T) {
	d := newDesk(t)
	for text, want := range map[string]string{"SUM(B2:B4)": "26", "B2+B3+B4": "26", "ROUND(AVERAGE(B2:B4),0)": "26", "B4+1": "39"} {
		d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\na,6\nb,8\nc,12\nZ", Formulas: []sheet.Formula{{Cell: "B5", Formula: text}}})
		assert.Contains(t, d.ask("SELECT sum(Cost) FROM Sheet1", "a.xlsx"), `"rows":[[`+want+`]]`, text)
	}
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Formulas: []sheet.Formula{{Cell: "B5", Formula: "SUM(B2:B4)*1.2"}}})
	assert.Contains(t, d.ask("SELECT sum(Cost) FROM Sheet1", "a.xlsx"), "doubtful_rows", "it is the sum with tax")
}

func TestATableSaysWhichRowHoldsItsTotals(t *testing.T) {
	d := newDesk(t)
	d.plantOutside("totals-row.xlsx")
	assert.Contains(t, d.ask(`SELECT sum("Field 3") FROM Tabelle1`, "totals-row.xlsx"), `"rows":[[26]]`)
	assert.Contains(t, d.call("office_write_sheet", sheetArgs{Path: "totals-row.xlsx", At: "C9", CSV: "e,5,9"}), "is in the totals row")
	assert.Contains(t, d.must("office_write_sheet", sheetArgs{Path: "totals-row.xlsx", At: "C10", CSV: "e,5,9"}), "cannot join it")
}

func TestTwoYearsOnASheetAreTwoTables(t *testing.T) {
	d := newDesk(t)
	d.plantOutside("two-tables.xlsx")
	const sum = `SELECT sum("Sales (a)") FROM "OS-Rev.and results 30 06 2023`
	assert.Regexp(t, `"ok":false.*_table1.*June 2023.*_table2.*June 2022.*holds 2 tables`, d.ask(sum+`"`, "two-tables.xlsx"))
	assert.Contains(t, d.ask(sum+`_table1"`, "two-tables.xlsx"), `"rows":[[46293]]`)
	assert.Contains(t, d.ask(sum+`_table2"`, "two-tables.xlsx"), `"rows":[[45580]]`)
}

func TestARowUnderABudgetIsCounted(t *testing.T) {
	d := newDesk(t)
	d.plantOutside("budget.xlsx")
	assert.Contains(t, d.must("office_write_sheet", sheetArgs{Path: "budget.xlsx", At: "B24", CSV: "Gym,40"}), "tblExpenses has grown to B10:C24")
	assert.Contains(t, d.markdown("budget.xlsx"), "$2376 (=TotalMonthlyExpenses)")
	assert.NotContains(t, d.markdown("budget.xlsx"), "2336", "the chart has the old sum")
	assert.Contains(t, d.markdown("budget.xlsx"), "| Gym | $40 |")
	assert.Contains(t, d.ask(`SELECT sum(Amount) FROM "Simple Monthly Budget_table2"`, "budget.xlsx"), `"rows":[[2376]]`)
}

func TestATableGrowsWithItsCalculatedColumns(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Net,Gross\na,10", Formulas: []sheet.Formula{{Cell: "C2", Formula: "B2*2"}, {Cell: "E1", Formula: "SUM(T[Gross])"}}})
	d.repack("a.xlsx", map[string]string{
		"xl/worksheets/_rels/sheet1.xml.rels": relationsTo("table", "../table.xml"),
		"xl/table.xml": `<table displayName="T" ref="A1:C2"><autoFilter ref="A1:C2"/><tableColumns><tableColumn name="Item"/><tableColumn name="Net"/>` +
			`<tableColumn name="Gross"><calculatedColumnFormula>B2*2</calculatedColumnFormula></tableColumn></tableColumns></table>`,
	})
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "A3", CSV: "b,1\nc,2\nAll", Formulas: []sheet.Formula{{Cell: "B5", Formula: "SUM(T[Net])"}}})
	assert.Equal(t, 2, strings.Count(partOf(t, d.content("a.xlsx"), "xl/table.xml"), `ref="A1:C4"`), "the total stays outside")
	assert.Regexp(t, `(?s) 26 \(=SUM.* 4 \(=B4\*2\).* 13 \(=SUM`, d.markdown("a.xlsx"))
	assert.Contains(t, d.ask("SELECT sum(Net) FROM Sheet1", "a.xlsx"), `"rows":[[13]]`)
}

func TestAPivotTableIsStaleOnceItsSourceChanges(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Area,Cost\nEast,1\nEast,2"})
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Sheet: "Pivot", CSV: "Area,Cost\nEast,3", Formulas: []sheet.Formula{{Cell: "E9", Formula: "B2*2"}}})
	d.repack("a.xlsx", map[string]string{
		"xl/worksheets/_rels/sheet2.xml.rels": relationsTo("pivotTable", "../pivot.xml"),
		"xl/pivot.xml":                        `<pivotTableDefinition name="P"><location ref="A1:B2"/></pivotTableDefinition>`,
		"xl/_rels/pivot.xml.rels":             relationsTo("pivotCacheDefinition", "cache.xml"),
		"xl/cache.xml":                        `<pivotCacheDefinition refreshedDate="45000"><cacheSource><worksheetSource ref="A1:B3" sheet="Sheet1"/></cacheSource></pivotCacheDefinition>`,
	})
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "F1", CSV: "elsewhere"})
	assert.Contains(t, d.ask("SELECT sum(Cost) FROM Pivot", "a.xlsx"), `"rows":[[3]]`)

	assert.Contains(t, d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "B2", CSV: "5"}), "shows its old figures")
	assert.Contains(t, partOf(t, d.content("a.xlsx"), "xl/cache.xml"), `refreshOnLoad="1"`)
	assert.Regexp(t, `(?s)pivot table in A1:B2 is stale.*\| =B2\*2 \|`, d.markdown("a.xlsx"))
	assert.Regexp(t, `"ok":false.*is stale`, d.ask("SELECT sum(Cost) FROM Pivot", "a.xlsx"))

	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "A4", CSV: "West,9"})
	assert.Contains(t, partOf(t, d.content("a.xlsx"), "xl/cache.xml"), `ref="A1:B4"`)
}

func TestDifferentUnitsAreNeverAddedUp(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Item,Same,Mixed,Note,Sum,Currency\na,USD 7,USD 7,x,1,USD\nb,USD 1200,EUR 5,y,2,EUR\nc,USD 30,$2,z,4,USD\n")
	assert.Contains(t, d.ask("SELECT sum(Same) FROM t", "t.csv"), `"rows":[[1237]]`)
	assert.Regexp(t, `"ok":false.*different units \(USD, EUR\)`, d.ask("SELECT sum(Mixed) FROM t", "t.csv"))
	assert.Contains(t, d.ask("SELECT Mixed_unit, sum(Mixed) FROM t GROUP BY 1", "t.csv"), `"rows":[["EUR",5],["USD",9]]`)
	assert.Regexp(t, `"ok":false.*group or filter by .*Currency`, d.ask(`SELECT sum("Sum") FROM t`, "t.csv"))
	assert.Contains(t, d.ask(`SELECT sum(cast("Sum" AS real)) FROM t`, "t.csv"), "different units")

	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\na,$100\nb,$100"})
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "B3", CSV: "€100"})
	assert.Contains(t, d.markdown("a.xlsx"), "| a | $100 |\n| 3 | b | €100 |")
	assert.Regexp(t, `"ok":false.*different units \(\$, €\)`, d.ask("SELECT sum(Cost) FROM Sheet1", "a.xlsx"))
}

func TestTextAmongNumbersNeverSpoilsAResult(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Item,Open,Rough,Start\na,1,1,9:15\nb,4,4,10:00\nc,pending,5 or 6,\n")
	for _, sql := range []string{"avg(Open) FROM t", "max(t.Open) FROM t", "Item FROM t WHERE Open >= 2", "Item FROM t ORDER BY Open", "sum(2 * Rough) FROM t", "sum(Item) FROM t",
		"sum(x) FROM (SELECT Rough AS x FROM t)", "max(Start) FROM t", "sum(Open) FROM t", "sum(Open * Open) FROM t", "avg(cast(Open AS real)) FROM t"} {
		assert.Contains(t, d.ask("SELECT "+sql, "t.csv"), `"ok":false`, sql)
	}
	assert.Regexp(t, `pending.*accept_columns`, d.ask("SELECT sum(Open) FROM t", "t.csv"))
	assert.Regexp(t, `\[\[5,2.5,4,"9:15"\]\].*left out, such as .*pending`, d.call("office_query",
		queryArgs{Paths: []string{"t.csv"}, SQL: "SELECT sum(Open), avg(Open), max(Rough), max(Start) FROM t", AcceptColumns: []string{"open", "Rough", "Start"}}))
	assert.Contains(t, d.ask("SELECT sum(CASE WHEN Item = 'a' THEN 1 END) FROM t", "t.csv"), `[[1]]`)
	assert.Contains(t, d.ask("SELECT avg(Rough) FROM t WHERE typeof(Rough) <> 'text'", "t.csv"), `[[2.5]]`)
}

func TestAMarkForNoValueIsNoWord(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Item,n\na,9\nb,——\nc,N.A.\nd,无\ne,...\nf,1\n")
	assert.Contains(t, d.ask("SELECT avg(n) FROM t", "t.csv"), `[[5]]`)
}

func TestTypedSubtotalsInAnOutlineAreLeftOut(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\na,1\nb,2\nNorth,3\nc,4\nd,5\nSouth,9\ne,1"})
	for _, row := range []string{"2", "3", "5", "6"} {
		d.edit("a.xlsx", firstSheet, `<row r="`+row+`"`, `<row outlineLevel="1" r="`+row+`"`)
	}
	assert.Regexp(t, `\[\[13\]\].*left out as totals.*North.*South`, d.ask("SELECT sum(Cost) FROM Sheet1", "a.xlsx"))
}

func TestHiddenRowsAreMarkedAndCounted(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\na,1\nb,2\nc,4"})
	d.edit("a.xlsx", firstSheet, `<row r="3">`, `<row r="3" hidden="1">`)
	assert.Contains(t, d.markdown("a.xlsx"), "| 3 (hidden) | b | 2 |")
	assert.Regexp(t, `\[\[7\]\].*hides, as a filter does, are counted`, d.ask("SELECT sum(Cost) FROM Sheet1", "a.xlsx"))
	assert.Contains(t, d.ask("SELECT sum(Cost) FROM Sheet1 WHERE hidden_row = 0", "a.xlsx"), `[[5]]`)
}

func TestARangeOfDaysTakesInItsLast(t *testing.T) {
	d := newDesk(t)
	for _, clock := range []string{" 00:00:00", " 17:30", "T17:30:00.5Z"} {
		d.plant("t.csv", strings.ReplaceAll("Day,n\n2024-01-01@,1\n2024-01-02@,2\n2024-01-03@,4\n", "@", clock))
		assert.Contains(t, d.ask("SELECT sum(n), sum(Day = '2024-01-02') FROM t WHERE Day BETWEEN '2024-01-01' AND '2024-01-02'", "t.csv"), `[[3,1]]`, clock)
	}
}

func TestSpellingsOfAWordAreOneGroup(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Area,Code,n\nEast,a1,1\nEAST,A1,2\nＥａｓｔ,a1,4\nWest,b2,8\n")
	assert.Regexp(t, `\[\[7\],\[8\]\].*East / EAST / Ｅａｓｔ`, d.ask("SELECT sum(n) FROM t GROUP BY Area", "t.csv"))
	assert.Contains(t, d.ask("SELECT sum(n) FROM t GROUP BY lower(Area)", "t.csv"), "[[7],[8]]")
	assert.Regexp(t, `\[\[3\]\].*a1 / A1`, d.ask("SELECT count(DISTINCT Code) FROM t", "t.csv"))
}

func TestAWordMatchesInAnyLetterCase(t *testing.T) {
	d := newDesk(t)
	d.plant("a.csv", "Area,n\nEast,1\nWest,2\n")
	d.plant("b.csv", "Area,Head\nEAST,Ann\nwest,Bo\n")
	assert.Contains(t, d.ask("SELECT sum(n), sum(Head = 'ann') FROM a JOIN b USING (Area)", "a.csv", "b.csv"), `[[3,1]]`)
}

func TestDivisionKeepsItsFraction(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Item,n\na,7\nb,2\n")
	assert.Contains(t, d.ask("SELECT sum(n)/count(*), '1/2' /* a/b */ AS half FROM t;", "t.csv"), `"columns":["sum(n)/count(*)","half"],"rows":[[4.5,"1/2"]]`)
}

func TestACellReadsAsItIsShown(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "2023-03-15 07:30,power,price"})
	const raised = `</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>`
	d.edit("a.xlsx", "xl/styles.xml", "yyyy-mm-dd hh:mm:ss", "h:mm")
	d.edit("a.xlsx", firstSheet, `<t xml:space="preserve">power</t>`, "<r><t>10"+raised+"6</t></r>", `<t xml:space="preserve">price</t>`, "<r><t>$500"+raised+"1</t></r>")
	assert.Contains(t, d.markdown("a.xlsx"), "| 07:30:00 | 10^6 | $500^1 |")
}

func TestASheetWithoutContentSpoilsNoOther(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\na,1"})
	d.edit("a.xlsx", "xl/workbook.xml", "<sheets>", `<sheets><sheet name="Module" sheetId="9" r:id=""/>`)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", At: "B2", CSV: "2"})
	assert.Regexp(t, `(?s)\| a \| 2 \|.*Module\] \(its content is not in the file`, d.markdown("a.xlsx"))
	assert.Regexp(t, `\["a",2\].*Module.*not in the file`, d.ask("", "a.xlsx"))
}

func TestATextBoxIsRead(t *testing.T) {
	d := newDesk(t)
	d.plantOutside("text-box.xlsx")
	assert.Contains(t, d.markdown("text-box.xlsx"), "[Text box]\nLine 1\nLine 2\nLine 3")
}

func TestAColumnOfUnitsIsKnownByItsHeadingOrMostOfItsValues(t *testing.T) {
	d := newDesk(t)
	for rows, refused := range map[string]bool{
		"Currency|1,usd|2,eur": true, "币种|1,人民币|2,港纸": true, "Kind|1,kg|2,g|3,box": true, "单位|1,万元|2,元": true,
		"Currency|1,USD|2,usd|3,$|4,-": false, "Unit|1,Sales|2,Legal": false, "Size|1,L|2,m": false,
	} {
		d.plant("t.csv", "n,"+strings.ReplaceAll(rows, "|", "\n"))
		assert.Equal(t, refused, strings.Contains(d.ask("SELECT sum(n) FROM t", "t.csv"), "different units"), rows)
	}
	d.plant("t.csv", "Item,Unit,Count,Amount\na,kg,2,1.5\nb,pcs,7,4\n")
	assert.Contains(t, d.ask("SELECT sum(Amount) FROM t", "t.csv"), "[[5.5]]", "a measure is that of the count beside it")

	d.plant("t.csv", "Item,Qty,Unit,Price\na,2,kg,10\nb,7,pcs,4\n")
	assert.Contains(t, d.ask("SELECT sum(t.Qty * t.Price), max(Price) FROM t", "t.csv"), "[[48,10]]")
	assert.Contains(t, d.ask("SELECT sum(Qty * 2) FROM t", "t.csv"), "different units")
	d.plant("t.csv", "Seats,Currency,Price,Qty\n330,USD,1.5,2\n84,EUR,2,1\n")
	assert.Contains(t, d.ask("SELECT sum(Qty * Price) FROM t", "t.csv"), "different units")
	assert.Contains(t, d.ask("SELECT sum(Seats) FROM t", "t.csv"), "accept_columns")
	assert.Contains(t, d.call("office_query", queryArgs{Paths: []string{"t.csv"}, SQL: "SELECT sum(Seats) FROM t", AcceptColumns: []string{"Seats"}}), "[[414]]")
}

func TestValuesAreNeverComparedInAFormThatTheyDoNotHave(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Area,Day,Stamp,Month,Pack,n\nNorth,2024/1/2,20240102,Feb 2024,20 boxes,1\n,2024/1/3,20240103,Dec 2024,100 boxes,2\n")
	for sql, want := range map[string]string{
		"n FROM t WHERE Day = '2024/1/2'": "YYYY-MM-DD", "n FROM t WHERE Stamp >= '2024-01-03'": "write 20240103", "max(Month) FROM t": "letter by letter",
		"sum(cast(Pack AS int)) FROM t": "[[120]]", "n FROM t WHERE Pack > 50": "letter by letter", "n FROM t ORDER BY cast(Pack AS int) DESC": "[[2],[1]]", "n FROM t WHERE Area = 'North'": "no value of their own",
		"n FROM t WHERE date(Day) BETWEEN '2024-01-01' AND '2024/1/2'": "YYYY-MM-DD", "n FROM (SELECT n, Day AS d FROM t) WHERE d IN ('2024/1/2')": "YYYY-MM-DD",
		"n FROM t WHERE Day > '2024-01-02' AND Pack <> '3 Jan 2024'": "[[2]]", "max(Day) - min(Day) FROM t": "does not hold numbers", "julianday(max(Day)) - julianday(min(Day)) FROM t": "[[1]]",
	} {
		assert.Contains(t, d.ask("SELECT "+sql, "t.csv"), want, sql)
	}
}

func TestANumberKeepsWhatItsFormatSays(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "12,1234567,12,3,100,5"})
	d.edit("a.xlsx", firstSheet, `r="A1"`, `r="A1" s="0"`, `r="B1"`, `r="B1" s="1"`, `r="C1"`, `r="C1" s="2"`, `r="D1"`, `r="D1" s="3"`, `r="E1"`, `r="E1" s="4"`, `r="F1"`, `r="F1" s="5"`)
	d.repack("a.xlsx", map[string]string{"xl/styles.xml": `<s><numFmts><numFmt numFmtId="200" formatCode='"INV-"0000'/><numFmt numFmtId="201" formatCode="000\-0000"/>` +
		`<numFmt numFmtId="202" formatCode='0"%"'/><numFmt numFmtId="203" formatCode='0 "m²"'/></numFmts><fonts><font/><font><strike/></font></fonts>` +
		`<cellXfs><xf numFmtId="200"/><xf numFmtId="201"/><xf numFmtId="202"/><xf numFmtId="203"/><xf numFmtId="7"/><xf fontId="1"/></cellXfs></s>`})
	assert.Contains(t, d.markdown("a.xlsx"), "| INV-0012 | 123-4567 | 12 percent | 3 m² | $100 | ~~5~~ |")
}

func TestAStruckRowIsMarkedAndCounted(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Item,Cost\na,1\nb,2\nc,4"})
	d.edit("a.xlsx", firstSheet, `r="A3"`, `r="A3" s="9"`)
	d.repack("a.xlsx", map[string]string{"xl/styles.xml": `<s><fonts><font/><font><strike/></font></fonts><cellXfs>` + strings.Repeat("<xf/>", 9) + `<xf fontId="1"/></cellXfs></s>`})
	assert.Regexp(t, `\[\[7,2\]\].*struck out are counted too: row 3`, d.ask("SELECT sum(Cost), sum(Cost * struck_row) FROM Sheet1", "a.xlsx"))
}

func TestASheetsFormLinksAndPageHeaderAreRead(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "Survey"})
	d.edit("a.xlsx", firstSheet, "</worksheet>", `<hyperlinks><hyperlink ref="A1" r:id="link"/></hyperlinks><legacyDrawing r:id="form"/>`+
		`<headerFooter><oddHeader>&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D&amp;CIn thousands</oddHeader><oddFooter>&amp;CPage &amp;P</oddFooter></headerFooter></worksheet>`)
	control := func(kind, label, data string) string {
		return `<v:shape><v:textbox><div><font>` + label + `<br></font></div></v:textbox><x:ClientData ObjectType="` + kind + `"><x:Anchor>1, 5, 2, 0, 3, 0, 4, 0</x:Anchor>` + data + `</x:ClientData></v:shape>`
	}
	d.repack("a.xlsx", map[string]string{
		"xl/worksheets/_rels/sheet1.xml.rels": `<r><Relationship Id="link" Target="https://example.org/a" TargetMode="External"/><Relationship Id="form" Target="../form.vml"/></r>`,
		"xl/form.vml": "<xml>" + control("Checkbox", "Yes", "<x:Checked>1</x:Checked>") + control("Radio", "No", "") + control("Note", "", "") +
			control("Drop", "", "<x:FmlaRange>$D$1:$D$3</x:FmlaRange><x:Sel>2</x:Sel>") + "</xml>",
	})
	assert.Contains(t, d.markdown("a.xlsx"), "[Links: A1 https://example.org/a]\n\n[Page header: R&D In thousands]\n\n"+
		"[Field at B3: ☒ Yes]\n\n[Field at B3: ☐ No]\n\n[Field at B3: chosen is item 2 of $D$1:$D$3]\n")
}

func TestATableInAWebPageIsQueriedAndOneInATextIsNot(t *testing.T) {
	d := newDesk(t)
	d.plant("a.html", "<html><body><table><tr><th>Item<th>Cost<tr><td>a<td>1,200<tr><td>b<td>3.5</table>")
	assert.Contains(t, d.ask("SELECT sum(Cost) FROM Sheet1", "a.html"), "[[1203.5]]")
	d.plant("a.rtf", `{\rtf1 a,1\par}`)
	d.plant("a.docx", string(samples.Read(t, "report.docx")))
	for _, name := range []string{"a.rtf", "a.docx"} {
		assert.Contains(t, d.ask("", name), "save its table as CSV")
	}
}

func TestABoldLastRowOrAStatisticIsNoData(t *testing.T) {
	d := newDesk(t)
	const costs = "Item,Cost\na,100\nb,250\nc,50\nOther,170"
	sum := queryArgs{Paths: []string{"a.xlsx"}, SQL: "SELECT sum(Cost) FROM Sheet1"}
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: costs})
	assert.Contains(t, d.must("office_query", sum), "[[570]]")
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Format: []sheet.Format{{Range: "A5:B5", Bold: new(true)}}})
	assert.Contains(t, d.call("office_query", sum), "doubtful_rows")
	d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Formulas: []sheet.Formula{{Cell: "B5", Formula: "=SUMPRODUCT(B2:B4*(B2:B4>60))"}}})
	assert.Contains(t, d.must("office_query", sum), "[[400]]")
}
