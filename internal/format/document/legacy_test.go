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
	_, _, err := markdownOf(t, []byte("\x00\x00\x00\x18ftypheic"))
	assert.ErrorContains(t, err, "HEIC")
}
