package office

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/files"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/revise"
	"skillgate/internal/format/sheet"
	"skillgate/internal/testkit/samples"
	"skillgate/internal/testkit/storetest"
)

func TestMain(m *testing.M) {
	jail.Main()
	child.Main(append(Feature().Jobs, files.Feature().Jobs...)...)
	os.Exit(m.Run())
}

// desk is the group behind the real gate, with its skill active and the sample workbook at hand.
type desk struct {
	*testing.T
	gate   *capabilities.Gate
	root   *sandbox.Root
	dir    string
	caller agent.Caller
}

func newDesk(t *testing.T, approve ...string) *desk { return newDeskWith(t, nil, approve...) }

func newDeskWith(t *testing.T, program *libreoffice.Program, approve ...string) *desk {
	t.Parallel()
	// A person of its own keeps each test from waiting for the others' processes.
	d := &desk{T: t, dir: t.TempDir(), caller: agent.Caller{Session: "tg::1", Speaker: agent.Speaker{ID: t.Name()}}}
	box, err := sandbox.New(sandbox.Options{Dir: d.dir, StateDir: t.TempDir(), MaxFileBytes: 200_000})
	require.NoError(t, err)
	d.root, d.gate = box.For(d.caller.Session), capabilities.NewGate(t.TempDir(), storetest.Open(t))
	_, err = d.gate.Configure(capabilities.Options{
		Groups: []capabilities.Group{newGroup(groupOptions{Sandbox: box, LibreOffice: program}), files.Group(files.Options{Sandbox: box, MaxReadBytes: 32 << 10, LibreOffice: program})},
		Access: map[string]capabilities.Access{"cap_files": {Approve: approve}},
	})
	require.NoError(t, err)
	require.NoError(t, d.gate.Activate(t.Context(), d.caller, "cap_office"))
	d.plant("sales.xlsx", string(samples.Read(t, "sales.xlsx")))
	return d
}

func (d *desk) plant(name, content string) {
	require.NoError(d, os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o600))
}

func (d *desk) content(name string) []byte {
	content, err := os.ReadFile(filepath.Join(d.dir, name))
	require.NoError(d, err)
	return content
}

func (d *desk) admit(tool string, args any) agent.Admission {
	arguments, err := json.Marshal(args)
	require.NoError(d, err)
	admission, err := d.gate.Admit(d.Context(), d.caller, agent.ToolCall{Name: tool, Arguments: string(arguments)})
	require.NoError(d, err)
	require.Empty(d, string(admission.Refusal))
	return admission
}

func (d *desk) call(tool string, args any) string {
	result := string(d.admit(tool, args).Run(d.Context()).JSON)
	assert.NotContains(d, result, d.dir, "a path of the host")
	return result
}

func (d *desk) must(tool string, args any) string {
	d.Helper()
	result := d.call(tool, args)
	require.Contains(d, result, `"ok":true`)
	return result
}

func (d *desk) markdown(name string) string {
	var text strings.Builder
	_, err := document.Converter{Root: d.root}.Convert(d.Context(), name, bytes.NewReader(d.content(name)), &text)
	require.NoError(d, err)
	return text.String()
}

func TestTheSkillOpensTheFileToolsAndKeepsTheirApprovals(t *testing.T) {
	d := newDesk(t, "files_edit")
	assert.Contains(t, d.call("files_ls", struct{}{}), "sales.xlsx")
	query := queryArgs{Paths: []string{"sales.xlsx"}, SQL: "SELECT 1"}
	assert.False(t, d.admit("office_query", query).NeedsApproval)
	query.SaveAs = "a.xlsx"
	assert.True(t, d.admit("office_query", query).NeedsApproval)
	assert.True(t, d.admit("office_write_sheet", sheetArgs{Path: "a.xlsx"}).NeedsApproval)
	assert.True(t, d.admit("office_write_doc", docArgs{Path: "a.docx"}).NeedsApproval)
	assert.True(t, d.admit("office_fill", fillArgs{}).NeedsApproval)
	assert.True(t, d.admit("office_convert", convertArgs{}).NeedsApproval)
	assert.True(t, d.admit("office_edit_doc", editArgs{Edits: []revise.Edit{}}).NeedsApproval)
	assert.True(t, d.admit("office_chart", chartArgs{Path: "a.png", Kind: "bar"}).NeedsApproval)
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	d := newDesk(t)
	d.plant("old.xls", "a,b")
	d.plant("text.xlsx", "not a workbook")
	before := d.content("sales.xlsx")
	for _, c := range []struct {
		tool string
		args any
		want string
	}{
		{"office_write_sheet", sheetArgs{Path: "../a.xlsx", CSV: "a"}, "path outside sandbox"},
		{"office_write_sheet", sheetArgs{Path: "a.csv", CSV: "a"}, "must end in .xlsx"},
		{"office_write_sheet", sheetArgs{Path: "text.xlsx", CSV: "a"}, "damaged"},
		{"office_write_sheet", sheetArgs{Path: "old.xls", CSV: "a"}, "make one with office_convert"},
		{"office_write_sheet", sheetArgs{Path: "new/a.xlsx"}, "nothing to write"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", CSV: "a", At: "2B"}, "one cell such as B2"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", CSV: "a", At: "B1"}, "merged cells A1:B1"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", CSV: "a,b", At: "XFD1"}, "a sheet ends at"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", CSV: "a", Sheet: "a/b"}, "a sheet's name"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", Formulas: []sheet.Formula{{Cell: "F4", Formula: "=SUM(D4"}}}, "F4 is not valid"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", Formulas: []sheet.Formula{{Cell: "F4", Formula: "=UNIQUE(B4:B6)"}}}, "several values"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", DeleteRows: "7:5"}, "delete_rows takes row numbers"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", DeleteRows: "5", Sheet: "Slaes"}, "no sheet"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", InsertRows: "5", CSV: "a"}, "csv needs at"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", InsertRows: "5:60000"}, "at most 50000 rows"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", Format: []sheet.Format{{Range: "A1", Fill: "pale"}}}, "needs a colour"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", Format: []sheet.Format{{Range: "A1", NumberFormat: "0 kg"}}}, "quotation marks"},
		{"office_write_sheet", sheetArgs{Path: "sales.xlsx", Format: []sheet.Format{{Range: "A0", Width: 9}}}, "needs a range"},
		{"office_write_doc", docArgs{Path: "a.docx", Markdown: "![](missing.png)"}, "not found (the picture missing.png)"},
		{"office_write_doc", docArgs{Path: "a.docx", Markdown: "![](../secret.png)"}, "path outside sandbox"},
		{"office_write_doc", docArgs{Path: "a.docx", Markdown: "![](https://example.org/a.png)"}, "web_fetch saves one"},
		{"office_chart", chartArgs{Path: "a.png", Kind: "bar", CSV: "a,b\nx,1\ny,many"}, `\"many\" in row 3`},
		{"office_query", queryArgs{Paths: []string{"sales.xlsx"}, SQL: "SELECT 1", SaveAs: "./sales.xlsx"}, "choose a new name"},
		{"office_query", queryArgs{Paths: []string{"sales.xlsx"}, SaveAs: "a.xlsx", SQL: "SELECT randomblob(9000) FROM Sales a, Sales b, Sales c"}, "too large"},
	} {
		assert.Contains(t, d.call(c.tool, c.args), c.want)
	}
	names, err := d.root.List(".")
	require.NoError(t, err)
	assert.Equal(t, []string{"old.xls", "sales.xlsx", "text.xlsx"}, names)
	assert.Equal(t, before, d.content("sales.xlsx"))
}

const report = "# 季度报告\n\nSales **rose** by *5%* & `a<b`, see [the ledger](https://example.org/a?b=1&c=2) and [this](file:///etc/passwd).\n\n" +
	"3. Third\n    - Inner\n4. Fourth\n\n**注意：**3~5天，10~20人\n\n1. First\n\n| Region | Boxes |\n|---|--:|\n| North<br>East | 120 |\n| 华南 |\n\n![Sales by region](chart.png)\n"

func TestADocumentReadsBackAsItWasWritten(t *testing.T) {
	d := newDesk(t)
	chart := d.admit("office_chart", chartArgs{Path: "out/chart.png", Kind: "bar", CSV: "Region,Boxes\nNorth,120\nSouth,80\nTotal,200"})
	drawn := chart.Run(t.Context())
	assert.Contains(t, string(drawn.JSON), "left out as totals of other rows")
	assert.Equal(t, []agent.Image{{Path: "out/chart.png", MediaType: "image/png"}}, drawn.Images)

	d.must("office_write_doc", docArgs{Path: "out/report.docx", Markdown: report})
	assert.Equal(t, "# 季度报告\n\nSales rose by 5% & a<b, see [the ledger](https://example.org/a?b=1&c=2) and this.\n\n"+
		"3. Third\n    - Inner\n4. Fourth\n\n注意：3~5天，10~20人\n\n1. First\n\n| Region | Boxes |\n| --- | --- |\n| North<br>East | 120 |\n| 华南 |  |\n\n[Picture: Sales by region]\n",
		d.markdown("out/report.docx"))
}

func TestLibreOfficeShowsWhatWasWritten(t *testing.T) {
	soffice := samples.Program(t, "soffice")
	if testing.Short() {
		t.Skip("LibreOffice is slow to start")
	}
	d := newDesk(t)
	d.must("office_chart", chartArgs{Path: "chart.png", Kind: "pie", CSV: "Region,Boxes\nNorth,120\nSouth,80"})
	d.must("office_write_doc", docArgs{Path: "report.docx", Markdown: report})
	d.must("office_write_sheet", sheetArgs{Path: "sales.xlsx", At: "D5", CSV: "2000"})
	d.must("office_write_sheet", sheetArgs{Path: "sales.xlsx", InsertRows: "7", At: "A7", CSV: "010,West", Format: []sheet.Format{{Range: "7", Fill: "#DDEBF7", Bold: new(true)}}})
	d.must("office_write_sheet", sheetArgs{Path: "new.xlsx", CSV: "a,b\n007,=1+1\n\"$1,200.50\",2026-01-31\n123456789012,12.5%",
		Formulas: []sheet.Formula{{Cell: "C2", Formula: `=upper(textjoin("-",TRUE,A1:B1))`}}})
	command := exec.CommandContext(t.Context(), soffice, "-env:UserInstallation=file://"+t.TempDir(), "--headless", "--convert-to", "html", "report.docx", "sales.xlsx", "new.xlsx")
	command.Dir, command.Stdout = d.dir, io.Discard
	require.NoError(t, command.Run())
	for name, passages := range map[string][]string{
		"report.html": {"<h1", "季度报告", "<b>rose</b>", `<ol start="3">`, "<table", "<img", `href="https://example.org/a?b=1&amp;c=2"`},
		"sales.html":  {">2,000.00<", ">3,300.00<", ">04/03/26<", `bgcolor="#FFF2CC"`, `bgcolor="#DDEBF7"`, ">1,234.50<", "A new office"},
		"new.html":    {">007<", ">=1+1<", ">$1,200.50<", ">2026-01-31<", ">123456789012<", ">12.50%<", ">A-B<"},
	} {
		for _, passage := range passages {
			assert.Contains(t, string(d.content(name)), passage, name)
		}
	}
}
