package table

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/format/formula"
	"skillgate/internal/testkit/seeded"
)

func read(text string) (*Table, error) {
	grid, err := ParseCSV(text)
	if err != nil {
		return nil, err
	}
	return Read(Split(grid, nil)[0], Options{})
}

func TestATableReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "Region,Day,Amount\nNorth,2024-01-31,1234.5\nSouth,2024-02-01,-20\n"
	want := [][]formula.Value{
		{TextValue("North"), TextValue("2024-01-31"), {Kind: formula.Number, Number: 1234.5}},
		{TextValue("South"), TextValue("2024-02-01"), {Kind: formula.Number, Number: -20}},
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for form, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\uFEFF" + with("\n", "\r\n"),
		"CR":              with("\n", "\r"),
		"title":           "Sales, first quarter\n\n" + clean,
		"padded title":    "Sales,,\nExported,2024-03-01,\n,,\n" + clean,
		"blank rows":      with("\n", "\n\n,,\n"),
		"tabs":            with(",", "\t", "1234.5", "1,234.50"),
		"semicolons":      with(",", ";", "1234.5", "1.234,50"),
		"named separator": "sep=;\n" + with(",", ";"),
		"spaces":          with(",", " , "),
		"grouped":         with("1234.5", `"1,234.50"`),
		"accounts":        with("1234.5", `"$1,234.50"`, "-20", "($20.00)"),
		"day first":       with("2024-01-31", "31/01/2024", "2024-02-01", "1/2/2024"),
		"month first":     with("2024-01-31", "1/31/2024", "2024-02-01", "2/1/2024"),
		"no cents":        with(",", ";", "1234.5", "1.234,50", "-20", "-20,-"),
		"Korean":          with("2024-01-31", "2024. 1. 31.", "2024-02-01", "2024년 2월 1일"),
		"Chinese":         with("2024-01-31", "2024年1月31日", "1234.5", "1234.5元"),
		"day numbers":     with("Day", "Date", "2024-01-31", "45322", "2024-02-01", "45323"),
		"total":           clean + "Total,,1214.5\n",
		"spread total":    clean + "合  计,,1214.5\n",
		"bare total":      clean + ",,1214.5\n",
		"short year":      with("2024-01-31", "31-Jan-24", "2024-02-01", "1-Feb-24"),
		"Markdown":        "| Region | Day | Amount |\n|---|:-:|--:|\n| North | 2024-01-31 | 1,234.5 |\n| South | 2024-02-01 | -20 |",
		"psql":            " Region |    Day     | Amount\n--------+------------+--------\n North  | 2024-01-31 | 1234.5\n South  | 2024-02-01 |    -20\n(2 rows)\n\nTime: 0.4 ms\n",
		"psql unaligned":  with(",", "|") + "(2 Zeilen)\n",
		"mysql":           "mysql> select * from t;\n+---+---+---+\n| Region | Day | Amount |\n+---+---+---+\n| North | 2024-01-31 | 1234.5 |\n| South | 2024-02-01 | -20 |\n+---+---+---+\n2 rows in set, 1 warning (0.00 sec)\n",
		"box":             "┌──┬──┬──┐\n│ Region │ Day │ Amount │\n├──┼──┼──┤\n│ North │ 2024-01-31 │ 1234.5 │\n│ South │ 2024-02-01 │ -20 │\n└──┴──┴──┘\n",
		"sqlcmd":          with("North", "------,---,------\nNorth") + "\n(2 rows affected)\n",
		"units and dash":  with("North", ",-,EUR\nNorth"),
		"units":           with("North", ",,EUR\nNorth"),
		"code fence":      "```csv\n" + clean + "```\n",
		"remark":          clean + "\nSource: the ledger\n",
		"repeated header": with("South", "Region,Day,Amount\nSouth"),
	} {
		got, err := read(text)
		require.NoError(t, err, form)
		var rows [][]formula.Value
		for _, row := range got.Rows {
			rows = append(rows, row.Values)
		}
		assert.Equal(t, want, rows, form)
		assert.Equal(t, "Region", got.Columns[0].Name, form)
	}
}

func TestAPrintedResultKeepsItsRows(t *testing.T) {
	got, err := read(" a | n\n---+---\n   | 1\n x |\n(2 rows)\n")
	require.NoError(t, err)
	require.Len(t, got.Rows, 2)
	assert.Equal(t, []formula.Value{{}, {Kind: formula.Number, Number: 1}}, got.Rows[0].Values)

	got, err = read(" n\n---\n 1\n 5\n(2 rows)\n")
	require.NoError(t, err)
	assert.Equal(t, []Column{{Name: "n", Type: Numbers}}, got.Columns)
	assert.Len(t, got.Rows, 2)

	_, err = read(" a  | n\n----+---\n x +| 1\n y  |\n(1 row)\n")
	assert.ErrorContains(t, err, "a value may run over several")
}

func TestAPrintedTableMayHaveUndividedRules(t *testing.T) {
	for _, text := range []string{
		"-----------\n| Id | Item |\n-----------\n| 1 | a |\n| 2 | b |\n-----------\n",
		"=========\nId | Item\n=========\n1 | a\n2 | b\n=========\n",
		"Id │ Item\n─────────\n1 │ a\n2 │ b\n",
		"Report of March 3, 2024\nId | Item\n---------\n1 | a\n2 | b\n",
		"Sales, March\n| Id | Item |\n-------------\n| 1 | a |\n| 2 | b |\n-------------\n",
		"=========\n| Sales |\n=========\n| Id | Item |\n=========\n| 1 | a |\n| 2 | b |\n",
	} {
		got, err := read(text)
		require.NoError(t, err, text)
		assert.Equal(t, []Column{{Name: "Id", Type: Numbers}, {Name: "Item", Type: Texts}}, got.Columns, text)
		assert.Len(t, got.Rows, 2, text)
	}
}

func TestALineOfDashesBetweenRowsOfCSVIsNoFrame(t *testing.T) {
	for _, above := range []string{"a,x|y,10\n", "a,x|y,10\nb,y|z,20\n"} {
		grid, err := ParseCSV("Name,Tags,Amount\n" + above + "-----\nc,x|z,30\nd,x,40\n")
		require.NoError(t, err)
		assert.Equal(t, ',', grid.Separator, above)
	}
}

func TestBarsAndDashesInCSVAreNoFrame(t *testing.T) {
	for _, text := range []string{
		"Id,Body\n1,\"See:\n| a | b |\n|---|---|\n| 1 | 2 |\n\"\n2,x\n",
		"Id,Body\n1,\"| a | b |\n|---|---|\n| 1 | 2 |\"\n2,x\n",
		"Id,Body\n1,\"Thanks\nAnn | Sales\n--\nsent\"\n2,x\n",
		"Tickets | 2024\n--------\nId,Body\n1,x\n2,y\n",
		"Sales | March\n\nId │ Item │ Qty\n───────────\n1 │ a │ 5\n2 │ b │ 3\n",
		"Id │ Item │ Note\n───────────\n1 │ a\n2 │ b │ x\n",
		"Sales | March\n=============\nId | Item | Qty\n---+------+----\n1 | a | 5\n  | b | 3\n",
		"| Id | Size in \" |\n|---|---|\n| 1 | x |\n| 2 | y |\n",
	} {
		got, err := read(text)
		require.NoError(t, err, text)
		assert.Equal(t, Column{Name: "Id", Type: Numbers}, got.Columns[0], text)
		assert.Len(t, got.Rows, 2, text)
	}
}

func TestAHeaderOfTwoRowsIsJoined(t *testing.T) {
	for _, header := range []string{",Q1,,Q2,\nRegion,Plan,Actual,Plan,Actual\n", "Sales\nRegion,Q1,,Q2,\n,Plan,Actual,Plan,Actual\n"} {
		got, err := read(header + "North,1,2,3,4\nSouth,5,6,7,8\nEast,5,6,7,8\n")
		require.NoError(t, err)
		var names []string
		for _, column := range got.Columns {
			names = append(names, column.Name)
		}
		assert.Equal(t, []string{"Region", "Q1 Plan", "Q1 Actual", "Q2 Plan", "Q2 Actual"}, names)
		assert.Len(t, got.Rows, 3)
	}
	got, err := read("Owner,Ann\nRegion,Count,Note,Note\nNorth,1,a,b\nSouth,2,c,d\nEast,3,e,f\n")
	require.NoError(t, err)
	assert.Equal(t, "Note_2", got.Columns[3].Name, "a title does not tell the two apart")
}

func TestWhatCouldMakeASumWrongIsTold(t *testing.T) {
	for text, want := range map[string]string{
		"a;n\nx;1.234\ny;2.500":           "may be decimal or may group",
		"a;n\nx;1.5\ny;2,5":               "has a decimal point, but",
		"a,n\nx,01/02/2024":               "its day or its month",
		"a,n\nx,1\ny,2\nz,pending":        `such as "pending" (row 4)`,
		"a,n\nx,1\ny,2\nTotal,9":          "may sum up other rows",
		"a,n\nx,1,234.50\ny,2\nz,3\nw,4":  "row 2 has 3 fields",
		"a,n\nx,\"open\ny,2\nz,3":         "row 2 is not closed",
		"a,Date\nx,46053":                 "a spreadsheet's dates",
		"a,n\nx,1/15/24":                  "its year has two digits",
		"a,n\nx,10\ny,20\nz,30\nw,4\nv,9": "row 4 (z) equals the sum of the rows above",
		"x,1\ny,2":                        "looks like data",
		"\n,,\n":                          "it is empty",
	} {
		got, err := read(text)
		if err != nil {
			assert.ErrorContains(t, err, want)
			continue
		}
		assert.Contains(t, strings.Join(got.Notes, "")+got.Ambiguity+got.Columns[1].Ambiguity+got.Columns[1].Note, want)
	}
}

func TestAnyTextGivesAWholeTableOrAnError(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\n", "\r", ",", ",", ";", "\t", `"`, "a", "Total", "Mean", "\n\n", ",,", "$", "USD", "2024", "1", "0", ".", "-", "%", "(", ")", "中", "1/2/2024", "sep="})
	seeded.Check(t, func(t *rapid.T) {
		grid, err := ParseCSV(strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "text"), ""))
		if err != nil {
			return
		}
		for _, part := range Split(grid, nil) {
			if got, err := Read(part, Options{}); err == nil {
				for _, row := range got.Rows {
					require.Len(t, row.Values, len(got.Columns))
				}
			}
		}
	})
}

func TestSplittingASheetLosesNoCell(t *testing.T) {
	cell := rapid.SampledFrom([]string{"", "", "", "a", "b", "Total", "Mean", "1", "2", "3", "$5", "€5", "2024", "2024-01-01"})
	seeded.Check(t, func(t *rapid.T) {
		var grid Grid
		cells, number := 0, 0
		for _, texts := range rapid.SliceOfN(rapid.SliceOfN(cell, 0, 7), 4, 20).Draw(t, "rows") {
			number++
			row := Row{Number: number}
			for _, text := range texts {
				row.Values = append(row.Values, TextValue(text))
			}
			grid.Rows, cells = append(grid.Rows, row), cells+row.filled()
		}
		for _, part := range Split(grid, nil) {
			for _, row := range part.Rows {
				cells -= row.filled()
			}
			if _, err := Read(part, Options{}); len(part.Rows) > 0 {
				require.NoError(t, err)
			}
		}
		require.Zero(t, cells)
	})
}

func TestTheLinesOfAQuotedValueDoNotChooseTheSeparator(t *testing.T) {
	got, err := read("Id,Code\n1,\"a = 1;\nb = 2;\nc = 3;\nd = 4;\nend\"\n2,x\n")
	require.NoError(t, err)
	assert.Equal(t, []Column{{Name: "Id", Type: Numbers}, {Name: "Code", Type: Texts}}, got.Columns)
	assert.Len(t, got.Rows, 2)
}

func TestWellFormedCSVKeepsItsFields(t *testing.T) {
	field := rapid.StringMatching(`a[b,;"\n中 ]{0,4}z`)
	seeded.Check(t, func(t *rapid.T) {
		records := append([][]string{{"one", "two", "three"}}, rapid.SliceOfN(rapid.SliceOfN(field, 3, 3), 1, 5).Draw(t, "records")...)
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		require.NoError(t, writer.WriteAll(records))
		grid, err := ParseCSV(text.String())
		require.NoError(t, err)
		require.Len(t, grid.Rows, len(records))
		for i, record := range records {
			require.Equal(t, []formula.Value{TextValue(record[0]), TextValue(record[1]), TextValue(record[2])}, grid.Rows[i].Values)
		}
	})
}
