package mcp

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// stopGrace is the time between closing a child's input, SIGTERM and SIGKILL.
	stopGrace = time.Second
	maxStderr = 2048
)

// child is a server's process. It leads a process group, so that whatever a
// launcher such as npx starts ends with it.
type child struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	stderr        tail
	writeTimeout  time.Duration
	exited        chan struct{}
}

func startChild(server serverSettings, dir string) (*child, error) {
	c := &child{cmd: exec.Command(server.Command, server.Args...), writeTimeout: server.Timeout, exited: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env = dir, environment(server.Env)
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.cmd.Stderr, c.cmd.WaitDelay = &c.stderr, stopGrace

	// The pipes are ours, since Cmd.Wait would close its own with an answer still unread.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer childOut.Close()
	c.stdin, c.stdout, c.cmd.Stdin, c.cmd.Stdout = stdin, stdout, childIn, childOut
	if err := c.cmd.Start(); err != nil {
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	go func() {
		_ = c.cmd.Wait() // lastWords reports how it ended
		c.signal(syscall.SIGKILL)
		close(c.exited)
	}()
	return c, nil
}

// environment is never nil, which would pass on all of ours.
func environment(configured map[string]string) []string {
	env := []string{}
	for _, name := range []string{"PATH", "HOME"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range configured {
		env = append(env, name+"="+value)
	}
	return env
}

// Write gives up on a child that has stopped reading.
func (c *child) Write(message []byte) (int, error) {
	if err := c.stdin.SetWriteDeadline(time.Now().Add(c.writeTimeout)); err != nil {
		return 0, err
	}
	return c.stdin.Write(message)
}

// Close closes the child's input, which asks it to exit.
func (c *child) Close() error { return c.stdin.Close() }

func (c *child) stop() {
	defer c.stdout.Close()
	c.Close()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-c.exited:
			return
		case <-time.After(stopGrace):
			c.signal(signal)
		}
	}
	<-c.exited
}

func (c *child) signal(signal syscall.Signal) {
	_ = syscall.Kill(-c.cmd.Process.Pid, signal) // fails when nobody is left
}

// lastWords waits for a child that is being stopped, and says how it ended.
func (c *child) lastWords() string {
	<-c.exited
	return fmt.Sprintf("%s; stderr: %s", c.cmd.ProcessState, bytes.TrimSpace(c.stderr.kept))
}

// tail keeps the end of a stream. It starts at a whole word, because half a
// secret would not be recognised and hidden.
type tail struct {
	kept    []byte
	midWord bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - maxStderr; extra > 0 {
		t.kept, t.midWord = t.kept[extra:], true
	}
	if t.midWord {
		end := bytes.IndexAny(t.kept, " \n")
		if t.midWord = end < 0; t.midWord {
			end = len(t.kept)
		}
		t.kept = t.kept[end:]
	}
	return len(p), nil
}
