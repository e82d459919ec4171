package files

import (
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestReadReturnsTheWindowAskedFor(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		file string
		args readArgs
		want string
	}{
		{"", readArgs{}, `"content":""}`},
		{"a\nb\nc", readArgs{Offset: 2, Limit: 1}, `"content":"b\n","next_offset":3}`},
		{"a\nb\nc", readArgs{Offset: 2, Limit: 2}, `"content":"b\nc"}`},
		{"a\r\nb\r\n", readArgs{Limit: 2}, `"content":"a\r\nb\r\n"}`},
		{strings.Repeat("x", 9000) + "\nb", readArgs{Offset: 2}, `"content":"b"}`},
		{strings.Repeat("x", 9000) + "yz", readArgs{Column: 9000}, `"content":"yz"}`},
		{"\uFEFFa", readArgs{}, `"content":"a"}`},
		{"\xff\xfea\x00\n\x00b\x00", readArgs{Offset: 2}, `"content":"b"}`},
		{"\xd6\xd0\xce\xc4", readArgs{Encoding: "GBK"}, `"content":"中文"}`},
		{"\xd6\xd0\xce\xc4", readArgs{}, "not UTF-8: pass the encoding argument"},
		{"\xd6\xd0\xce\xc4", readArgs{Encoding: "UTF8"}, "not UTF-8: pass the encoding argument"},
		{"\x93\x8c\x8b\x9e,5", readArgs{Encoding: "big5"}, "2 character(s) are not big5"},
		{"a", readArgs{Encoding: "iso-2022-kr"}, "unknown encoding"},
		{"a", readArgs{Encoding: "klingon"}, "unknown encoding"},
		{"\x7fELF\xb7\n\x00", readArgs{Limit: 1}, "binary"},
		{"\x89PNG\r\n\x1a\n\x00", readArgs{}, "the picture is damaged"},
		{"a\nb\n", readArgs{Offset: 3}, "the file has 2 line(s)"},
		{"a\nb", readArgs{Offset: 9}, "the file has 2 line(s)"},
		{"a\nbcd", readArgs{Column: 3}, "column is not a place in that line"},
		{"中文", readArgs{Column: 1}, "column is not a place in that line"},
		{"a", readArgs{Limit: -1}, "cannot be negative"},
	} {
		b.plant(b.root+"/f", c.file)
		c.args.Path = "f"
		assert.Contains(t, b.call("files_read", c.args), c.want)
	}
}

func TestPagesFitAndTogetherHoldTheWholeFile(t *testing.T) {
	b := newBench(t, func(o *Options) { o.MaxReadBytes = 200 })
	pieces := rapid.SampledFrom([]string{"\n", "\r\n", "a", "中", "😀", `"\`, "\x1b\x01", "\u2028", "\uFFFD", "<&>", strings.Repeat("é", 70)})
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "text"), "")
		b.plant(b.root+"/f", text)
		b.caller.ResultBytes = rapid.IntRange(130, 300).Draw(t, "result bytes")
		args, read := readArgs{Path: "f", Offset: 1, Limit: rapid.IntRange(0, 3).Draw(t, "limit")}, ""
		for args.Offset > 0 {
			require.Equal(t, strings.Count(read, "\n")+1, args.Offset)
			result := b.call("files_read", args)
			require.LessOrEqual(t, len(result), min(200, b.caller.ResultBytes))
			var page readResult
			require.NoError(t, json.Unmarshal([]byte(result), &page))
			read, args.Offset, args.Column = read+page.Content, page.NextOffset, page.NextColumn
		}
		require.Equal(t, text, read)
	})
}

func TestAWindowOfAGigabyteFileTakesLittleMemory(t *testing.T) {
	b := newBench(t)
	b.plant(b.root+"/big", "")
	file, err := os.OpenFile(b.root+"/big", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte("\nsecond\nthird\n"), 1<<30) // the first line is a hole of 1 GiB
	require.NoError(t, err)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := b.call("files_read", readArgs{Path: "big", Offset: 2, Limit: 1})
	runtime.ReadMemStats(&after)
	assert.JSONEq(t, `{"ok":true,"content":"second\n","next_offset":3}`, result)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(20<<20))
}
