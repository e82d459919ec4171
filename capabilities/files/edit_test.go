package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestAnEditChangesNothingButItsPassage(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		file  string
		edits []edit
		want  string
	}{
		{"\uFEFFhello world", []edit{{"hello", "bye"}}, "\uFEFFbye world"},
		{"a\nb\r\nc\r\n", []edit{{"a", "x"}}, "x\nb\r\nc\r\n"},
		{"a\r\nb\r\nc", []edit{{"a\nb", "1\n2\n3"}}, "1\r\n2\r\n3\r\nc"},
		{"a\r\nb", []edit{{"b", "b\nc\n"}}, "a\r\nb\r\nc\r\n"},
		{"a\r\nb\r\n", []edit{{"a\r\n", ""}}, "b\r\n"},
		{"a\nb\r\nc\n", []edit{{"a\nb\nc", "a\nB\nc"}}, "a\nB\r\nc\n"},
		{"left right", []edit{{"right", "left"}, {"left", "right"}}, "right left"},
		{"ab", []edit{{"a", ""}, {"b", "$1"}}, "$1"},
	} {
		b.plant(b.root+"/f", c.file)
		assert.Contains(t, b.call("files_edit", editArgs{Path: "f", Edits: c.edits}), `"ok":true`)
		assert.Equal(t, c.want, b.onDisk(b.root+"/f"))
	}
}

func TestARefusedEditSaysWhyAndChangesNothing(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		file  string
		edits []edit
		want  string
	}{
		{"a b", []edit{{"a", "x"}, {"x", "y"}}, "edit 2: old text not found (0 matches)"},
		{"a a a", []edit{{"a", "x"}}, "(3 matches)"},
		{"aaa", []edit{{"aa", "x"}}, "(2 matches)"},
		{"a\nb a\r\nb", []edit{{"a\nb", "x"}}, "(2 matches)"},
		{"abc", []edit{{"ab", "x"}, {"bc", "y"}}, "edits 1 and 2 overlap"},
		{"abc", []edit{{"", "x"}}, "old is empty"},
		{"abc", []edit{}, "from 1 to 100 edits"},
		{"a\xd6\xd0", []edit{{"a", "x"}}, "not UTF-8"},
		{"a\x00", []edit{{"a", "x"}}, "binary"},
		{"a" + strings.Repeat("b", 1000), []edit{{"a", ""}}, "at most 1000 can be edited"},
	} {
		b.plant(b.root+"/f", c.file)
		assert.Contains(t, b.call("files_edit", editArgs{Path: "f", Edits: c.edits}), c.want)
		assert.Equal(t, c.file, b.onDisk(b.root+"/f"))
	}
}

func TestEditsInAnyOrderKeepEveryOtherByte(t *testing.T) {
	filler := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"\n", "\r\n", "\r.", "\uFEFF", "a", "中", " "})).Draw(t, "pieces"), "")
	})
	seeded.Check(t, func(t *rapid.T) {
		original := filler.Draw(t, "start")
		want, edits := original, []edit{}
		for i := range rapid.IntRange(1, 5).Draw(t, "edits") {
			middle, after := filler.Draw(t, "middle"), filler.Draw(t, "after")
			old, replacement := fmt.Sprintf("<%d%s>", i, middle), fmt.Sprintf("<%d%s]", i+1, middle)
			original, want = original+old+after, want+replacement+after
			edits = slices.Insert(edits, rapid.IntRange(0, i).Draw(t, "place"), edit{withLF(old), withLF(replacement)})
		}
		edited, err := applyEdits(original, edits)
		require.NoError(t, err)
		require.Equal(t, want, edited)
	})
}
