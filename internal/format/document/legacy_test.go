package document

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/samples"
)

func TestOldFormatsReadAsTheirModernTwins(t *testing.T) {
	t.Parallel()
	for old, modern := range map[string]string{"report.doc": "report.docx", "sales.xls": "sales.xlsx", "report.odt": "report.docx", "sales.ods": "sales.xlsx", "talk.odp": "talk.pptx"} {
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
	assertReads(t, []byte(`{\rtf1\mac{\fonttbl\f0\fcharset78 Hira;}\f0\'82\'a8 {\field{\*\fldinst { FORMCHECKBOX }}{\fldrslt {}}}}`), "お [Not read: Tick box")
}

func TestFormatsWithoutAReaderAreNamed(t *testing.T) {
	t.Parallel()
	for start, name := range map[string]string{"\x00\x00\x00\x18ftypheic": "HEIC", "\xffWPC\x10\x00": "WordPerfect", "\xfd7zXZ\x00\x00": "XZ", "\x28\xb5\x2f\xfd\x04": "Zstandard"} {
		assert.True(t, Is("letter.doc", []byte(start)), name)
		_, _, err := markdownOf(t, []byte(start))
		assert.ErrorContains(t, err, name)
	}
}

func TestACommentSplitsNoWordOrNumber(t *testing.T) {
	t.Parallel()
	assertReads(t, []byte(`{\rtf1 Pay 1{\*\annotation Sure?},0{\b 0}0 now\par}`), "Pay 1,000 [Comment: Sure?] now")
	assertReads(t, wordFile(t, `<p>`+run("", "Pay 1")+`<r><commentReference id="1"/></r>`+run("", ",000 now")+`</p>`,
		"word/_rels/document.xml.rels", relationsTo("comments"), "word/comments.xml", `<comments><comment id="1"><p>`+run("", "Sure?")+`</p></comment></comments>`),
		"Pay 1,000 [Comment: Sure?] now")
}
