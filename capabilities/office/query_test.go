package office

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"skillgate/internal/format/sheet"
	"skillgate/internal/testkit/samples"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (d *desk) ask(sql string, paths ...string) string {
	return d.call("office_query", queryArgs{Paths: paths, SQL: sql})
}

func TestTablesAreDescribedAndJoined(t *testing.T) {
	d := newDesk(t)
	d.plant("2026 heads.csv", "Region,Head\nNorth,Ann\n华南,李雷\n")
	described := d.ask("", "sales.xlsx", "2026 heads.csv")
	assert.Contains(t, described, `{"name":"Sales","path":"sales.xlsx","sheet":"Sales","title":"Sales in spring","rows":3,"columns":[{"name":"Id","type":"text"},`)
	assert.Contains(t, described, `"sample":[["007","North","2026-03-04",1234.5,123.45],`)
	assert.Contains(t, described, `{"name":"2026 heads",`)

	assert.Contains(t, d.ask(`-- by head; descending
		SELECT Head, sum(Amount) AS total, count(*), NULL FROM sales JOIN "2026 heads" USING (Region) WHERE Head <> ';' GROUP BY 1 ORDER BY 2 DESC; `,
		"sales.xlsx", "2026 heads.csv"), `"columns":["Head","total","count(*)","NULL"],"rows":[["Ann",1300,2,null],["李雷",200,1,null]]`)
	assert.Contains(t, d.ask("SELECT * FROM 汇总 WHERE Value < 0", "sales.xlsx"), `"rows":[]`)
}

func TestAMistakeIsAnsweredWithTheRightNames(t *testing.T) {
	d := newDesk(t)
	assert.Regexp(t, `no such column.*Amunt.*Sales.* has the columns .*Amount`, d.ask(`SELECT sum("Amunt") FROM Sales`, "sales.xlsx"))
	assert.Contains(t, d.ask("SELECT * FROM Sheet1", "sales.xlsx"), `no such table: Sheet1; the tables are \"Sales\", \"汇总\"`)
	d.plant("sales.csv", "n\n1\n")
	assert.Contains(t, d.ask("SELECT count(*) FROM Sales", "sales.xlsx", "sales.csv"), `the next table of that name is \"sales_2\"`)
	assert.Contains(t, d.ask("SELECT n FROM sales_2", "sales.xlsx", "sales.csv"), `"rows":[[1]]`)
}

func TestASumIsRightOrSaysWhyItMayNotBe(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "Day,Price,Paid\n1/15/24,USD 7,$5.00\n12/3/99,USD 2, $ -   \n1/16/24,USD 2,$2.00\n,,$4.00\n")
	assert.Contains(t, d.ask(`SELECT sum(Price = 'USD 2') FROM t`, "t.csv"), "never equals")
	assert.Regexp(t, `"ok":false.*pass date_order`, d.ask("SELECT min(Day) FROM t", "t.csv"))
	paid := d.ask("SELECT sum(Paid), count(Price), sum(Price = 2) FROM t", "t.csv")
	assert.Contains(t, paid, `"rows":[[11,3,2]]`, "a last row without a name stays, unless it is the total")
	assert.NotContains(t, paid, "notes")
	assert.Contains(t, d.call("office_query", queryArgs{Paths: []string{"t.csv"}, SQL: "SELECT min(Day), max(Day) FROM t", DateOrder: "mdy"}),
		`"rows":[["1999-12-03","2024-01-16"]]`)

	d.must("office_write_sheet", sheetArgs{Path: "u.xlsx", CSV: "Item,Cost\ntea,1\nmilk,2\nTotal", Formulas: []sheet.Formula{{Cell: "B4", Formula: "SUBTOTAL(9,B2:B3)"}}})
	assert.Contains(t, d.ask("SELECT sum(Cost) FROM Sheet1", "u.xlsx"), `"rows":[[3]]`)
}

func TestAMergedLabelHoldsForEachOfItsRows(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "m.xlsx", CSV: "Region,Budget,Spent\nNorth,10,1\n,,2\nSouth,20,4"})
	written := d.content("m.xlsx")
	var parts []string
	for _, name := range []string{"[Content_Types].xml", "_rels/.rels", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml", "xl/worksheets/sheet1.xml"} {
		parts = append(parts, name, strings.Replace(partOf(t, written, name), "</sheetData>",
			`</sheetData><mergeCells><mergeCell ref="A2:A3"/><mergeCell ref="B2:B3"/></mergeCells>`, 1))
	}
	d.plant("m.xlsx", string(samples.Zip(t, parts...)))
	assert.Contains(t, d.ask("SELECT Region, sum(Budget), sum(Spent) FROM Sheet1 GROUP BY 1", "m.xlsx"), `"rows":[["North",10,3],["South",20,4]]`)
	assert.Contains(t, d.markdown("m.xlsx"), "[Merged cells: A2:A3, B2:B3]")
}

func TestWhatIsAmbiguousIsAskedAbout(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "name;day;cost\n\xd6\xd0;01/02/2024;1.234\nb;03/02/2024;2.000\n")
	args := queryArgs{Paths: []string{"t.csv"}, SQL: "SELECT min(day), sum(cost), max(name) FROM t"}
	assert.Contains(t, d.call("office_query", args), "pass the encoding argument")
	args.Encoding = "gbk"
	assert.Contains(t, d.call("office_query", args), "pass date_order")
	args.DateOrder = "dmy"
	assert.Contains(t, d.call("office_query", args), "pass decimal")
	args.Decimal = ","
	assert.Contains(t, d.call("office_query", args), `"rows":[["2024-02-01",3234,"中"]]`)
}

func TestNoStatementChangesOrReachesAFile(t *testing.T) {
	d := newDesk(t)
	other := t.TempDir()
	for _, sql := range []string{
		"ATTACH '%s/a.db' AS a", "VACUUM INTO '%s/a.db'", "SELECT 1; VACUUM INTO '%s/a.db'", "/* SELECT */ PRAGMA temp_store_directory = '%s'",
		"WITH x AS (SELECT '%s') DELETE FROM Sales", "SELECT load_extension('%s/a')", "SELECT writefile('%s/a', 'x')",
	} {
		assert.Contains(t, d.ask(fmt.Sprintf(sql, other), "sales.xlsx"), `"ok":false`, sql)
	}
	made, err := os.ReadDir(other)
	require.NoError(t, err)
	assert.Empty(t, made)
	assert.Contains(t, d.ask("SELECT 1", "../a.csv"), "path outside sandbox")
}

func TestManyRowsAddUpExactlyAndAreCutOrSaved(t *testing.T) {
	d := newDesk(t)
	d.plant("t.csv", "id,day,cost\n"+strings.Repeat("007,2026-01-31,0.10\n", 2001))
	assert.Contains(t, d.ask("SELECT sum(cost) FROM t", "t.csv"), `"rows":[[200.1]]`)

	d.caller.ResultBytes = 1000
	cut := d.ask("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT i FROM n", "t.csv")
	assert.Contains(t, cut, `"truncated":true`)
	assert.LessOrEqual(t, len(cut), 1000)

	assert.Contains(t, d.must("office_query", queryArgs{Paths: []string{"t.csv"}, SQL: "SELECT *, '=A1' AS note FROM t", SaveAs: "all.xlsx"}), `"saved_rows":2001`)
	assert.Contains(t, d.markdown("all.xlsx"), "| 2002 | 007 | 2026-01-31 | 0.1 | =A1 |\n")
}
