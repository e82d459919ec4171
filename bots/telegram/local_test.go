package telegram

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/faketelegram"
)

func TestASelfHostedServersFilesAreReadFromItsFolderOnly(t *testing.T) {
	home := t.TempDir()
	folder, secret := filepath.Join(home, "api"), filepath.Join(home, "api-secret")
	// The fake answers with the path that the sent file holds.
	r := newRig(t, faketelegram.Options{LocalPath: func(content []byte) string { return string(content) }}, Options{LocalFiles: folder})
	own := filepath.Join(folder, r.server.Token)
	require.NoError(t, os.MkdirAll(own, 0o700))
	require.NoError(t, os.WriteFile(own+"/talk.mp3", []byte("minutes"), 0o600))
	require.NoError(t, os.WriteFile(secret, []byte("secret"), 0o600))
	require.NoError(t, os.Symlink(secret, own+"/link"))
	r.listen()
	refOf := func(path string) string {
		return r.received(r.server.Say(fake.Message{Chat: "42", User: "42", File: &fake.File{Kind: "file", Name: "a", Content: []byte(path)}}))[0].Attachments[0].Ref
	}

	talk := refOf(own + "/talk.mp3")
	body, err := r.Fetch(r.ctx, talk)
	require.NoError(t, err)
	defer body.Close()
	content, err := io.ReadAll(body)
	require.NoError(t, err)
	assert.Equal(t, "minutes", string(content))
	for _, path := range []string{secret, own + "/../../api-secret", own + "/link", own, own + "/gone"} {
		_, err := r.Fetch(r.ctx, refOf(path))
		require.ErrorContains(t, err, "telegram.local_files", path)
		assert.NotContains(t, err.Error(), r.server.Token)
	}
	unset, err := New(Options{Token: r.server.Token, APIURL: r.server.URL})
	require.NoError(t, err)
	_, err = unset.Fetch(r.ctx, talk)
	assert.ErrorContains(t, err, "telegram.local_files")
}
