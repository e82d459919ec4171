package jail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// killAfter is how long the sandbox has to end by itself before bubblewrap is killed.
	killAfter = 2 * time.Second
	// killedCode is how a shell reports SIGKILL.
	killedCode = 128 + int(syscall.SIGKILL)
)

// Run runs a command, and returns its exit code once all of its processes are gone.
// The error is ErrMemory, ErrProcesses or the cause of ctx for a command that was
// ended. One that wraps ErrStart may name the host's paths.
func (j *Jail) Run(ctx context.Context, command Command) (exitCode int, err error) {
	// The kernel kills bubblewrap when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var complaints strings.Builder
	process := exec.CommandContext(ctx, j.bwrap)
	process.Stdin, process.Stdout, process.Stderr = command.Input, command.Output, &complaints
	control, err := j.start(process, command)
	if err != nil {
		return killedCode, startError(ctx, err)
	}
	defer control.Close()

	var helpers sync.WaitGroup
	listener, proc, err := handshake(control, j.request(command))
	if err != nil {
		control.Close()
		_ = process.Wait()
		return killedCode, startError(ctx, fmt.Errorf("%s (%w)", strings.TrimSpace(complaints.String()), err))
	}
	defer proc.Close()
	helpers.Go(func() { j.watch(ctx, proc, stop) })
	if command.Proxy != nil {
		helpers.Go(func() { command.Proxy(listener) })
	}
	_ = process.Wait() // the state says it all
	err = context.Cause(ctx)
	stop(nil)
	listener.Close()
	helpers.Wait()
	if exitCode = process.ProcessState.ExitCode(); exitCode < 0 {
		exitCode = killedCode
	}
	return exitCode, err
}

func startError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", ErrStart, err)
}

// start starts bubblewrap. The sandbox lasts as long as the returned socket is open.
func (j *Jail) start(process *exec.Cmd, command Command) (*net.UnixConn, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "control")
	defer ours.Close()
	var passed inherited
	defer passed.close()
	passed.add(os.NewFile(uintptr(pair[1]), "control"), nil) // it is controlFD
	binary := passed.add(os.Open("/proc/self/exe"))
	// In a file, the host's paths stay out of the list of processes.
	arguments := passed.data([]byte(strings.Join(j.arguments(command, &passed), "\x00") + "\x00"))
	if passed.err != nil {
		return nil, passed.err
	}
	control, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	process.Args = append(process.Args, "--args", arguments, "/proc/self/fd/"+binary, initCommand)
	process.Env, process.Dir, process.ExtraFiles = []string{}, "/", passed.files
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal's Ctrl-C is for Skillgate alone
	process.Cancel, process.WaitDelay = control.Close, killAfter
	if err := process.Start(); err != nil {
		control.Close()
		return nil, err
	}
	return control.(*net.UnixConn), nil
}

// handshake sends the request, and receives the proxy's listener and the sandbox's /proc.
func handshake(control *net.UnixConn, r request) (net.Listener, *os.File, error) {
	if err := json.NewEncoder(control).Encode(r); err != nil {
		return nil, nil, err
	}
	rights := make([]byte, unix.CmsgSpace(2*4))
	_, size, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return nil, nil, errors.New("its first process did not answer")
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) != 2 {
		return nil, nil, errors.New("too many files are open")
	}
	socket, proc := os.NewFile(uintptr(descriptors[0]), "listener"), os.NewFile(uintptr(descriptors[1]), "proc")
	defer socket.Close()
	listener, err := net.FileListener(socket)
	if err != nil {
		proc.Close()
		return nil, nil, err
	}
	return listener, proc, nil
}
