// Package jail runs a shell command under bubblewrap, with seccomp and rlimits.
// There is no way to run one without them: where they do not work, New fails.
package jail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// What a command finds inside.
const (
	WorkDir   = "/work"
	skillsDir = "/skills"
	// ProxyAddress is the only address at which anything outside answers.
	ProxyAddress = "127.0.0.1:3128"
)

const (
	initCommand  = "shell-child"
	probeTimeout = 30 * time.Second
)

// The limits for which Run ends a command, and its failure to start one.
var (
	ErrMemory    = errors.New("it used too much memory")
	ErrProcesses = errors.New("it started too many processes")
	ErrStart     = errors.New("the sandbox could not be started")
)

// served records that this program calls Main. Any other would run whole inside the sandbox.
var served bool

// Main must be called first in main. As a sandbox's first process, it runs the
// command and exits. In any other process it returns.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == initCommand {
		os.Exit(runInit())
	}
	served = true
}

// Options holds what is the same for every command.
type Options struct {
	// Mounts are read-only folders beside the system's. Their bin is on PATH.
	Mounts []string
	// Private holds the files and folders that no mount may show.
	Private []string
	// MemoryMB limits each process and all of them together. TmpMB is the size of /tmp, and of /dev/shm.
	MemoryMB, TmpMB int
	// MaxProcesses counts threads too.
	MaxProcesses int
}

// Command is one run.
type Command struct {
	Script string
	// Env holds NAME=value pairs, beside PATH, HOME and the like.
	Env []string
	// Work is the host's folder that is writable as WorkDir. It may be empty.
	Work string
	// Hidden, if set, is a folder in Work of which the command sees only the folders in Unhidden.
	// Both are relative to Work, and are no links.
	Hidden   string
	Unhidden []string
	// Skills maps a name under skillsDir to the host's folder.
	Skills map[string]string
	// Files maps a path inside to the content of a read-only file.
	Files        map[string][]byte
	MaxFileBytes int64
	// Input, if set, is the standard input. Reading it must not block for long.
	Input io.Reader
	// Output gets standard output and standard error.
	Output io.Writer
	// Proxy, if set, serves ProxyAddress in a goroutine until its listener is closed.
	Proxy func(net.Listener)
}

// Unavailable says why there can be no sandbox here, and what the operator can do.
type Unavailable struct{ Reason, Advice string }

func (u *Unavailable) Error() string { return u.Reason }

// Jail starts sandboxes. It is safe for concurrent use.
type Jail struct {
	options Options
	bwrap   string
	// lacking remembers the answers of Lacks.
	lacking sync.Map
}

// New checks the machine and the mounts, and tries a command. Its error is an *Unavailable.
func New(ctx context.Context, options Options) (*Jail, error) {
	bwrap, err := findBubblewrap()
	if err != nil {
		return nil, err
	}
	if err := options.checkMounts(); err != nil {
		return nil, err
	}
	j := &Jail{options: options, bwrap: bwrap}
	if _, err := j.Missing(ctx, nil); err != nil {
		return nil, &Unavailable{
			"a trial command failed: " + err.Error(),
			"It needs bubblewrap 0.8 or later, and user namespaces. docs/shell.md says how to allow those under systemd, Docker and AppArmor.",
		}
	}
	return j, nil
}

// findBubblewrap makes the checks of the machine that start nothing.
func findBubblewrap() (string, error) {
	bwrap, err := exec.LookPath("bwrap")
	switch {
	case runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64":
		return "", &Unavailable{"its sandbox needs Linux on amd64 or arm64", "Run Skillgate in a Linux machine or container."}
	case os.Getuid() == 0 || os.Geteuid() == 0:
		return "", &Unavailable{"Skillgate runs as root, whose processes the kernel does not limit", "Run it as a user of its own, as deploy/README.md shows."}
	case err != nil:
		return "", &Unavailable{"bubblewrap (bwrap) is not on PATH", "Install bubblewrap 0.8 or later, from your distribution or conda-forge."}
	case !served:
		return "", &Unavailable{"this program cannot start the sandbox's first process", "Call app.RunChild first in its main."}
	}
	return bwrap, nil
}

// Options returns what the jail was made with.
func (j *Jail) Options() Options { return j.options }

// Missing returns those of the programs that a command would not find.
func (j *Jail) Missing(ctx context.Context, programs []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var output strings.Builder
	code, err := j.Run(ctx, Command{
		Script: `set -f; for name in $PROGRAMS; do command -v -- "$name" >/dev/null || echo "$name"; done`,
		Env:    []string{"PROGRAMS=" + strings.Join(programs, " ")}, Output: &output,
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("exit code %d: %s", code, strings.TrimSpace(output.String()))
	}
	return strings.Fields(output.String()), err
}

// Lacks reports whether a command would not find a program. It asks a sandbox once for each, and in doubt says no.
func (j *Jail) Lacks(program string) bool {
	if known, asked := j.lacking.Load(program); asked {
		return known.(bool)
	}
	missing, err := j.Missing(context.Background(), []string{program})
	lacks := err == nil && len(missing) > 0
	j.lacking.Store(program, lacks)
	return lacks
}

func (o Options) checkMounts() error {
	for _, mount := range o.Mounts {
		if info, err := os.Stat(mount); err != nil || !info.IsDir() {
			return &Unavailable{mount + " in shell.mounts is not a folder that can be read", "Make it one, or take it out of shell.mounts."}
		}
		taken := within("/tmp", mount)
		for _, place := range []string{WorkDir, skillsDir, "/proc", "/dev"} {
			taken = taken || within(mount, place)
		}
		if taken {
			return &Unavailable{mount + " in shell.mounts is a place that the sandbox has its own use for", "Mount a folder elsewhere, such as /opt/venv."}
		}
	}
	for _, shown := range append(systemPaths(), o.Mounts...) {
		for _, private := range o.Private {
			if a, b := realPath(shown), realPath(private); within(a, b) || within(b, a) {
				return &Unavailable{
					fmt.Sprintf("commands would see %s, which overlaps Skillgate's own %s", shown, private),
					"Keep the config, secret files and data apart from /usr and from the folders in shell.mounts.",
				}
			}
		}
	}
	return nil
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// realPath follows the links in the part of an absolute path that exists.
func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
	} else if err != nil {
		return path
	}
	return resolved
}
