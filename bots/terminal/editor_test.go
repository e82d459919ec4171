package terminal

import (
	"bufio"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// typeInto returns the lines that the keys finish.
func typeInto(e *editor, keys string) (lines []string) {
	for in := bufio.NewReader(strings.NewReader(keys)); ; {
		key, err := readKey(in)
		if err != nil {
			return lines
		}
		if line, finished := e.press(key); finished {
			lines = append(lines, line)
		}
	}
}

func TestKeysEditTheLine(t *testing.T) {
	for keys, want := range map[string][]string{
		"你好世界\x7f\x1b[DX\r":                    {"你好X世"},
		"one\rtwo\r\x1bOA\x1b[A!\r":            {"one", "two", "one!"},
		"one two\x1b\x7fthree\r":               {"one three"},
		"one two\x1b[1;5Dand \r":               {"one and two"},
		"a\x1b1\x1b你\xff\x1b[15~\r":            {"a"},
		"<>\x02\x1b[200~a~\r\n\x03\x1b[201~\r": {"<a~\n\uFFFD>"},
	} {
		assert.Equal(t, want, typeInto(newEditor("> "), keys), "%q", keys)
	}
}

func TestTheCursorCountsWideCharactersTwice(t *testing.T) {
	e := newEditor("> ")
	typeInto(e, "你好a界\x1b[D")
	assert.Equal(t, eraseRow+"> 你好a界\r\x1b[7C", e.draw(80))
}

func TestAnyKeysDrawOneHarmlessRowAndEnterStillEndsTheLine(t *testing.T) {
	keys := []string{"a", "密", "🙂", " ", "\t", "\x7f", "\x01", "\x0b", "\x14", "\x17", "\x1b[D", "\x1b[A", "\x1b", "\x1b[", "\xff", "\u009b", pasteStart + "x\r\x07y" + pasteEnd}
	row := regexp.MustCompile(`^\r\x1b\[K(\P{Cc}*)\r\x1b\[\d+C$`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		e, columns, typed := newEditor("> "), 6+random.IntN(20), ""
		for range random.IntN(80) {
			typed += keys[random.IntN(len(keys))]
		}
		typeInto(e, typed)
		drawn := row.FindStringSubmatch(e.draw(columns))
		require.NotNil(t, drawn, "%q", typed)
		require.Less(t, runewidth.StringWidth(drawn[1]), columns, "%q", typed)
		line := e.before + e.after
		require.Equal(t, []string{line}, typeInto(e, "\r"), "%q", typed)
	}
}
