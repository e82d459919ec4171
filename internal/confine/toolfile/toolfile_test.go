package toolfile

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/picture"
)

func TestMain(m *testing.M) {
	child.Main(picture.Job)
	os.Exit(m.Run())
}

func TestFilesAreSavedAndOnlySoundPicturesShown(t *testing.T) {
	dir := t.TempDir()
	box, err := sandbox.New(sandbox.Options{Dir: dir, StateDir: t.TempDir(), MaxFileBytes: 1000})
	require.NoError(t, err)
	var drawn bytes.Buffer
	require.NoError(t, png.Encode(&drawn, image.NewGray(image.Rect(0, 0, 4, 4))))
	var set Set
	save := func(name string, content []byte) File {
		file, err := set.Save(t.Context(), box, agent.Caller{Session: "cli::a"}, name, content)
		require.NoError(t, err)
		assert.FileExists(t, dir+"/"+file.Path)
		return file
	}
	sound := save("../../shot.php", drawn.Bytes())
	assert.Regexp(t, `^downloads/shot-[0-9a-f]{12}\.png$`, sound.Path)
	assert.Contains(t, save("shot.png", drawn.Bytes()[:40]).Note, "damaged")
	assert.Equal(t, save("a.wav", []byte("sound")), save("a.wav", []byte("sound")))
	assert.Equal(t, []agent.Image{{Path: sound.Path, MediaType: "image/png"}}, set.Pictures())

	_, err = set.Save(t.Context(), box, agent.Caller{Session: "cli::a"}, "big", make([]byte, 1001))
	assert.ErrorIs(t, err, sandbox.ErrTooLarge)
	assert.Len(t, set.Files, 4)
}
