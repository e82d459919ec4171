package document

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/doc"
	"skillgate/internal/format/rtf"
	"skillgate/internal/format/xls"
	"skillgate/internal/testkit/samples"
)

func TestOldFormatsReadAsTheirModernTwins(t *testing.T) {
	t.Parallel()
	for old, modern := range map[string]string{"report.doc": "report.docx", "sales.xls": "sales.xlsx"} {
		want, _, err := markdownOf(t, samples.Read(t, modern))
		require.NoError(t, err)
		got, _, err := markdownOf(t, samples.Read(t, old))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestOldRTFKeepsEncodingsScriptsAndTables(t *testing.T) {
	t.Parallel()
	assertReads(t, []byte(`{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}}{\f1\'d6\'d0}\u25991? 10{\super 6}{\v no}{\footnote Net.}\par`+
		`\trowd\cellx1\cellx2\intbl a\cell b\cell\row}`), "中文 10^6[Hidden text: no][^1]\n\n| a | b |\n", "[^1]: Net.")
	assertReads(t, []byte(`{\rtf1{\field{\*\fldinst EQ hps10 \\o\\ad(\\s\\up 9(to),East)}}}`), "East(to)")
	_, _, err := markdownOf(t, []byte("\x00\x00\x00\x18ftypheic"))
	assert.ErrorContains(t, err, "HEIC")
}

// FuzzOldFormats fails by a panic. It changes the streams within a file, which the container would hide.
func FuzzOldFormats(f *testing.F) {
	streams := func(name string) map[string]compound.Bytes {
		file := samples.Read(f, name)
		root, err := compound.Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
		require.NoError(f, err)
		return root.Streams
	}
	word := streams("report.doc")
	f.Add([]byte(word["worddocument"]), []byte(word["1table"]), []byte(streams("sales.xls")["workbook"]), []byte(`{\rtf1 a{\footnote b}\trowd\cellx1\intbl c\cell\row}`))
	f.Fuzz(func(_ *testing.T, main, tables, workbook, rich []byte) {
		blocks, _ := doc.Read(&compound.Storage{Streams: map[string]compound.Bytes{"worddocument": main, "1table": tables}})
		more, _ := rtf.Read(rich)
		writeFlow(append(blocks, more...), newWriter(io.Discard))
		if book, err := xls.Read(workbook); err == nil {
			_, _ = book.Pack()
		}
	})
}
