package document

import (
	"bytes"
	"image/jpeg"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/samples"
)

// box serves all tests, so that the PDF engine is compiled once.
var box *sandbox.Sandbox

func TestMain(m *testing.M) {
	child.Main(Job)
	dir, err := os.MkdirTemp("", "documents")
	if err == nil {
		box, err = sandbox.New(sandbox.Options{Dir: dir + "/{session}", StateDir: dir + "/state"})
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func converter() Converter { return Converter{Root: box.For("cli::test")} }

func markdownOf(t *testing.T, content []byte) (string, Info, error) {
	var markdown strings.Builder
	info, err := converter().Convert(t.Context(), "", bytes.NewReader(content), &markdown)
	return markdown.String(), info, err
}

func needsEngine(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling the PDF engine takes minutes under the race detector")
	}
	t.Parallel()
}

func outsideFile(t *testing.T, name string) (path string, content []byte) {
	path, found := fake.SharedData("documents/" + name)
	if !found {
		t.Skip("the outside test files are not here")
	}
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return path, content
}

func assertReads(t *testing.T, content []byte, passages ...string) Info {
	t.Helper()
	markdown, info, err := markdownOf(t, content)
	require.NoError(t, err)
	for _, passage := range passages {
		assert.Contains(t, markdown, passage)
	}
	return info
}

func TestOfficeFilesKeepTheirStructure(t *testing.T) {
	t.Parallel()
	assertReads(t, samples.Read(t, "report.docx"), "# Tea report\n", "[the ledger](https://example.org/tea)", "[Comment by Reviewer: Check the south]",
		"1. Pick the leaves\n    - Before noon\n2. Dry them\n", "| Region | Boxes |\n| --- | --- |\n| North | 120 |\n| 华南 | 80 |\n")
	assertReads(t, samples.Read(t, "sales.xlsx"), "[Sheet: Sales]\n\n|  | A | B | C | D | E |\n", "[Sheet: 汇总]", "A new office]",
		"| 4 | 007 | North | 2026-03-04 | 1234.5 | 123.45 (=D4*0.1) |\n")
	info := assertReads(t, samples.Read(t, "talk.pptx"), "[Slide 1]\n\n# Plan for spring\n\nOpen two shops\n\nNotes: Mention the rent\n\n[Slide 2]\n\n# 下一步\n")
	assert.Equal(t, 2, info.Pages)
}

func TestTrackedChangesReadAsAccepted(t *testing.T) {
	t.Parallel()
	assertReads(t, samples.Zip(t, "word/document.xml", `<w:document xmlns:w="w"><w:body><w:p><w:r><w:t>Pay in </w:t></w:r>
		<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>60</w:t></w:r></w:ins><w:r><w:t> days</w:t></w:r></w:p></w:body></w:document>`),
		"Pay in 60 days\n")
}

func TestOutsideOfficeFilesAreRead(t *testing.T) {
	t.Parallel()
	for name, passages := range map[string][]string{
		"paper.docx":    {"# Abstract", "| --- |", "[Picture"},
		"comments.docx": {"This is a test comment. 12df-321a]"},
		"slides.pptx":   {"[Slide 1]", "[Chart: ", "| 2003 |"},
		"sheets.xlsx":   {"[Sheet: Sheet1]", "| Alpha | Beta |"},
	} {
		_, content := outsideFile(t, name)
		assertReads(t, content, passages...)
	}
	_, old := outsideFile(t, "old.xls")
	assertReads(t, old, "[Sheet: ", "|  | A |")
}

func TestWhatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	word := samples.Read(t, "report.docx")
	for _, c := range []struct{ content, want string }{
		{"", "damaged"},
		{string(word[:len(word)/2]), "damaged"},
		{string(samples.Zip(t, "word/document.xml", "<document><body><p>")), "damaged"},
		{string(samples.Zip(t, "word/document.xml", strings.Repeat("<p>", 1000))), "damaged"},
		{string(samples.Zip(t, "word/document.xml", strings.Repeat(" ", 20<<20))), "zip bomb"},
		{string(samples.Zip(t, "mimetype", "", "content.xml", "")), "damaged"},
		{compoundMagic + "W\x00o\x00r\x00d\x00", "damaged"},
		{compoundMagic + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00", "password"},
	} {
		_, _, err := markdownOf(t, []byte(c.content))
		assert.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, "ask the sender")
	}
}

func TestAPDFIsReadWithItsPagesAndLayout(t *testing.T) {
	needsEngine(t)
	assertReads(t, samples.Read(t, "report.pdf"), "[Page 1]\n\n# Tea report\n", "| North | 120 |\n| 华南 | 80 |\n", "[Page 2]\n\n第二季度的销售额持续增长。")
	info := assertReads(t, samples.PDF("words", "", "more"), "[Page 2]\n\n[No text on this page]\n\n[Page 3]\n\nmore")
	assert.Equal(t, []int{2}, info.PagesWithoutText)

	_, _, err := markdownOf(t, samples.Read(t, "locked.pdf"))
	assert.ErrorContains(t, err, "password")
	_, _, err = markdownOf(t, samples.Read(t, "report.pdf")[:500])
	assert.ErrorContains(t, err, "damaged")
}

func TestAPageIsDrawnAsAPicture(t *testing.T) {
	needsEngine(t)
	c := converter()
	_, err := c.Root.Write("scan.pdf", bytes.NewReader(samples.PDF("words", "")))
	require.NoError(t, err)
	file, err := c.Root.Open("scan.pdf")
	require.NoError(t, err)
	defer file.Close()

	content, _, err := c.Picture(t.Context(), file, 2)
	require.NoError(t, err)
	page, err := jpeg.Decode(bytes.NewReader(content))
	require.NoError(t, err)
	paper, _, _, _ := page.At(5, 5).RGBA()
	ink, _, _, _ := page.At(page.Bounds().Dx()/2, pagePixels/2).RGBA()
	assert.InDeltaSlice(t, []uint32{255, 128}, []uint32{paper >> 8, ink >> 8}, 3)
	_, _, err = c.Picture(t.Context(), file, 3)
	assert.ErrorContains(t, err, "the file has 2 page(s)")
}

func TestOutsidePDFsGiveWhatPdftotextGives(t *testing.T) {
	needsEngine(t)
	pdftotext := samples.Program(t, "pdftotext")
	pattern := regexp.MustCompile(`\p{Han}|[A-Za-z0-9]+`)
	words := func(text string) []string { return pattern.FindAllString(norm.NFKC.String(text), -1) }
	for _, name := range []string{"paper.pdf", "borderless-table.pdf", "chinese-report.pdf", "chinese-font-not-embedded.pdf"} {
		path, content := outsideFile(t, name)
		reference, err := exec.CommandContext(t.Context(), pdftotext, path, "-").Output()
		require.NoError(t, err)
		markdown, _, err := markdownOf(t, content)
		require.NoError(t, err)
		left, wanted, found := map[string]int{}, words(string(reference)), 0
		for _, word := range words(markdown) {
			left[word]++
		}
		for _, word := range wanted {
			if left[word]--; left[word] >= 0 {
				found++
			}
		}
		t.Logf("%s: %d of %d", name, found, len(wanted))
		assert.GreaterOrEqual(t, float64(found)/float64(len(wanted)), 0.95, name)
	}
	_, scan := outsideFile(t, "scan.pdf")
	assert.Equal(t, []int{1, 2, 3}, assertReads(t, scan).PagesWithoutText)
}
