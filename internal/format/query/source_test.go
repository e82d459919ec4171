package query

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/child"
	"skillgate/internal/testkit/samples"
)

func TestATableGivesTheSameSumInEveryFormat(t *testing.T) {
	sumOf := func(name, content, table, encoding string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		request := Request{Paths: []string{name}, SQL: "SELECT sum(Amount) FROM " + table, Encoding: encoding, MaxBytes: 1 << 10}
		result, err := answer(request, child.Parent{Streams: child.Streams{Files: []*os.File{file}}})
		if err != nil {
			return err.Error()
		}
		rows, err := json.Marshal(result.Rows)
		require.NoError(t, err)
		return string(rows)
	}
	want := sumOf("sales.xlsx", string(samples.Read(t, "sales.xlsx")), "Sales", "")
	require.Regexp(t, `^\[\[[\d.]+]]$`, want)
	for _, name := range []string{"sales.xls", "sales.ods"} {
		assert.Equal(t, want, sumOf(name, string(samples.Read(t, name)), "Sales", ""))
	}
	page := "<h1>Export</h1><table><tr><th>Name<th>Amount<tr><td>\xd6\xd0<td>1,200.50<tr><td>b<td>&nbsp;7<tr><td>Total<td>1,207.50</table>"
	assert.Contains(t, sumOf("t.xls", page, "Sheet1", ""), "pass the encoding")
	assert.Equal(t, "[[1207.5]]", sumOf("t.xls", page, "Sheet1", "gbk"))
	assert.Equal(t, "[[3]]", sumOf("t.xls", "Name\tAmount\na\t1\nb\t2", "t", ""))
	assert.Contains(t, sumOf("t.odt", string(samples.Read(t, "report.odt")), "t", ""), "not a workbook")
}
