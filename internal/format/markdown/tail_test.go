package markdown

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestATailKeepsTheKindOfBlockThatItCutsInto(t *testing.T) {
	rows := strings.Repeat("| 1 | 2 |\n", 50)
	for source, want := range map[string]string{
		"short":                                  "short",
		"intro\n\n| a | b |\n|---|--:|\n" + rows: "| a | b |\n|---|--:|\n" + rows[:20],
		"```go\n|-|\n" + rows:                    "```go\n" + rows[:20],
		"```\n```\na|b\n-|-\n\n" + rows:          rows[:20],
		strings.Repeat("汉", 50):                  strings.Repeat("汉", 25),
	} {
		assert.Equal(t, want, Tail(source, 25))
	}
}

func TestAMemoSplitsALongMessageOnce(t *testing.T) {
	var memo Memo[string]
	splits := 0
	split := func(source string, _ ...Mention) []string { splits++; return strings.Fields(source) }
	for range 3 {
		assert.Equal(t, []string{"a", "b"}, memo.Split("a b", split))
		assert.Equal(t, []string{"c", "d"}, memo.Split("c d", split))
	}
	assert.Equal(t, 2, splits)
	memo.Forget("a b")
	assert.Len(t, memo.entries, 1)
}

func FuzzParseAndSplit(f *testing.F) {
	for _, seed := range []string{"# a\n\n- b\n  1. **c** [d](https://e.org)\n\n> `f`", "a|b\n-|-\n1|2|3\n", "```go\n汉字\n", "\xff\r\n<b>&#0;"} {
		f.Add(seed, uint8(8))
	}
	f.Fuzz(func(t *testing.T, source string, size uint8) {
		limit := 64 + int(size)
		for _, part := range Split(Parse(source), func(part []Block) bool { return len(Plain(part)) <= limit }) {
			assert.True(t, utf8.ValidString(Plain(part)))
			assert.LessOrEqual(t, len(Plain(part)), limit)
		}
		assert.LessOrEqual(t, utf8.RuneCountInString(Tail(source, limit)), 2*limit)
	})
}
