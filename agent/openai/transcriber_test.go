package openai_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/testkit/fake/fakemodel"
)

func transcriber(t *testing.T, server *fakemodel.Server, key string) *openai.Transcriber {
	transcriber, err := openai.NewTranscriber(openai.Options{
		Provider: openai.Provider{BaseURL: server.URL, APIKey: key, Model: "whisper-1"}, Retries: 1, RetryDelay: time.Millisecond,
	})
	require.NoError(t, err)
	return transcriber
}

func TestTranscriptionSendsTheWholeRecordingAgainOnRetry(t *testing.T) {
	for name, sent := range map[string]string{"voice.oga": "audio.ogg", "": "audio.ogg", "a\"\r\nb.MP3": "audio.mp3"} {
		server := serve(t, fakemodel.Options{APIKey: "key"}, overloaded, fakemodel.Text(" 你好\n"))
		heard, err := transcriber(t, server, "key").Transcribe(t.Context(), name, strings.NewReader("sound"))
		require.NoError(t, err)
		require.Equal(t, "你好", heard.Text)
		require.Equal(t, agent.Usage{Model: "whisper-1", Input: 1, Output: 3, Estimated: true}, heard.Usage)
		require.Equal(t, "whisper-1", server.Requests()[1].Model)
		require.Equal(t, &fakemodel.Audio{Name: sent, Content: []byte("sound")}, server.Requests()[1].Audio)
	}
}

func TestTranscriptionFailuresNameTheirCause(t *testing.T) {
	server := serve(t, fakemodel.Options{APIKey: "key"}, ok)
	_, err := transcriber(t, server, "wrong").Transcribe(t.Context(), "a.ogg", strings.NewReader("sound"))
	require.ErrorContains(t, err, "(auth)")
	_, err = transcriber(t, server, "key").Transcribe(t.Context(), "a.ogg", bytes.NewReader(make([]byte, 25<<20+1)))
	require.ErrorContains(t, err, "over 25 MiB")
	require.Empty(t, server.Requests())
}

func TestATranscriptionHasTheTokensThatItsProviderReports(t *testing.T) {
	server := answering(t, fakemodel.Reply{Raw: `{"text":"hi","usage":{"type":"tokens","input_tokens":14,"output_tokens":45,"total_tokens":59}}`})
	heard, err := transcriber(t, server, "").Transcribe(t.Context(), "a.ogg", strings.NewReader("sound"))
	require.NoError(t, err)
	require.Equal(t, agent.Usage{Model: "whisper-1", Input: 14, Output: 45}, heard.Usage)
}
