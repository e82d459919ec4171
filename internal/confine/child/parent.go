package child

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// maxCrashBytes is how much of a child's standard error is kept.
const maxCrashBytes = 16 << 10

// execute runs one process to its end, and decodes its result.
func execute(ctx context.Context, command string, call Call, request, result any) error {
	p, err := start(ctx, command, call.Streams)
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		slog.Error("a child process could not be started", "command", command, "error", err)
		return ErrStart
	}
	last, err := p.converse(call, request, result)
	streamErr := p.end()

	crash := string(p.stderr)
	switch {
	case streamErr != nil:
		return streamErr
	case err == nil && last.Kind == kindResult:
		return nil
	case err == nil:
		return errors.New(last.Failure)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case strings.Contains(crash, outOfMemory) || strings.Contains(crash, "cannot allocate memory"):
		return fmt.Errorf("%w: the limit is %d MB", ErrMemory, call.MemoryMB)
	}
	reason, _, _ := strings.Cut(crash, "\n")
	slog.Warn("a child process died", "command", command, "state", p.command.ProcessState, "reason", reason, "error", err)
	return fmt.Errorf("%w (%s)", ErrDied, p.command.ProcessState)
}

// process is the parent's side of a running child.
type process struct {
	command  *exec.Cmd
	stdin    io.WriteCloser
	messages *os.File
	stderr   head

	feeding sync.WaitGroup
	input   watchedReader
	output  watchedWriter
}

// start starts this binary again with an empty environment. It is killed when ctx ends.
func start(ctx context.Context, argument string, streams Streams) (*process, error) {
	binary, err := ownBinary()
	if err != nil {
		return nil, err
	}
	messages, childMessages, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childMessages.Close()
	childInput, input, err := os.Pipe()
	if err != nil {
		messages.Close()
		return nil, err
	}
	defer childInput.Close()

	command := exec.CommandContext(ctx, binary, argument)
	p := &process{command: command, messages: messages, input: watchedReader{from: streams.Input}, output: watchedWriter{to: streams.Output}}
	command.Args[0], command.Env, command.Dir = os.Args[0], []string{}, "/"
	command.Stderr, command.ExtraFiles = &p.stderr, append([]*os.File{childMessages, childInput}, streams.Files...)
	if streams.Output != nil {
		command.Stdout = &p.output
	}
	if p.stdin, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err != nil {
		messages.Close()
		input.Close()
		return nil, err
	}
	p.feeding.Go(func() {
		defer input.Close()
		if streams.Input != nil {
			_, _ = io.Copy(input, &p.input) // a child need not read all of it
		}
	})
	return p, nil
}

func ownBinary() (string, error) {
	if runtime.GOOS == "linux" {
		// This stays the running program when an upgrade replaces its file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// converse sends the request, answers the child's questions, and returns its last message.
func (p *process) converse(call Call, request, result any) (message, error) {
	to, from := gob.NewEncoder(p.stdin), gob.NewDecoder(p.messages)
	err := to.Encode(header{MemoryBytes: int64(call.MemoryMB) << 20, Files: len(call.Files)})
	if err == nil {
		err = to.Encode(request)
	}
	for err == nil {
		var next message
		if err := from.Decode(&next); err != nil || next.Kind == kindFailure {
			return next, err
		}
		if next.Kind == kindResult {
			return next, from.Decode(result)
		}
		var answer any
		if answer, err = call.Answer(from); err == nil {
			err = sendAnswer(to, answer)
		}
	}
	return message{}, err
}

// sendAnswer announces the answer first, so that the child can wait for one
// without knowing its type.
func sendAnswer(to *gob.Encoder, answer any) error {
	if err := to.Encode(true); err != nil {
		return err
	}
	return to.Encode(answer)
}

// end makes sure that the process is gone and all that it wrote has been read. It
// returns the error of the caller's Input or Output, which spoils any result.
func (p *process) end() error {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
	p.messages.Close()
	p.feeding.Wait()
	return errors.Join(p.input.err, p.output.err)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxCrashBytes-len(*h))]...)
	return len(p), nil
}

// watchedReader remembers a failed read.
type watchedReader struct {
	from io.Reader
	err  error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// watchedWriter remembers a failed write.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.to.Write(p)
	return n, w.err
}
