package jail

import (
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const maxOpenFiles = 4096

// arguments lays the sandbox out. It starts empty, so what is not named here is not there.
func (j *Jail) arguments(command Command, passed *inherited) []string {
	tmpBytes := strconv.Itoa(j.options.TmpMB << 20)
	arguments := slices.Concat([]string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox",
		"--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1", "--seccomp", passed.data(seccompFilter()),
		"--proc", "/proc", "--dev", "/dev", "--size", tmpBytes, "--tmpfs", "/dev/shm", "--remount-ro", "/dev",
		"--size", tmpBytes, "--tmpfs", "/tmp", "--dir", WorkDir, "--dir", skillsDir,
	}, systemArguments())
	files := map[string][]byte{
		"/etc/passwd": []byte("user:x:1000:1000::/tmp:/bin/sh\n"),
		"/etc/group":  []byte("user:x:1000:\n"),
		"/etc/hosts":  []byte("127.0.0.1 localhost sandbox\n"),
	}
	maps.Copy(files, command.Files)
	for name, content := range files {
		arguments = append(arguments, "--file", passed.data(content), name)
	}
	for _, mount := range j.options.Mounts {
		arguments = append(arguments, "--ro-bind", mount, mount)
	}
	for name, folder := range command.Skills {
		arguments = append(arguments, "--ro-bind-try", folder, path.Join(skillsDir, name))
	}
	if command.Work != "" {
		arguments = append(arguments, "--bind", command.Work, WorkDir)
	}
	if command.Hidden != "" {
		arguments = append(arguments, "--tmpfs", path.Join(WorkDir, command.Hidden))
		for _, folder := range command.Unhidden {
			arguments = append(arguments, "--bind", path.Join(command.Work, folder), path.Join(WorkDir, folder))
		}
		arguments = append(arguments, "--remount-ro", path.Join(WorkDir, command.Hidden))
	}
	return append(arguments, "--remount-ro", "/", "--chdir", WorkDir)
}

func (j *Jail) request(command Command) request {
	var folders []string
	for _, mount := range j.options.Mounts {
		folders = append(folders, path.Join(mount, "bin"))
	}
	searchPath := strings.Join(append(folders, "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", aliasDir), ":")
	return request{
		Script: command.Script,
		Env:    append([]string{"PATH=" + searchPath, "HOME=/tmp", "TMPDIR=/tmp", "USER=user", "LANG=C.UTF-8", "TERM=dumb"}, command.Env...),
		Limits: map[int]uint64{
			// RLIMIT_AS would stop Node and Java, which reserve far more than they use.
			unix.RLIMIT_DATA:   uint64(j.options.MemoryMB) << 20,
			unix.RLIMIT_NPROC:  uint64(j.options.MaxProcesses),
			unix.RLIMIT_FSIZE:  uint64(command.MaxFileBytes),
			unix.RLIMIT_NOFILE: maxOpenFiles,
			unix.RLIMIT_CORE:   0,
		},
	}
}

// inherited gathers the open files that bubblewrap is started with, and any failure to open one.
type inherited struct {
	files []*os.File
	err   error
}

// add returns the number that the file will have in bubblewrap.
func (i *inherited) add(file *os.File, err error) string {
	i.files, i.err = append(i.files, file), errors.Join(i.err, err)
	return strconv.Itoa(controlFD + len(i.files) - 1)
}

// data adds a file that exists only in memory.
func (i *inherited) data(content []byte) string {
	descriptor, err := unix.MemfdCreate("data", unix.MFD_CLOEXEC)
	if err != nil {
		return i.add(nil, err)
	}
	file := os.NewFile(uintptr(descriptor), "data")
	_, err = file.WriteAt(content, 0)
	return i.add(file, err)
}

func (i *inherited) close() {
	for _, file := range i.files {
		file.Close()
	}
}
