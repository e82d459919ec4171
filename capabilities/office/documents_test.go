package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/revise"
	"skillgate/internal/format/sheet"
	"skillgate/internal/testkit/jailtest"
	"skillgate/internal/testkit/samples"
)

// parts returns the content of an Office file's parts, by their names.
func (d *desk) parts(name string) map[string]string {
	archive, err := zip.NewReader(bytes.NewReader(d.content(name)), int64(len(d.content(name))))
	require.NoError(d, err)
	parts := map[string]string{}
	for _, part := range archive.File {
		reader, err := part.Open()
		require.NoError(d, err)
		content, err := io.ReadAll(reader)
		require.NoError(d, err)
		parts[part.Name] = string(content)
	}
	return parts
}

const (
	letter = "Dear {{Name}},\n\nYou owe **{{ amount }}** by {{due}}."
	talk   = "# Review\nOctober\n\n## Sales\n- Up **5%**\n    - North\n\nNotes: Smile.\n\n## 地区\n| Region | Boxes |\n|---|--:|\n| North | 120 |\n\n![Boxes](chart.png)\n"
)

func TestAnEditChangesOnePartOfTheFile(t *testing.T) {
	d := newDesk(t)
	d.must("office_chart", chartArgs{Path: "chart.png", Kind: "bar", CSV: "Region,Boxes\nNorth,120"})
	for name, part := range map[string]string{"a.docx": "word/document.xml", "a.pptx": "ppt/slides/slide2.xml"} {
		d.must("office_write_doc", docArgs{Path: name, Markdown: talk})
		before := d.parts(name)
		assert.Contains(t, d.call("office_edit_doc", editArgs{Path: name, Edits: []revise.Edit{{Old: "Up", New: "Down"}, {Old: "North"}}}), "edit 2: old text is not unique (2 matches)")
		assert.Equal(t, before, d.parts(name))
		d.must("office_edit_doc", editArgs{Path: name, TrackChanges: name == "a.docx", Edits: []revise.Edit{{Old: "Up 5%", New: "Flat\nUp 6%"}}})
		assert.Contains(t, d.markdown(name), "- Flat\n- Up 6%\n")
		after := d.parts(name)
		before[part] = after[part]
		assert.Equal(t, before, after)
	}
	assert.Contains(t, d.call("office_edit_doc", editArgs{Path: "a.pptx", TrackChanges: true, Edits: []revise.Edit{{Old: "Flat"}}}), "only a Word file")
	assert.Contains(t, d.call("office_edit_doc", editArgs{Path: "a.pptx", SaveAs: "b.docx", Edits: []revise.Edit{{Old: "Flat"}}}), "is a .pptx file")
}

func TestAClauseThatARedlineDeletesTakesNoNumber(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_doc", docArgs{Path: "a.docx", Markdown: "1. One\n2. Two\n3. Three"})
	d.must("office_edit_doc", editArgs{Path: "a.docx", TrackChanges: true, Edits: []revise.Edit{{Old: "Two"}}})
	assert.Equal(t, "1. One\n2. Three\n", d.markdown("a.docx"))
}

func TestADeckReadsBackAndALongListGoesOn(t *testing.T) {
	d := newDesk(t)
	d.must("office_chart", chartArgs{Path: "chart.png", Kind: "bar", CSV: "Region,Boxes\nNorth,120"})
	assert.Contains(t, d.must("office_write_doc", docArgs{Path: "a.pptx", Markdown: talk + "\n## Steps\n" + strings.Repeat("1. Step\n", 16)}), `"slides":5`)
	text := d.markdown("a.pptx")
	for _, want := range []string{"[Slide 1]\n\n# Review\n\nOctober\n", "- Up 5%\n    - North\n\nNotes: Smile.", "| North | 120 |\n\n[Picture: Boxes]", "[Slide 5]\n\n# Steps", "16. Step"} {
		assert.Contains(t, text, want)
	}
}

func TestATemplateGivesItsLookAndNoneOfItsContent(t *testing.T) {
	d := newDesk(t)
	for _, name := range []string{"report.docx", "talk.pptx"} {
		d.plant(name, string(samples.Read(t, name)))
		made := "new" + filepath.Ext(name)
		d.must("office_write_doc", docArgs{Path: made, Template: name, Markdown: "## Fresh\n\n1. Item"})
		assert.Contains(t, d.markdown(made), "# Fresh\n\n1. Item")
		theirs, ours := d.parts(name), d.parts(made)
		for part, content := range theirs {
			switch {
			case strings.Contains(part, "header") || strings.Contains(part, "footer") || strings.Contains(part, "slideMaster"):
				assert.Equal(t, content, ours[part])
			case strings.Contains(part, "comments") || strings.Contains(part, "slides/") || strings.Contains(part, "notesSlides/") || strings.Contains(part, "core.xml"):
				assert.NotContains(t, ours, part)
			}
		}
	}
	assert.Contains(t, d.call("office_write_doc", docArgs{Path: "b.docx", Template: "talk.pptx", Markdown: "a"}), "must be a Word file")
	assert.Contains(t, d.call("office_write_doc", docArgs{Path: "b.pptx", Template: "sales.xlsx", Markdown: "a"}), "must be a PowerPoint file")
}

func TestFillingWritesAFileForEachRowOrNone(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_doc", docArgs{Path: "letter.docx", Markdown: letter})
	d.must("office_write_sheet", sheetArgs{Path: "people.xlsx", CSV: "Debtors\n\nNAME,Amount,Due\n../Ann & Co,\"$1,200.50\",2026-01-31\n\n王芳,007,"})
	args := fillArgs{Template: "letter.docx", Table: "people.xlsx", SaveAs: "out/{{name}}.docx"}
	assert.Contains(t, d.call("office_fill", args), "row 6 of the table has nothing for {{due}}")
	assert.Contains(t, d.call("office_fill", fillArgs{Template: "letter.docx", SaveAs: "out/a.docx"}), "no value for {{Name}}, {{amount}}, {{due}}")
	d.plant("twins.csv", "\ufeffname;amount;due\r\nAl;1;x\r\nal;2;y\r\n")
	assert.Contains(t, d.call("office_fill", fillArgs{Template: "letter.docx", Table: "twins.csv", SaveAs: args.SaveAs}), "rows 2 and 3 would both be saved")
	assert.NoDirExists(t, filepath.Join(d.dir, "out"))

	args.Values = map[string]scalar{"due": "{{name}}\nMay"}
	assert.Contains(t, d.must("office_fill", args), `"files":2`)
	assert.Equal(t, "Dear ../Ann & Co,\n\nYou owe $1,200.50 by 2026-01-31.\n", d.markdown("out/__Ann & Co.docx"))
	assert.Equal(t, "Dear 王芳,\n\nYou owe 007 by {{name}}\nMay.\n", d.markdown("out/王芳.docx"))
	assert.Contains(t, d.must("office_fill", fillArgs{Template: "letter.docx", Table: "twins.csv", SaveAs: "n.docx"}), `["n-1.docx","n-2.docx"]`)
	d.plant("self.csv", "name,amount,due\nletter,1,2\n")
	assert.Contains(t, d.call("office_fill", fillArgs{Template: "letter.docx", Table: "self.csv", SaveAs: "{{name}}.docx"}), "would replace letter.docx")
}

func TestATotalGetsNoLetter(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_doc", docArgs{Path: "letter.docx", Markdown: letter})
	d.plant("people.csv", "name,amount\nAl,120\nBo,35\nTotal,155\n")
	result := d.must("office_fill", fillArgs{Template: "letter.docx", Table: "people.csv", SaveAs: "{{name}}.docx", Values: map[string]scalar{"due": "May"}})
	assert.Contains(t, result, `["Al.docx","Bo.docx"]`)
	assert.Contains(t, result, "the rows [4] got no file")
}

func TestACellPastATablesLastColumnIsKept(t *testing.T) {
	d := newDesk(t)
	for _, name := range []string{"a.docx", "a.pptx"} {
		d.must("office_write_doc", docArgs{Path: name, Markdown: "## Rates\n\n| A | B |\n|---|---|\n| 1 | x | extra |"})
		assert.Contains(t, d.markdown(name), "extra", name)
	}
}

func TestAFilledWorkbookHasNumbersAndTheirTotals(t *testing.T) {
	d := newDesk(t)
	d.must("office_write_sheet", sheetArgs{Path: "invoice.xlsx", CSV: "For {{who}},{{price}},｛｛who｝｝", Formulas: []sheet.Formula{{Cell: "D1", Formula: "=B1*2"}}})
	d.must("office_fill", map[string]any{"template": "invoice.xlsx", "save_as": "a.xlsx", "values": map[string]any{"who": "=1+1", "price": 12.5}})
	assert.Regexp(t, `For =1\+1 \| 12.5 \| =1\+1 \| 25 `, d.markdown("a.xlsx"))
}

func TestWithoutLibreOfficeTheToolsSayWhatIsMissing(t *testing.T) {
	d := newDesk(t)
	assert.Contains(t, d.call("office_convert", convertArgs{Path: "sales.xlsx", SaveAs: "a.pdf"}), "needs LibreOffice, which the operator has not installed")
	assert.Contains(t, d.call("office_write_doc", docArgs{Path: "a.pdf", Markdown: "a"}), "a .docx or .pptx can be written without it")
	assert.Contains(t, d.call("files_read", map[string]any{"path": "sales.xlsx", "page": 1}), "needs LibreOffice")
}

// newJailedDesk has LibreOffice.
func newJailedDesk(t *testing.T) *desk {
	jailtest.Require(t)
	samples.Program(t, "soffice")
	if testing.Short() {
		t.Skip("LibreOffice is slow to start")
	}
	return newDeskWith(t, libreoffice.New(nil))
}

func (d *desk) pdfText(name string) string {
	text, err := exec.CommandContext(d.Context(), samples.Program(d, "pdftotext"), filepath.Join(d.dir, name), "-").Output()
	require.NoError(d, err)
	return string(text)
}

func TestLibreOfficeMakesPDFsOfWhatWasWritten(t *testing.T) {
	d := newJailedDesk(t)
	d.must("office_chart", chartArgs{Path: "chart.png", Kind: "bar", CSV: "Region,Boxes\nNorth,120"})
	d.must("office_write_doc", docArgs{Path: "a.pdf", Markdown: report})
	assert.Contains(t, d.pdfText("a.pdf"), "季度报告")

	d.plant("report.docx", string(samples.Read(t, "report.docx")))
	d.must("office_write_doc", docArgs{Path: "a.docx", Template: "report.docx", Markdown: "Pay in thirty days."})
	d.must("office_edit_doc", editArgs{Path: "a.docx", TrackChanges: true, Edits: []revise.Edit{{Old: "thirty", New: "sixty"}}})
	d.must("office_convert", convertArgs{Path: "a.docx", SaveAs: "b.pdf"})
	assert.Contains(t, d.pdfText("b.pdf"), "Pay in thirtysixty days.")

	d.must("office_write_doc", docArgs{Path: "a.pptx", Markdown: talk})
	shown := d.admit("files_read", map[string]any{"path": "a.pptx", "page": 3}).Run(t.Context())
	assert.Contains(t, string(shown.JSON), `"pages":3`)
	assert.Len(t, shown.Images, 1)

	d.plant("text.docx", "not a document")
	assert.Contains(t, d.call("office_convert", convertArgs{Path: "text.docx", SaveAs: "c.pdf"}), "could not open the file")
	assert.Contains(t, d.call("office_convert", convertArgs{Path: "a.docx", SaveAs: "c.xlsx"}), "as .pdf or .docx")
}

func TestEachNumberedListOfASlideHasItsOwnNumbers(t *testing.T) {
	const lists = "# [Site](https://example.org)\n## Lists\n1. a\n2. b\n\n1) c\n\nThen\n\n1. d\n\n   more\n2. e\n"
	d := newDesk(t)
	d.must("office_write_doc", docArgs{Path: "a.pptx", Markdown: lists})
	assert.Regexp(t, `1\. a\s+2\. b\s+1\. c\s+Then\s+1\. d\s+more\s+2\. e`, d.markdown("a.pptx"))
	assert.Regexp(t, `<a:hlinkClick .*hlinkClr .*val="tx"`, d.parts("a.pptx")["ppt/slides/slide1.xml"], "the cover is as blue as a link")
	t.Run("in LibreOffice", func(t *testing.T) {
		d := newJailedDesk(t)
		d.must("office_write_doc", docArgs{Path: "a.pptx", Markdown: lists})
		d.must("office_convert", convertArgs{Path: "a.pptx", SaveAs: "a.pdf"})
		assert.Regexp(t, `1\. a\s+2\. b\s+1\. c\s+Then\s+1\. d\s+more\s+2\. e`, d.pdfText("a.pdf"))
	})
}

func TestASlideKeepsTheNumbersOfNestedListsAndOfThoseThatStartLater(t *testing.T) {
	d := newDesk(t)
	for _, lists := range []string{"1. a\n   1. b\n   2. c\n2. d\n   1. e\n3. f", "5. a\n6. b\n\nThen\n\n3. c\n4. d", "1. a\n2. b\n\n- c\n\n1. d"} {
		d.must("office_write_doc", docArgs{Path: "a.pptx", Markdown: "## Lists\n" + lists})
		_, read, _ := strings.Cut(d.markdown("a.pptx"), "Lists")
		assert.Equal(t, strings.Fields(lists), strings.Fields(read))
	}
}

func TestAPageOfAWorkbookShowsNoZerosThatALibraryStored(t *testing.T) {
	d := newJailedDesk(t)
	page := func(name, stored string) []byte {
		d.must("office_write_sheet", sheetArgs{Path: name, CSV: "6", Formulas: []sheet.Formula{{Cell: "B1", Formula: "=A1*7"}}})
		d.edit(name, firstSheet, "<v>42</v>", "<v>"+stored+"</v>")
		shown := d.admit("files_read", map[string]any{"path": name, "page": 1}).Run(t.Context())
		require.Len(t, shown.Images, 1)
		return d.content(shown.Images[0].Path)
	}
	assert.True(t, bytes.Equal(page("a.xlsx", "42"), page("b.xlsx", "0")))
}

func TestLibreOfficeReadsAnOldDeck(t *testing.T) {
	d := newJailedDesk(t)
	d.must("office_write_doc", docArgs{Path: "a.pptx", Markdown: "## Old talk\n- A point"})
	command := exec.CommandContext(t.Context(), samples.Program(t, "soffice"), "-env:UserInstallation=file://"+t.TempDir(), "--headless", "--convert-to", "ppt", "a.pptx")
	command.Dir = d.dir
	require.NoError(t, command.Run())
	assert.Contains(t, d.must("files_read", map[string]any{"path": "a.ppt"}), "A point")
	assert.Contains(t, d.must("files_search", map[string]any{"query": "a point", "glob": "*.ppt"}), `"path":"a.ppt"`)

	// A download has no name that tells its format.
	var text strings.Builder
	converter := document.Converter{Root: d.root}
	_, err := converter.Convert(t.Context(), "download", bytes.NewReader(d.content("a.ppt")), &text)
	assert.ErrorContains(t, err, "a .ppt file: this needs LibreOffice")
	converter.LibreOffice = libreoffice.New(nil)
	_, err = converter.Convert(t.Context(), "download", bytes.NewReader(d.content("a.ppt")), &text)
	require.NoError(t, err)
	assert.Contains(t, text.String(), "A point")
}

func TestLibreOfficeComputesOnlyWhatItCanBeTrustedWith(t *testing.T) {
	d := newJailedDesk(t)
	result := d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", CSV: "4", Formulas: []sheet.Formula{{Cell: "B1", Formula: "=ROMAN(A1)"}}})
	assert.Contains(t, result, `"value":"IV"`)
	assert.NotContains(t, result, "without_value")
	assert.Contains(t, d.markdown("a.xlsx"), "IV")
	result = d.must("office_write_sheet", sheetArgs{Path: "a.xlsx", Formulas: []sheet.Formula{{Cell: "C1", Formula: "=IFERROR(NOSUCH(A1),0)"}}})
	assert.Contains(t, result, `"without_value":["Sheet1!C1"]`)
}

func BenchmarkFill200Letters(b *testing.B) {
	dir := b.TempDir()
	box, err := sandbox.New(sandbox.Options{Dir: filepath.Join(dir, "{session}"), StateDir: b.TempDir(), MaxFileBytes: 1 << 20})
	require.NoError(b, err)
	t, caller := tools{groupOptions{Sandbox: box}}, agent.Caller{Session: "tg::1", Turn: 1}
	people := "name,amount,due\n"
	for i := range 200 {
		people += fmt.Sprintf("Person %d,$%[1]d.50,2026-01-31\n", i)
	}
	for name, content := range map[string][]byte{"people.csv": []byte(people), "head.docx": samples.Read(b, "report.docx")} {
		_, err = saveBytes(box.ForCaller(caller), name, content)
		require.NoError(b, err)
	}
	_, err = t.writeDoc(b.Context(), caller, docArgs{Path: "letter.docx", Template: "head.docx", Markdown: letter + strings.Repeat("\n\nA paragraph of the usual terms, which every letter repeats.", 30)})
	require.NoError(b, err)
	for run := 0; b.Loop(); run++ {
		result, err := t.fill(b.Context(), caller, fillArgs{Template: "letter.docx", Table: "people.csv", SaveAs: fmt.Sprint(run, "/{{name}}.docx")})
		require.NoError(b, err)
		require.Equal(b, 200, result.Files)
	}
}
