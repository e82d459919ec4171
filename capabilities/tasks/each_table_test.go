package tasks

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestAnAnswerBecomesARowOrSaysWhyNot(t *testing.T) {
	invoices := table{Columns: []string{"No", "Total"}}
	for answer, want := range map[string]reading{
		"Here:\n```json\n{\"no \":\"007\",\"TOTAL\":12345678901234567.10}\n```": {Cells: []string{"007", "12345678901234567.10"}},
		`{"No":null,"Total":[1,2]}`:                   {Cells: []string{"", "[1,2]"}},
		`{"No":"1"}`:                                  {Cells: []string{"1", ""}, Problem: "The model left out: Total."},
		`{"_problem":"a menu"}`:                       {Problem: "a menu"},
		`[{"No":"1","Total":1},{"No":"2","Total":2}]`: {Problem: noRowInAnswer.En},
		`{"No":"1","Total":`:                          {Problem: noRowInAnswer.En},
	} {
		assert.Equal(t, want, invoices.parse(answer, "en"), answer)
	}
}

func TestColumnsAndTheEndingAreChecked(t *testing.T) {
	made, err := newTable([]string{"File", " total "}, "a.XLSX")
	require.NoError(t, err)
	assert.Equal(t, []string{"total"}, made.Columns)
	_, err = newTable([]string{"a", "A"}, "a.csv")
	assert.ErrorContains(t, err, "a name of its own")
	_, err = newTable([]string{"a"}, "a.pdf")
	assert.ErrorContains(t, err, "must end in")
}

func TestEveryFileHasOneRowAndNoTextBecomesAFormula(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		one, text := table{Columns: []string{"a"}}, rapid.StringMatching(`[=+@\-"',{}\n a1茶]{0,8}`).Draw(t, "text")
		answer, _ := json.Marshal(map[string]string{"a": text})
		files := []file{{Path: "=read", Reading: new(one.parse(string(answer), "en"))}, {Path: "unread"}}
		rows, err := csv.NewReader(bytes.NewReader(one.csv(files, "en", inert))).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 3)
		assert.Contains(t, []string{text, "'" + text}, rows[1][1])
		assert.NotRegexp(t, `^[=@]|^[+-].*[^1]`, rows[1][1])
		assert.Equal(t, "'=read", rows[1][0])
		assert.Equal(t, []string{"unread", "", notRead.En}, rows[2])
	})
}

// This test's process serves no child job, so no workbook can be made.
func TestRowsThatCannotBecomeAWorkbookBecomeCSV(t *testing.T) {
	r := run{table: &table{Columns: []string{"a"}, SaveAs: "a.xlsx"}}
	name, content, err := r.render(t.Context(), []file{{Path: "one", Reading: &reading{Cells: []string{"=1"}}}})
	require.NoError(t, err)
	assert.Equal(t, "a.xlsx.csv", name)
	assert.Equal(t, "\uFEFFfile,a,problem\none,'=1,\n", string(content))
}
