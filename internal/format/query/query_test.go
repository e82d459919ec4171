package query

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/table"
)

const (
	sum   = "SELECT sum(Amount) FROM t"
	sales = "Name,Amount|a,100|b,250|c,50|"
)

// ask returns a statement's rows as JSON, or its refusal. The table t is CSV, with | between its lines.
func ask(t *testing.T, csv, sql string, options table.Options) string {
	name := filepath.Join(t.TempDir(), "t.csv")
	require.NoError(t, os.WriteFile(name, []byte(strings.ReplaceAll(csv, "|", "\n")), 0o600))
	file, err := os.Open(name)
	require.NoError(t, err)
	defer file.Close()
	result, err := answer(Request{Paths: []string{"t.csv"}, SQL: sql, Options: options, MaxBytes: 1 << 10}, child.Parent{Streams: child.Streams{Files: []*os.File{file}}})
	if err != nil {
		return err.Error()
	}
	rows, err := json.Marshal(result.Rows)
	require.NoError(t, err)
	return string(rows)
}

func TestASumCountsEachRowOnce(t *testing.T) {
	for csv, want := range map[string]string{
		sales + "Gesamt,400":                                                   "[[400]]",
		"Name,Amount|Total,400|a,100|b,250|c,50":                               "[[400]]",
		sales + "Carried forward,400|Name,Amount|Brought forward,400|d,7|e,20": "[[427]]",
		"Name,Amount|Brought forward,400|d,7|e,20":                             "[[427]]",
		sales + "Name,Amount|d,110|e,260|f,70":                                 "[[840]]",
		"Name,Amount|a,USD 7|b,USD 1200|c,USD 30":                              "[[1237]]",
	} {
		assert.Equal(t, want, ask(t, csv, sum, table.Options{}), csv)
	}
	assert.Equal(t, "[[800]]", ask(t, sales+"Total,400", sum, table.Options{KeepTotals: true}))
}

func TestARefusalIsSettledByTheArgumentThatItNames(t *testing.T) {
	for _, c := range []struct {
		csv, sql, argument string
		options            table.Options
		want               string
	}{
		{sales + "Kopā,400", sum, "doubtful_rows", table.Options{Doubtful: table.Drop}, "[[400]]"},
		{sales + "Kopā,400", sum, "doubtful_rows", table.Options{Doubtful: table.Keep}, "[[800]]"},
		{"Name,Amount|All regions,400|a,100|b,250|c,50", sum, "doubtful_rows", table.Options{Doubtful: table.Drop}, "[[400]]"},
		{"Name,Amount|East,350|a,100|b,250|West,650|c,50|d,600", sum, "doubtful_rows", table.Options{Doubtful: table.Drop}, "[[1000]]"},
		{"Name;Amount|a;1.200|b;2.500", sum, "decimal", table.Options{Decimal: table.Comma}, "[[3700]]"},
		{"Name,Day|a,01/02/2024|b,03/02/2024", "SELECT max(Day) FROM t", "date_order", table.Options{Dates: table.DayFirst}, `[["2024-02-03"]]`},
	} {
		assert.Contains(t, ask(t, c.csv, c.sql, table.Options{}), c.argument, c.csv)
		assert.Equal(t, c.want, ask(t, c.csv, c.sql, c.options), c.csv)
	}
}

func TestSeveralTablesInAFileAreNamedAndNeverAddedUp(t *testing.T) {
	for _, csv := range []string{
		"2023|" + sales + "|2024|Name,Amount|a,110|b,260|c,70",
		sales + "Name,Amount|a,110|b,260|c,70",
		sales + "|Name,Amount|d,110|e,260|f,70",
		"Name,Amount,,Name,Amount|a,100,,a,110|b,250,,b,260|c,50,,c,70",
		"Name,Amount,Name,Amount|a,100,d,110|b,250,e,260|c,50,f,70",
	} {
		assert.Contains(t, ask(t, csv, sum, table.Options{}), `"t_table2"`, csv)
		assert.Equal(t, "[[400],[440]]", ask(t, csv, sum+"_table1 UNION ALL "+sum+"_table2", table.Options{}), csv)
	}
}

func TestAStatementReadsAsPeopleMeanIt(t *testing.T) {
	const csv = "Region,Day,Amount|East,2024-01-01 09:00:00,7|EAST,2024-01-02 17:30:00,2|West,2024-01-03 08:00:00,40"
	for sql, want := range map[string]string{
		"SELECT Amount / 2, '7/2' /* a/b */ FROM t LIMIT 1;":     `[[3.5,"7/2"]]`,
		"SELECT Region, sum(Amount) FROM t GROUP BY 1":           `[["East",9],["West",40]]`,
		sum + " WHERE Day BETWEEN '2024-01-01' AND '2024-01-02'": "[[9]]",
		"SELECT sum(x) FROM (SELECT Region AS x FROM t)":         "does not hold numbers",
		"SELECT Price FROM t":                                    `"t" has the columns "Region", "Day", "Amount"`,
		"SELECT 1; DELETE FROM t":                                "read-only",
		"WITH x AS (SELECT 1) DELETE FROM t":                     "read",
	} {
		assert.Contains(t, ask(t, csv, sql, table.Options{}), want, sql)
	}
}

func TestAConditionThatCouldMatchNothingIsMetOrRefused(t *testing.T) {
	const (
		paid   = "Paid,Amount|TRUE,10|FALSE,25|TRUE,47"
		cities = "City,Amount|Москва,10|Ри\u200bга,25|Рига,47|张 三,1|张三,3"
		days   = "Date,Amount|20240101,10|20240215,25|20240301,47"
	)
	for _, c := range [][3]string{
		{paid, sum + " WHERE Paid", "neither true nor false"},
		{paid, sum + " WHERE Paid = 1", "neither true nor false"},
		{paid, sum + " WHERE Paid BETWEEN Paid AND Paid", "[[82]]"},
		{paid, sum + " WHERE Paid = 'true'", "[[57]]"},
		{cities, sum + " WHERE City LIKE 'мос_в%'", "[[10]]"},
		{cities, sum + " WHERE City NOT LIKE 'мос.%' AND Amount LIKE '1%'", "[[11]]"},
		{cities, "SELECT lower(City), upper(City), lower(NULL) FROM t LIMIT 1", `[["москва","МОСКВА",null]]`},
		{cities, "SELECT count(DISTINCT City) FROM t", "[[3]]"},
		{days, sum + " WHERE Date >= '2024-02-01'", "write 20240201"},
		{days, sum + " WHERE strftime('%m', Date) = '02'", "functions of dates cannot read"},
		{"Date,Amount|2024-01-02,10|2024-03-01,25", sum + " WHERE Date > '2024/2/1'", "YYYY-MM-DD"},
		{"At,Amount|1704067200,10|1707955200,25", sum + " WHERE At >= '2024-02-01'", "unixepoch()"},
		{"At,Amount|1704067200,10|1707955200,25", sum + " WHERE date(At, 'unixepoch') >= '2024-02-01'", "[[25]]"},
		{"Day,Days|2024-01-01,10|2024-02-01,25", "SELECT date(min(Day), '+' || max(Days) || ' days') FROM t", `[["2024-01-26"]]`},
		{"Month,Amount|Jan-24,10|Feb-24,25", "SELECT min(Month) FROM t", "letter by letter"},
		{"Month,Amount|2024.1,10|2024.2,25|2024.10,47", "SELECT count(DISTINCT Month) FROM t", "[[3]]"},
	} {
		assert.Contains(t, ask(t, c[0], c[1], table.Options{}), c[2], c[1])
	}
}

func TestTimesWithZonesCompareAsMoments(t *testing.T) {
	const zones = "At,Amount|2024-01-02T01:00:00+08:00,1|2024-01-01 20:00:00.5Z,20|2024-01-01 13:00:00-05,300|2024-01-01T18:00:00+0100,4000|NULL,7"
	const named = "At,Amount|2024-01-01 21:00 EST,1"
	for _, c := range [][3]string{
		{zones, "SELECT Amount FROM t WHERE At NOTNULL ORDER BY At, Amount", "[[1],[4000],[300],[20]]"},
		{zones, "SELECT max(At), count(DISTINCT At) FROM t", `[["2024-01-01 20:00:00.5Z",3]]`},
		{zones, sum + " WHERE At > '2024-01-01T17:30:00Z'", "[[320]]"},
		{zones, sum + " WHERE At >= '2024-01-02'", "[[1]]"},
		{zones, "SELECT count(julianday(At)) FROM t", "[[4]]"},
		{zones, sum + " WHERE date(At) = '2024-01-01'", "modifier 'utc'"},
		{zones, sum + " WHERE date(At, 'utc') = '2024-01-01'", "[[4321]]"},
		{zones, sum + " WHERE date(substr(At, 1, 19)) = '2024-01-01'", "[[4320]]"},
		{zones, "SELECT date(max(At)) FROM t", "modifier 'utc'"},
		{zones, "SELECT count(unixepoch(At)) FROM t", "[[4]]"},
		{zones, sum + " WHERE At = '2024/01/02'", "as 'YYYY-MM-DD'"},
		{"At,Amount|2024-01-01T01:00+08:00,1", "SELECT date(substr(At, 1, 19)) FROM t", `[["2024-01-01"]]`},
		{named, "SELECT date(substr(At, 1, 19)) FROM t", `[["2024-01-01"]]`},
		{named, "SELECT date(At, 'utc') FROM t", "whose zone functions of dates cannot read"},
		{named, sum + " WHERE At LIKE '%21:00 EST'", "its time and zone as in"},
		{named, sum + " WHERE At LIKE '%21:00:00 est'", "[[1]]"},
		{named, sum + " WHERE At LIKE '2023-%'", "[[null]]"},
		{zones, sum + " WHERE At LIKE '%+0100'", "its time and zone as in"},
		{zones, sum + " WHERE At LIKE '%-05'", "its time and zone as in"},
		{zones, sum + " WHERE At LIKE '% -05:00'", "its time and zone as in"},
		{zones, sum + " WHERE date(At, 'utc') LIKE '%-01'", "[[4321]]"},
		{zones, sum + " WHERE At LIKE '%-02%'", "[[1]]"},
		{zones, "SELECT date(min(At) OVER ()) FROM t", "modifier 'utc'"},
		{zones, "SELECT date(max(At) FILTER (WHERE Amount > 0)) FROM t", "modifier 'utc'"},
		{zones, sum + " WHERE At LIKE '%+01:00'", "[[4000]]"},
		{named, "SELECT unixepoch(At) FROM t", "whose zone functions of dates cannot read"},
		{named, "SELECT date(replace(At, 'EST', '-05:00')) FROM t", `[["2024-01-02"]]`},
		{"At,Amount|2024-01-01T09:00:00Z,1|2024-01-01T15:00:00Z,20", sum + " WHERE At > '2024-01-01 12:00'", "[[20]]"},
		{"At,Amount|2024-01-01 09:00 PST,1|2024-01-01 10:00 EST,20", "SELECT max(At) FROM t", "one known zone"},
		{"At,Amount|2024-01-01 09:00-08:00,1|2024-01-01 10:00,20", "SELECT max(At) FROM t", "one known zone"},
		{"At,Amount|01/15/2024 09:00 -0800,1|02/01/2023 10:00 +0100,20", "SELECT max(At) FROM t", "letter by letter"},
		{"At,Amount|2024/01/15 09:00 -0800,1|2024/01/15 10:00 +0100,20", "SELECT Amount FROM t ORDER BY At", "[[20],[1]]"},
	} {
		assert.Contains(t, ask(t, c[0], c[1], table.Options{}), c[2], c[1])
	}
}

func TestIdsThatLostTheirDigitsAreNotMatched(t *testing.T) {
	for _, csv := range []string{"Card,Amount|6.2E+18,1|6.2E+18,20", "Card;Amount|1,38001E+11;1|1,38001E+11;20", "Card,Amount|007,1|6.22848E+18,20"} {
		for _, sql := range []string{
			"SELECT count(DISTINCT Card) FROM t", "SELECT Card, sum(Amount) FROM t GROUP BY 1",
			"SELECT count(*) FROM t a JOIN t b USING (Card)", sum + " WHERE Card = '6200000000000000001'", "SELECT DISTINCT * FROM t",
			"SELECT DISTINCT Card FROM t", "SELECT count(*) FROM t GROUP BY Card", "SELECT Card AS c FROM t WHERE c = 1",
			"SELECT Amount FROM t WHERE Amount IN (SELECT Card FROM t)", "SELECT Amount FROM t WHERE substr(Card, -4) = '0001'",
		} {
			assert.Contains(t, ask(t, csv, sql, table.Options{}), "lost their last digits", sql)
		}
		assert.Equal(t, "[[21]]", ask(t, csv, sum, table.Options{}))
	}
	const amounts = "Land,Amount|a,1.5E+12|a,2E+12"
	assert.Equal(t, "[[3500000000000]]", ask(t, amounts, sum+" GROUP BY Land", table.Options{}))
	for _, sql := range []string{
		"SELECT Amount FROM t WHERE Land = 'a' ORDER BY Amount DESC LIMIT 1", "SELECT max(Amount) FROM t GROUP BY Land", "SELECT t.Amount FROM t WHERE Amount >= 2e12",
		"SELECT max(Amount) FROM t GROUP BY Land HAVING max(Amount) > 1", "SELECT max(Amount) AS top FROM t GROUP BY Land HAVING top > 1 ORDER BY top",
	} {
		assert.Equal(t, "[[2000000000000]]", ask(t, amounts, sql, table.Options{}), sql)
	}
	for _, condition := range []string{"min(Amount) <> max(Amount)", "min(t.Amount) < max(t.Amount)", "max(Amount) = 2e12"} {
		assert.Contains(t, ask(t, amounts, "SELECT Land FROM t GROUP BY Land HAVING "+condition, table.Options{}), "lost their last digits", condition)
	}
	assert.Contains(t, ask(t, amounts, "SELECT min(Amount) AS lo, max(Amount) AS hi FROM t GROUP BY Land HAVING lo <> hi", table.Options{}), "lost their last digits")
	assert.Contains(t, ask(t, amounts, "SELECT min(Amount) lo, max(Amount) hi FROM t GROUP BY Land HAVING lo <> hi", table.Options{}), "lost their last digits")
	assert.Equal(t, "[[2]]", ask(t, amounts, "SELECT count(DISTINCT Amount) FROM t", table.Options{Accepted: []string{"Amount"}}))
}
