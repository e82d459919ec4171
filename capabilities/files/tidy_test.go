package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
)

func TestFilesAreMovedAndDeleted(t *testing.T) {
	b := newBench(t)
	b.plant(b.root+"/a.txt", "first")
	b.plant(b.root+"/b.txt", "second")
	assert.Contains(t, b.call("files_move", moveArgs{"a.txt", "b.txt"}), "nothing is overwritten")
	assert.JSONEq(t, `{"ok":true,"from":"a.txt","to":"old/a.txt"}`, b.call("files_move", moveArgs{b.root + "/a.txt", "old/"}))
	assert.Equal(t, "first", b.onDisk(b.root+"/old/a.txt"))
	assert.Contains(t, b.call("files_delete", deleteArgs{Path: "old"}), "pass recursive")
	assert.JSONEq(t, `{"ok":true,"path":"old"}`, b.call("files_delete", deleteArgs{b.root + "/old/", true}))
	assert.NoDirExists(t, b.root+"/old")

	b.caller.Speaker.Admin = true
	b.plant(b.skills+"/s.md", "")
	assert.Contains(t, b.call("files_delete", deleteArgs{Path: "@skills/s.md"}), "unregister_skill")
	assert.Contains(t, b.call("files_move", moveArgs{"b.txt", "@skills/new.md"}), "unregister_skill")
	assert.Contains(t, b.call("files_move", moveArgs{"b.txt", "./@skills/new.md"}), "reserved")
	assert.Equal(t, "second", b.onDisk(b.root+"/b.txt"))
}

func TestApprovalOfWritesCoversEveryChange(t *testing.T) {
	b := newBench(t)
	other := capabilities.Group{Name: "cap_other", Tools: []capabilities.Tool{
		capabilities.Define("other_save", "", tools{}.delete).WritesFiles(),
	}}
	for approved, want := range map[string]bool{"files_write": true, "files_edit": true, "files_send": false} {
		_, err := b.gate.Configure(capabilities.Options{
			Groups: []capabilities.Group{Group(Options{}), other}, AlwaysActive: []string{"cap_files"},
			Access: map[string]capabilities.Access{"cap_files": {Approve: []string{approved}}},
		})
		require.NoError(t, err)
		assert.Equal(t, want, b.admit("files_delete", deleteArgs{Path: "a"}).NeedsApproval, approved)
		assert.Equal(t, want, b.admit("files_move", moveArgs{"a", "b"}).NeedsApproval, approved)
		assert.Equal(t, want, b.admit("other_save", deleteArgs{Path: "a"}).NeedsApproval, approved)
		assert.False(t, b.admit("files_search", searchArgs{Query: "a"}).NeedsApproval)
	}
}

func TestSearchFindsNamesAndLines(t *testing.T) {
	b := newBench(t)
	assert.JSONEq(t, `{"ok":true,"matches":[]}`, b.call("files_search", searchArgs{Query: "tea"}))
	b.plant(b.root+"/Teas/list.CSV", "\ufeffmilk\r\n\r\ngreen TEA, tea\r\n")
	b.plant(b.root+"/gbk.txt", "\xd6\xd0\xce\xc4")
	b.plant(b.root+"/tea.docx", "PK\x03\x04\x00tea")
	b.plant(b.root+"/wide.txt", "\xff\xfe\n\x00t\x00e\x00a\x00")
	b.plant(b.skills+"/tea.md", "tea")
	require.NoError(t, os.Symlink(b.skills, b.root+"/link"))
	assert.JSONEq(t, `{"ok":true,"not_searched":["gbk.txt","tea.docx"],"not_searched_count":2,"matches":[{"path":"Teas/"},
		{"path":"Teas/list.CSV","line":3,"text":"green TEA, tea"},{"path":"tea.docx"},{"path":"wide.txt","line":2,"text":"tea"}]}`,
		b.call("files_search", searchArgs{Query: "Tea"}))
	for _, args := range []searchArgs{{Glob: "*.csv"}, {Glob: "**/*.{csv,md}"}, {Path: "Teas"}, {Path: "Teas/list.CSV"}} {
		args.Query = "green"
		assert.JSONEq(t, `{"ok":true,"matches":[{"path":"Teas/list.CSV","line":3,"text":"green TEA, tea"}]}`, b.call("files_search", args))
	}
	for args, want := range map[searchArgs]string{
		{}: "query is empty", {Query: "a", Glob: "["}: "not a pattern", {Query: "a", Path: ".."}: "outside",
		{Query: "a", Path: "none"}: "not found", {Query: "tea", Path: "@skills"}: `"matches":[]`, {Query: ".*"}: `"matches":[]`,
	} {
		assert.Contains(t, b.call("files_search", args), want)
	}
	b.caller.Speaker.Admin = true
	assert.Contains(t, b.call("files_search", searchArgs{Query: "tea", Path: "@skills"}), `{"path":"@skills/tea.md","line":1`)
}

func TestSearchSeesAcrossChunksAndKeepsToItsRoom(t *testing.T) {
	b := newBench(t)
	for shift := range 7 {
		b.plant(b.root+"/long", strings.Repeat("x", chunkBytes-shift)+"北京"+strings.Repeat("y", 2*chunkBytes)+"\n北京")
		var found searchResult
		require.NoError(t, json.Unmarshal([]byte(b.call("files_search", searchArgs{Query: "北京"})), &found))
		require.Len(t, found.Matches, 2)
		assert.Regexp(t, "^…x+北京y*…?$", found.Matches[0].Text)
		assert.Equal(t, 2, found.Matches[1].Line)
	}
	b.caller.ResultBytes = 500
	b.plant(b.root+"/long", strings.Repeat("\"a\"\n", 100))
	result := b.call("files_search", searchArgs{Query: "a"})
	assert.Contains(t, result, `"truncated":true`)
	assert.LessOrEqual(t, len(result), 500)
}

func TestAnEditKeepsTheFilesEncoding(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ encoding, before, new, after, complaint string }{
		{"GBK", "\xd6\xd0\r\nx", "文", "\xce\xc4\r\nx", ""},
		{"utf-16le", "-N\n\x00", "a", "a\x00\n\x00", ""},
		{"", "\xff\xfe-N\r\x00\n\x00", "a\nb", "\xff\xfea\x00\r\x00\n\x00b\x00\r\x00\n\x00", ""},
		{"utf-16", "\xfe\xffN-", "a", "\xfe\xff\x00a", ""},
		{"gbk", "\ufeff中", "😀", "\ufeff😀", ""},
		{"gbk", "\xd6\xd0", "a😀b", "\xd6\xd0", `has no \"😀\"`},
		{"gbk", "\xd6\xd0\xff", "a", "\xd6\xd0\xff", "not in that encoding"},
		{"", "\xd6\xd0", "a", "\xd6\xd0", "pass the encoding"},
	} {
		b.plant(b.root+"/f", c.before)
		assert.Contains(t, b.call("files_edit", editArgs{Path: "f", Edits: []edit{{"中", c.new}}, Encoding: c.encoding}), c.complaint)
		assert.Equal(t, c.after, b.onDisk(b.root+"/f"), c.encoding)
	}
}

func TestReadingAPictureShowsIt(t *testing.T) {
	b := newBench(t)
	b.caller.Speaker.Admin = true
	var drawn bytes.Buffer
	require.NoError(t, png.Encode(&drawn, image.NewGray(image.Rect(0, 0, 4, 4))))
	b.plant(b.root+"/shot", drawn.String())
	b.plant(b.skills+"/logo.png", drawn.String())
	assert.Equal(t, []agent.Image{{Path: "shot", MediaType: "image/png"}}, b.admit("files_read", readArgs{Path: "./shot"}).Run(t.Context()).Images)
	copied := b.admit("files_read", readArgs{Path: "@skills/logo.png"}).Run(t.Context()).Images
	require.Len(t, copied, 1)
	assert.Equal(t, drawn.String(), b.onDisk(fmt.Sprint(b.root, "/", copied[0].Path)))
}
