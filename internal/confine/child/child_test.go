package child

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kept [][]byte

var sample = Job[string, int]{Name: "sample", MemoryMB: 64, Timeout: time.Minute, Do: func(what string, parent Parent) (int, error) {
	switch what {
	case "copy":
		for _, file := range parent.Files {
			parent.Input = io.MultiReader(parent.Input, file)
		}
		n, err := io.Copy(parent.Output, parent.Input)
		return int(n), err
	case "ask":
		return Ask[int](parent, "ab") + Ask[int](parent, "cde"), nil
	case "environment":
		return len(os.Environ()), nil
	case "allocate":
		for {
			kept = append(kept, bytes.Repeat([]byte("x"), 1<<20))
		}
	case "hang":
		_, _ = parent.Output.Write([]byte("."))
		time.Sleep(time.Hour)
	case "panic":
		panic("at /a/host/path")
	}
	return 0, errors.New("no such thing")
}}

func TestMain(m *testing.M) {
	Main(sample)
	os.Exit(m.Run())
}

func TestAJobGetsItsStreamsAndAnswersButNoEnvironment(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(name, []byte("end"), 0o600))
	file, err := os.Open(name)
	require.NoError(t, err)
	defer file.Close()
	input := strings.Repeat("x", 1<<20)
	var output strings.Builder
	n, err := sample.Run(t.Context(), "copy", Call{Streams: Streams{Input: strings.NewReader(input), Files: []*os.File{file}, Output: &output}})
	require.NoError(t, err)
	assert.Equal(t, len(input)+3, n)
	assert.True(t, output.String() == input+"end")

	n, err = sample.Run(t.Context(), "ask", Call{Answer: Answering(func(text string) int { return len(text) })})
	require.NoError(t, err)
	assert.Equal(t, 5, n)

	n, err = sample.Run(t.Context(), "environment", Call{Streams: Streams{Input: strings.NewReader(input)}})
	require.NoError(t, err, "input may stay unread")
	assert.Zero(t, n)
}

func TestEachFailureIsNamed(t *testing.T) {
	run := func(what string, call Call) error {
		_, err := sample.Run(t.Context(), what, call)
		return err
	}
	assert.EqualError(t, run("other", Call{}), "no such thing")
	assert.EqualError(t, run("allocate", Call{}), "it ran out of memory: the limit is 64 MB")
	assert.EqualError(t, run("hang", Call{Timeout: 50 * time.Millisecond}), "it took too long: the limit is 50ms")
	assert.EqualError(t, run("panic", Call{}), "its process died (exit status 2)")

	broken := errors.New("broken")
	assert.ErrorIs(t, run("copy", Call{Streams: Streams{Input: iotest.ErrReader(broken)}}), broken)
	reader, writer := io.Pipe()
	reader.CloseWithError(broken)
	assert.ErrorIs(t, run("copy", Call{Streams: Streams{Input: strings.NewReader(strings.Repeat("x", 1<<20)), Output: writer}}), broken)

	_, err := Job[string, int]{Name: "unlisted"}.Run(t.Context(), "", Call{})
	assert.ErrorIs(t, err, ErrNotListed)
}

func TestAChildIsKilledWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	stopped := errors.New("stopped")
	started, output := io.Pipe()
	go func() {
		_, _ = started.Read(make([]byte, 1))
		stop(stopped)
	}()
	_, err := sample.Run(ctx, "hang", Call{Streams: Streams{Output: output}})
	assert.ErrorIs(t, err, stopped)
}

func TestAChildExitsWhenItsParentIsGone(t *testing.T) {
	started, output := io.Pipe()
	p, err := start(t.Context(), sample.command(), Streams{Output: output})
	require.NoError(t, err)
	to := gob.NewEncoder(p.stdin)
	require.NoError(t, errors.Join(to.Encode(header{MemoryBytes: 64 << 20}), to.Encode("hang")))
	_, err = started.Read(make([]byte, 1))
	require.NoError(t, err)

	require.NoError(t, p.stdin.Close())
	assert.EqualError(t, p.command.Wait(), "exit status 1")
	assert.NoError(t, p.end())
}

func TestOnePersonCannotTakeEverySlot(t *testing.T) {
	slots := NewSlots(2, 1)
	first, err := slots.Take("tg:1")
	require.NoError(t, err)
	_, err = slots.Take("tg:1")
	assert.ErrorIs(t, err, ErrPersonFull)
	second, err := slots.Take("tg:2")
	require.NoError(t, err)
	_, err = slots.Take("tg:3")
	assert.ErrorIs(t, err, errFull)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = slots.Wait(ended, "tg:3")
	assert.ErrorIs(t, err, context.Canceled)

	go first()
	third, err := slots.Wait(t.Context(), "tg:3")
	require.NoError(t, err)
	second()
	third()
	assert.Empty(t, slots.held)
}
