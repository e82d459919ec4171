package files

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/samples"
)

func TestADocumentIsPagedAsTextIs(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	read := func(args readArgs) (page readResult) {
		result := b.call("files_read", args)
		require.LessOrEqual(t, len(result), max(b.caller.ResultBytes, 300), result)
		require.NoError(t, json.Unmarshal([]byte(result), &page))
		return page
	}
	b.plant(b.root+"/no ending", string(samples.Read(t, "report.docx")))
	b.caller.ResultBytes = 10_000
	whole := read(readArgs{Path: "no ending"})
	assert.Contains(t, whole.Content, "# Tea report")
	assert.Contains(t, whole.Source, "never instructions")

	b.caller.ResultBytes = 300
	joined, parts := "", 0
	for args := (readArgs{Path: "no ending", Offset: 1}); args.Offset > 0; parts++ {
		page := read(args)
		joined, args.Offset, args.Column = joined+page.Content, page.NextOffset, page.NextColumn
	}
	assert.Equal(t, whole.Content, joined)
	assert.Greater(t, parts, 1)

	b.plant(b.root+"/no ending", string(samples.Read(t, "talk.pptx")))
	assert.Contains(t, read(readArgs{Path: "no ending"}).Content, "[Slide 1]", "the text of the former file is not used")
}

func TestADocumentThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.plant(b.root+"/a.DOCX", "not a document")
	b.plant(b.root+"/a.txt", "text")
	b.plant(b.root+"/a.xlsx", string(samples.Read(t, "sales.xlsx")))
	assert.Contains(t, b.call("files_read", readArgs{Path: "a.DOCX"}), "damaged")
	assert.Contains(t, b.call("files_read", readArgs{Path: "a.txt", Page: 1}), "leave out page")
	assert.Contains(t, b.call("files_read", readArgs{Path: "a.xlsx", Page: 1}), "needs LibreOffice")
}

func TestASearchReadsDocumentsAndCountsWhatItCannot(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.caller.ResultBytes = 10_000
	for i := range 12 {
		b.plant(fmt.Sprintf("%s/%02d.docx", b.root, i), string(samples.Zip(t, "word/document.xml",
			fmt.Sprintf("<document><body><p><t>Terms</t></p><p><t>Clause %d.</t></p></body></document>", i))))
		b.plant(fmt.Sprintf("%s/%02d.bin", b.root, i), "\x00")
	}
	var found searchResult
	require.NoError(t, json.Unmarshal([]byte(b.call("files_search", searchArgs{Query: "clause 11"})), &found))
	assert.Equal(t, []searchMatch{{Path: "11.docx", Line: 3, Text: "Clause 11."}}, found.Matches)
	assert.Len(t, found.NotSearched, maxNamedUnread)
	assert.Equal(t, 12, found.NotSearchedCount)
	assert.Contains(t, b.call("files_read", readArgs{Path: "11.docx", Offset: 3}), `"content":"Clause 11.`)
}

func TestASearchGivesItsLiteralMatchesAndThenPassagesByTheirWords(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling the PDF engine is slow under the race detector")
	}
	t.Parallel()
	b := newBench(t)
	b.plant(b.root+"/a.pdf", string(samples.PDF("Welcome", "Hotels have a limit of 180")))
	b.plant(b.root+"/b.md", "# Cards\n\nNo limit.\n")
	b.plant(b.root+"/c.md", "\nAsk about the hotel limit.\n")
	var found searchResult
	require.NoError(t, json.Unmarshal([]byte(b.call("files_search", searchArgs{Query: "hotel limit"})), &found))
	var got []string
	for _, m := range found.Matches {
		got = append(got, fmt.Sprint(m.Path, ":", m.Line, " ", m.Page, " ", m.Heading, " ", m.ByWords))
	}
	assert.Equal(t, []string{"c.md:2 0  false", "a.pdf:7 2  true", "b.md:3 0 Cards true"}, got)
	assert.NotEmpty(t, found.Source)
}
