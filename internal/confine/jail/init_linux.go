package jail

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	controlFD = 3
	niceness  = 10
	// launcher waits for a line, which comes once its limits are set, and then becomes the command's shell.
	// The command's input is its descriptor 3.
	launcher = `read -r line && exec "$(command -v bash || echo sh)" -c "$1" bash <&3 3<&-`
)

// request is what the sandbox's first process is told.
type request struct {
	Script string
	Env    []string
	// Limits holds rlimits by their resource.
	Limits map[int]uint64
}

// runInit is process 1 of the sandbox. When it returns, the kernel kills all the
// others. It does so when the command ends, and when Skillgate closes the control socket or dies.
func runInit() (exitCode int) {
	control := os.NewFile(controlFD, "control")
	pid, err := startCommand(control)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	go func() {
		_, _ = io.Copy(io.Discard, control)
		os.Exit(killedCode)
	}()
	for {
		var status syscall.WaitStatus
		if ended, _ := syscall.Wait4(-1, &status, 0, nil); ended != pid {
			continue // an orphan
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

func startCommand(control *os.File) (pid int, err error) {
	var r request
	if os.Getpid() != 1 || json.NewDecoder(control).Decode(&r) != nil {
		return 0, fmt.Errorf("%s is for skillgate's own use", initCommand)
	}
	if err := shield(); err != nil {
		return 0, err
	}
	waiting, release, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer waiting.Close()
	defer release.Close()
	syscall.Umask(0o022)
	pid, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", launcher, "sh", r.Script}, &syscall.ProcAttr{
		Env: r.Env, Files: []uintptr{waiting.Fd(), 1, 1, 0}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return 0, fmt.Errorf("start /bin/sh: %w", err)
	}
	// Only now, or the command would inherit it.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if err := limit(pid, r.Limits); err != nil {
		return 0, err
	}
	if err := sendHandles(); err != nil {
		return 0, err
	}
	_, err = release.WriteString("\n")
	return pid, err
}

// shield stops the command from reading this process's memory and open files.
func shield() error {
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor >= controlFD {
			syscall.CloseOnExec(descriptor)
		}
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

func limit(pid int, limits map[int]uint64) error {
	for resource, most := range limits {
		var former unix.Rlimit
		if err := unix.Getrlimit(resource, &former); err != nil {
			return err
		}
		most = min(most, former.Max)
		if err := unix.Prlimit(pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil); err != nil {
			return fmt.Errorf("set rlimit %d: %w", resource, err)
		}
	}
	// Chats come before commands, for the processor and when memory runs out.
	_ = unix.Setpriority(unix.PRIO_PROCESS, pid, niceness)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	return nil
}

// sendHandles hands Skillgate a listener in the sandbox's network, so that the
// proxy needs no port of the host, and the sandbox's /proc to watch.
func sendHandles() error {
	listener, err := net.Listen("tcp4", ProxyAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer socket.Close()
	proc, err := os.Open("/proc")
	if err != nil {
		return err
	}
	defer proc.Close()
	return unix.Sendmsg(controlFD, []byte{0}, unix.UnixRights(int(socket.Fd()), int(proc.Fd())), nil, 0)
}
