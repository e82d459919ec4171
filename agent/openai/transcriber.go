package openai

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
)

// Transcriber turns speech into text, with a Model's retries and fallbacks.
type Transcriber struct{ model *Model }

// NewTranscriber checks the options. Those that shape a chat request are unused.
func NewTranscriber(options Options) (*Transcriber, error) {
	model, err := New(options)
	if err != nil {
		return nil, err
	}
	return &Transcriber{model}, nil
}

// audioBytesPerToken estimates the input of a provider that reports no tokens: a minute of
// a voice message is about 240 KB, and about 1,000 tokens.
const audioBytesPerToken = 240

// MaxAudioBytes is the most that Transcribe sends.
const MaxAudioBytes = 25 << 20

// audioTokens counts a WAV file, which is not compressed, by its length.
func audioTokens(audio []byte) int {
	const headerBytes, rateOffset, tokensPerMinute = 44, 28, 1000
	if len(audio) > headerBytes && string(audio[8:16]) == "WAVEfmt " {
		if bytesPerSecond := int(binary.LittleEndian.Uint32(audio[rateOffset:])); bytesPerSecond > 0 {
			return max(1, (len(audio)-headerBytes)*tokensPerMinute/(60*bytesPerSecond))
		}
	}
	return 1 + len(audio)/audioBytesPerToken
}

// Transcribe sends up to 25 MiB of audio, whose format the extension of name gives. The
// reply has the text, and always token counts. It fails with ctx's error, audio's, or a *agent.ModelError.
func (t *Transcriber) Transcribe(ctx context.Context, name string, audio io.Reader) (reply agent.Reply, err error) {
	data, err := io.ReadAll(io.LimitReader(audio, MaxAudioBytes+1))
	if err != nil {
		return reply, fmt.Errorf("read audio: %w", err)
	}
	if len(data) > MaxAudioBytes {
		return reply, &agent.ModelError{Kind: agent.FailureRejected, Cause: fmt.Errorf("the audio is over %d MiB", MaxAudioBytes>>20)}
	}
	err = t.model.ask(ctx, job{barest: true, attempt: func(p *provider) (failed *failure) {
		reply, failed = p.transcribe(ctx, name, data)
		return failed
	}})
	return reply, err
}

func (p *provider) transcribe(ctx context.Context, name string, audio []byte) (agent.Reply, *failure) {
	ctx, cancel := context.WithTimeout(ctx, p.FirstByteTimeout)
	defer cancel()
	var body bytes.Buffer // the SDK drops the usage
	client := p.client(func(request *http.Request) (*http.Response, error) {
		response, err := p.send(request, maxAnswerBytes)
		if err == nil {
			response.Body = struct {
				io.Reader
				io.Closer
			}{io.TeeReader(response.Body, &body), response.Body}
		}
		return response, err
	})
	response, err := client.CreateTranscription(ctx, sdk.AudioRequest{Model: p.Model, FilePath: uploadName(name), Reader: bytes.NewReader(audio)})
	if err != nil {
		return agent.Reply{}, failureOf(ctx, err)
	}
	var report struct{ Usage usage }
	_ = json.Unmarshal(body.Bytes(), &report) // a report that cannot be read is no report
	reply := report.Usage.spent(len(response.Text))
	if reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage = agent.Usage{Input: audioTokens(audio), Output: agent.TextTokens(response.Text), Estimated: true}
	}
	reply.Text, reply.Usage.Model, reply.Price = strings.TrimSpace(response.Text), p.Model, p.Price
	return reply, nil
}

// uploadName keeps only the format of a sender's file name. Both platforms
// record Opus in Ogg, which providers know best as .ogg.
func uploadName(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".wav", ".webm", ".aac", ".amr":
		return "audio" + extension
	}
	return "audio.ogg"
}
