package bottest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake"
)

// Home is an operator's folder, empty at first.
type Home struct {
	Dir string
	// Env is all the environment that commands get, besides PATH.
	Env []string
	// Binary, if set, is run in place of the checkout's.
	Binary string
	t      testing.TB
}

// NewHome returns a folder that is removed with the test.
func NewHome(t testing.TB) *Home { return &Home{Dir: t.TempDir(), t: t} }

// Write makes or replaces a file, in one step.
func (h *Home) Write(name, content string) {
	h.t.Helper()
	path := filepath.Join(h.Dir, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(h.t, os.WriteFile(path+".new", []byte(content), 0o600))
	require.NoError(h.t, os.Rename(path+".new", path))
}

// Read returns a file's content.
func (h *Home) Read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(filepath.Join(h.Dir, name))
	require.NoError(h.t, err)
	return string(content)
}

// Command prepares a run of the binary in the folder. It is killed when ctx ends.
func (h *Home) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, cmp.Or(h.Binary, Binary(h.t)), args...)
	command.Dir = h.Dir
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}, h.Env...)
	return command
}

// Result is what a command left behind.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end, with nothing on its standard input.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.Pipe("", args...)
}

// Pipe runs a command to its end on the given input.
func (h *Home) Pipe(input string, args ...string) Result {
	h.t.Helper()
	Binary(h.t) // the build is not part of the wait
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := h.Command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(h.t, err)
	}
	require.NoError(h.t, ctx.Err(), "skillgate %s did not end\n%s", args, &stderr)
	require.NotContains(h.t, stderr.String(), "DATA RACE")
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// MustRun returns the standard output of a command that has to succeed.
func (h *Home) MustRun(args ...string) string {
	h.t.Helper()
	result := h.Run(args...)
	require.Zero(h.t, result.Code, "skillgate %s\n%s%s", args, result.Stdout, result.Stderr)
	return result.Stdout
}

// Process is a command that runs in the background. It is killed with the test.
type Process struct {
	fake.Signal
	Pid int
	// Exited closes once the process is gone.
	Exited <-chan struct{}

	t       testing.TB
	command *exec.Cmd
	stderr  syscall.RawConn
	mu      sync.Mutex
	log     strings.Builder
}

// Start runs a command that Command has prepared, and keeps its standard error as the log.
func (h *Home) Start(command *exec.Cmd) *Process {
	h.t.Helper()
	exited := make(chan struct{})
	p := &Process{t: h.t, command: command, Exited: exited}
	stderr, written, err := os.Pipe()
	require.NoError(h.t, err)
	defer written.Close()
	p.stderr, err = stderr.SyscallConn()
	require.NoError(h.t, err)
	command.Stderr = written
	require.NoError(h.t, command.Start())
	p.Pid = command.Process.Pid
	go func() {
		defer stderr.Close()
		_ = p.stderr.Read(p.drain) // it ends with the pipe
		_ = command.Wait()         // Stop looks at the status
		close(exited)
		p.Notify()
	}()
	h.t.Cleanup(func() {
		p.Crash()
		assert.NotContains(h.t, p.Log(), "DATA RACE")
		assert.NotContains(h.t, p.Log(), "panic")
		if log := p.Log(); h.t.Failed() {
			h.t.Logf("log of process %d:\n%s", p.Pid, log[max(0, len(log)-6000):])
		}
	})
	return p
}

// Serve starts `skillgate serve`.
func (h *Home) Serve(args ...string) *Process {
	h.t.Helper()
	return h.Start(h.Command(context.Background(), append([]string{"serve"}, args...)...))
}

// Write adds to the log.
func (p *Process) Write(output []byte) (int, error) {
	defer p.Notify()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(output)
}

// drain moves what waits in the pipe to the log, and reports whether the pipe has ended.
func (p *Process) drain(pipe uintptr) (ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var output [4096]byte
	for {
		n, err := syscall.Read(int(pipe), output[:])
		if n <= 0 {
			return err == nil
		}
		p.log.Write(output[:n])
		p.Notify()
	}
}

// Log returns all that the process has written to its standard error by now. So a test
// that has seen an answer also sees the lines that were logged before it was sent.
func (p *Process) Log() string {
	_ = p.stderr.Control(func(pipe uintptr) { p.drain(pipe) }) // a pipe that is closed has been drained
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// AwaitLog waits for a regular expression to match the log, and returns its groups.
func (p *Process) AwaitLog(pattern string) []string {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	Await(p.t, p, "the log to match "+pattern, func() bool { return p.gone() || expression.MatchString(p.Log()) })
	require.Regexp(p.t, expression, p.Log(), "the process has exited")
	return expression.FindStringSubmatch(p.Log())
}

// URL returns the base URL of the listener of "http.listen" or "http.metrics_listen".
func (p *Process) URL(key string) string {
	p.t.Helper()
	return "http://" + p.AwaitLog(`key=` + regexp.QuoteMeta(key) + ` address=(\S+)\n`)[1]
}

func (p *Process) gone() bool {
	select {
	case <-p.Exited:
		return true
	default:
		return false
	}
}

// Send sends a signal.
func (p *Process) Send(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Send(syscall.SIGTERM)
	Await(p.t, p, "the process to exit", p.gone)
	require.Zero(p.t, p.command.ProcessState.ExitCode())
}

// Crash sends SIGKILL, and waits until the process is gone.
func (p *Process) Crash() {
	_ = p.command.Process.Kill() // it may be gone already
	<-p.Exited
}
