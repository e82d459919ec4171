package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/samples"
	"skillgate/internal/testkit/storetest"
)

func gzipped(t *testing.T, content []byte) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestAnArchiveIsUnpackedBesideItselfAndUndoTakesItBack(t *testing.T) {
	t.Parallel()
	parts := []string{"\xba\xcf\xcd\xac/a.txt", "one", "b.txt", "", "B.txt", "three"}
	for name, content := range map[string]string{"x.zip": string(samples.Zip(t, parts...)), "x.tar.gz": gzipped(t, samples.Tar(t, parts...))} {
		var options Options
		b := newBench(t, func(o *Options) { options = *o })
		b.caller.Speaker, b.caller.Turn = agent.Speaker{ID: "1"}, 1
		b.plant(b.root+"/in/"+name, content)
		assert.Contains(t, b.call("files_search", searchArgs{Query: "three"}), `"not_searched_count":1`)
		assert.JSONEq(t, `{"ok":true,"to":"in/x","count":3,"bytes":8,"files":["in/x/合同/a.txt","in/x/b.txt","in/x/B (2).txt"]}`, b.call("files_unpack", unpackArgs{Path: "in/" + name}))
		assert.Equal(t, "one", b.onDisk(b.root+"/in/x/合同/a.txt"))
		assert.Equal(t, "three", b.onDisk(b.root+"/in/x/B (2).txt"))
		assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "in/" + name, To: "in/x"}), "nothing is overwritten")
		assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "in/" + name}), `"to":"in/x-2"`)

		_, err := options.undo(t.Context(), b.caller, "key")
		require.NoError(t, err)
		assert.Contains(t, b.call("files_ls", listArgs{Path: "in"}), `"entries":["`+name+`"]`)
	}
}

func TestAMailsAttachmentsAndAGzipFileAreUnpacked(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.plant(b.root+"/m.eml", "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n--b\nContent-Type: text/csv; charset=gbk; name=\"../a.csv\"\n\n\xd6\xd0\n--b--")
	assert.Contains(t, b.call("files_read", readArgs{Path: "m.eml"}), `Hello\n\n[Attachment: `)
	assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "m.eml"}), `"files":["m/a.csv"]`)
	assert.Equal(t, "\xd6\xd0", b.onDisk(b.root+"/m/a.csv"))
	b.plant(b.root+"/a.log.gz", gzipped(t, []byte("line")))
	b.call("files_unpack", unpackArgs{Path: "a.log.gz", To: "."})
	assert.Equal(t, "line", b.onDisk(b.root+"/a.log"))
}

func TestAnArchiveThatIsRefusedLeavesNothing(t *testing.T) {
	t.Parallel()
	var linked bytes.Buffer
	links := tar.NewWriter(&linked)
	require.NoError(t, links.WriteHeader(&tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "other"}))
	require.NoError(t, links.Close())
	after := func(parts ...string) string {
		return string(samples.Zip(t, append([]string{"good.txt", "1"}, parts...)...))
	}
	sound := gzipped(t, samples.Tar(t, "good.txt", "1"))
	dir := t.TempDir()
	b := newBench(t, func(o *Options) {
		var err error
		o.Sandbox, err = sandbox.New(sandbox.Options{Dir: dir + "/{session}", StateDir: t.TempDir(), MaxFileBytes: 5000, MaxSessionBytes: 9000})
		require.NoError(t, err)
	})
	b.root = dir + "/tg+1"
	for _, c := range []struct{ content, want string }{
		{after("a/../../b", ""), "leads outside"}, {after(`..\b`, ""), "leads outside"}, {after("/b", ""), "leads outside"},
		{linked.String(), "a link"}, {after("@skills/a.md", ""), "reserved"}, {after("@private/a/b", ""), "private"},
		{after("b", strings.Repeat("0", 17<<20)), "zip bomb"}, {gzipped(t, make([]byte, 17<<20)), "zip bomb"},
		{after("b", strings.Repeat("0", 5001)), "one file may hold"},
		{after("b", strings.Repeat("0", 5000), "c", strings.Repeat("0", 5000)), "has room for"},
		{after("good.txt/b", ""), "needs a folder"}, {sound[:len(sound)-4], "damaged"}, {"text", "not a ZIP"},
	} {
		b.plant(b.root+"/a", c.content)
		assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "a", To: "."}), c.want)
		assert.Contains(t, b.call("files_ls", listArgs{}), `"entries":["a"]`, c.want)
	}
	assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "a", To: "../b"}), "outside sandbox")
	assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "a", To: "@skills/b"}), "@skills/")
}

func TestAFolderIsSentAsAZipWithoutItsLinks(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.caller.Operator = true
	b.plant(b.root+"/信/old/合同.txt", "one")
	b.plant(b.skills+"/s.md", "secret")
	require.NoError(t, os.Symlink(b.skills+"/s.md", b.root+"/信/link"))
	result := b.call("files_send", sendArgs{Path: "信/"})
	assert.Contains(t, result, `"path":"信.zip"`)
	assert.Contains(t, result, "leaves out 1 link")
	assert.NoFileExists(t, b.root+"/信.zip")

	queued, err := b.store.Undelivered(t.Context())
	require.NoError(t, err)
	require.Len(t, queued, 1)
	sent, err := io.ReadAll(b.store.OpenFile(t.Context(), queued[0]))
	require.NoError(t, err)
	packed, err := zip.NewReader(bytes.NewReader(sent), int64(len(sent)))
	require.NoError(t, err)
	require.Len(t, packed.File, 2)
	file, err := packed.Open("old/合同.txt")
	require.NoError(t, err)
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "one", string(content))

	b.caller.MaxSendBytes = 100
	assert.Contains(t, b.call("files_send", sendArgs{Path: "信"}), "send a part of it")
}

func TestWhatWasUnpackedFromASentArchiveIsErasedWithIt(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var folders attachments.Folders
		b := newBench(t, func(o *Options) { o.Store, folders.Sandbox = s, o.Sandbox })
		sent := store.SentFile{Session: b.caller.Session, Person: "tg:7", Path: "attachments/1-1-x.zip"}
		b.plant(b.root+"/"+sent.Path, string(samples.Zip(t, "a.txt", "see https://a.example/1", "b.txt", "two", "c.zip", string(samples.Zip(t, "c.txt", "three")))))
		var err error
		sent.FileContent, err = folders.Content(sent.Session, sent.Path)
		require.NoError(t, err)
		require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.AddSentFile(sent) }))
		b.call("files_unpack", unpackArgs{Path: sent.Path, To: "x"})
		assert.Contains(t, b.call("files_unpack", unpackArgs{Path: "x/c.zip", To: "x"}), "x/c.txt")
		b.call("files_write", writeArgs{Path: "x/b.txt", Content: "edited"})
		assert.False(t, tools{Options{Store: s, Sandbox: folders.Sandbox}}.isAsSent(t.Context(), b.caller, "x/a.txt", time.Now().Add(time.Hour)),
			"a command may have made the archive")

		require.NoError(t, s.ErasePerson(t.Context(), store.Person{Platform: "tg", ID: "7"}, folders, "console"))
		assert.Contains(t, b.call("files_ls", listArgs{Path: "x"}), `"entries":["b.txt"]`)
	})
}
