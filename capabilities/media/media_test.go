package media

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/fake/fakemodel"
)

type noCaps struct{}

func (noCaps) Check(context.Context, agent.Caller) error              { return nil }
func (noCaps) Spend(context.Context, agent.Caller, agent.Reply) error { return nil }

func TestWithoutFfmpegAFileGoesWholeOrTheLimitsAreNamed(t *testing.T) {
	provider := fakemodel.Start(func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Text("heard " + string(r.Audio.Content)) })
	defer provider.Close()
	box, err := sandbox.New(sandbox.Options{Dir: filepath.Join(t.TempDir(), "{session}"), StateDir: t.TempDir()})
	require.NoError(t, err)
	c := &config.Config{Transcription: config.Transcription{Endpoint: config.Endpoint{BaseURL: provider.URL, Model: "ears"}}}
	made := &tools{host: &feature.Host{Sandbox: box, Meter: noCaps{}}, config: c}
	_, err = groups(made)
	require.NoError(t, err)
	caller := agent.Caller{Session: "cli::a"}
	transcribe := func(name string, content []byte) (transcript, error) {
		_, err := box.ForCaller(caller).Write(name, bytes.NewReader(content))
		require.NoError(t, err)
		return made.transcribe(t.Context(), caller, transcribeArgs{Path: name})
	}

	result, err := transcribe("calls/Monday.MP3", []byte("a song"))
	require.NoError(t, err)
	assert.Equal(t, "heard a song", result.Text)
	saved, err := box.ForCaller(caller).Open("calls/Monday.MP3.txt")
	require.NoError(t, err)
	defer saved.Close()
	text, _ := io.ReadAll(saved)
	assert.Equal(t, "heard a song\n", string(text))

	for name, size := range map[string]int{"film.mkv": 10, "long.mp3": 25<<20 + 1} {
		_, err = transcribe(name, make([]byte, size))
		assert.ErrorContains(t, err, "up to 25 MB; for any other, the operator would have to install ffmpeg")
	}
	c.Budget.DailyCost = 5
	_, err = transcribe("short.mp3", []byte("more"))
	assert.ErrorContains(t, err, "transcription.price")
	assert.Len(t, provider.Requests(), 1)
}

func TestWithNoProviderThereIsNoGroup(t *testing.T) {
	found, err := groups(&tools{config: &config.Config{}})
	require.NoError(t, err)
	assert.Empty(t, found)
}
