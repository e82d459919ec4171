package lua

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
	"time"

	"skillgate/agent"
)

// execution is one run of a script for a caller.
type execution struct {
	caller  agent.Caller
	program program
	timeout time.Duration
	printed output
}

// execute runs the script in a process of its own, which is gone when it
// returns. If ctx ends first, the error is its cause.
func (r *Runner) execute(ctx context.Context, run *execution) error {
	ctx, cancel := context.WithTimeoutCause(ctx, run.timeout, fmt.Errorf("the script timed out: it was stopped after %s", run.timeout))
	defer cancel()
	child, err := startChild(ctx, &run.printed)
	if ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return unavailable("start the script", err)
	}
	finish, err := r.converse(ctx, child, run)
	child.end()

	crash := child.stderr.String()
	switch {
	case err == nil && finish.Data == "":
		return nil
	case err == nil:
		return errors.New(finish.Data)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case strings.Contains(crash, outOfMemory) || strings.Contains(crash, "cannot allocate memory"):
		return fmt.Errorf("the script ran out of memory: the limit is %d MB", r.options.MemoryMB)
	}
	reason, _, _ := strings.Cut(crash, "\n")
	slog.Warn("a Lua process died", "session", run.caller.Session, "state", child.command.ProcessState, "reason", reason)
	// The Go runtime can crash without saying why when the kernel refuses it memory.
	return fmt.Errorf("the script's process died (%s); most likely it ran out of memory: the limit is %d MB", child.command.ProcessState, r.options.MemoryMB)
}

// converse sends the program and serves the script's requests until its last.
func (r *Runner) converse(ctx context.Context, child *childProcess, run *execution) (request, error) {
	input, requests := gob.NewEncoder(child.stdin), gob.NewDecoder(child.requests)
	err := input.Encode(run.program)
	for err == nil {
		var asked request
		if err := requests.Decode(&asked); err != nil || asked.Op == opFinish {
			return asked, err
		}
		answer, refusal := r.serveFiles(ctx, run.caller, asked)
		if refusal != nil {
			answer = reply{Error: refusal.Error()}
		}
		err = input.Encode(answer)
	}
	return request{}, err
}

type childProcess struct {
	command  *exec.Cmd
	stdin    io.WriteCloser
	requests *os.File
	stderr   output
}

// startChild starts this binary again with an empty environment. It is killed when ctx ends.
func startChild(ctx context.Context, stdout io.Writer) (*childProcess, error) {
	binary, err := ownBinary()
	if err != nil {
		return nil, err
	}
	requests, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	command := exec.CommandContext(ctx, binary, ChildCommand)
	child := &childProcess{command: command, requests: requests}
	command.Args[0], command.Env, command.Dir = os.Args[0], []string{}, "/"
	command.Stdout, command.Stderr, command.ExtraFiles = stdout, &child.stderr, []*os.File{childEnd}
	if child.stdin, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err != nil {
		requests.Close()
		return nil, err
	}
	return child, nil
}

func ownBinary() (string, error) {
	if runtime.GOOS == "linux" {
		// This stays the running program when an upgrade replaces its file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// end makes sure that the process is gone and all that it printed has been read.
func (c *childProcess) end() {
	_ = c.command.Process.Kill()
	_ = c.command.Wait()
	c.requests.Close()
}
