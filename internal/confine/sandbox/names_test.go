package sandbox

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/internal/testkit/seeded"
)

// Operators' folders have these names: a change here loses their files.
func TestFolderNamesAreAStoredFormat(t *testing.T) {
	for id, want := range map[agent.SessionID]string{
		"tg::-123456":           "tg+-123456",
		"tg::-100123::7":        "tg+-100123+7",
		"feishu::oc_abc::omt_1": "feishu+oc_abc+omt_1",
		"cli::Notes":            "cli+%4eotes",
		"cli::../a+b:%":         "cli+%2e%2e%2fa%2bb%3a%25",
		"cli::笔记":               "cli+%e7%ac%94%e8%ae%b0",
		"":                      "~e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
	} {
		assert.Equal(t, want, FolderName(id))
	}
	assert.Equal(t, "cli+"+strings.Repeat("%41", 41)+"%~ccbf78e70dad2b074fa3446d0f3e7f693f512c46acdf0a2e2348ef8127a9fe43",
		FolderName(agent.SessionID("cli::"+strings.Repeat("A", 123))))
}

func TestAFolderNameIsPortableAndGivesItsIDBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		id := rapid.StringOfN(rapid.RuneFrom([]rune("aA:::+%~./\\ é中1")), 1, 20, -1).Draw(t, "id")
		name := FolderName(agent.SessionID(id))
		require.Regexp(t, `^[a-z0-9_+%-]{1,200}$`, name)
		decoded, err := url.PathUnescape(strings.ReplaceAll(name, "+", "::"))
		require.NoError(t, err)
		require.Equal(t, id, decoded)
	})
}

func TestASendersFileNameBecomesOnePlainName(t *testing.T) {
	for name, want := range map[string]string{
		"report 2024.pdf": "report_2024.pdf", "../../a.txt": "a.txt", `C:\Users\报告.docx`: "报告.docx", "": "file", "..": "file",
		".env": "file.env", "@skills": "skills", "a\u202egnp.exe": "a_gnp.exe", "-rf\n.tar.gz": "rf_.tar.gz",
		strings.Repeat("中", 200) + ".png": strings.Repeat("中", 33) + ".png",
	} {
		assert.Equal(t, want, SafeName(name))
	}
	seeded.Check(t, func(t *rapid.T) {
		name := SafeName(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		require.Regexp(t, `^[^./\\\pC][^/\\\pC]*$`, name)
		require.True(t, utf8.ValidString(name) && len(name) <= 116, name)
	})
}
