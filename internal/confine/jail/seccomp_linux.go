package jail

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

const (
	// The offsets in struct seccomp_data, on a little-endian machine.
	numberOffset, archOffset, firstArgumentOffset = 0, 4, 16
	// x32Calls marks a second numbering of amd64's system calls.
	x32Calls = 0x40000000
)

// refusedCalls lists system calls by the error that they get.
func refusedCalls() map[unix.Errno][]uint32 {
	return map[unix.Errno][]uint32{
		// These reach other processes, mounts and namespaces, or much of the kernel.
		unix.EPERM: {
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
			unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL, unix.SYS_OPEN_BY_HANDLE_AT,
			unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR,
			unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_UNSHARE, unix.SYS_SETNS,
		},
		// io_uring would get round this filter, and the others hold memory that no process is
		// charged for. Programs do without a call that the kernel seems to lack.
		unix.ENOSYS: {
			unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
			unix.SYS_MEMFD_CREATE, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
		},
		// It can claim a whole disk at once, whatever the limit on a file's size.
		unix.EOPNOTSUPP: {unix.SYS_FALLOCATE},
	}
}

// seccompFilter returns the BPF program that bubblewrap loads.
func seccompFilter() []byte {
	var program []unix.SockFilter
	load := func(offset uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	verdict := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	returnIf := func(comparison uint16, value, action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jf: 1}, verdict(action))
	}
	returnUnless := func(value, action uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: 1}, verdict(action))
	}

	arch := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		arch = unix.AUDIT_ARCH_AARCH64
	}
	load(archOffset)
	returnUnless(arch, unix.SECCOMP_RET_KILL_PROCESS)
	load(numberOffset)
	returnIf(unix.BPF_JGE, x32Calls, unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))
	for errno, calls := range refusedCalls() {
		for _, call := range calls {
			returnIf(unix.BPF_JEQ, call, unix.SECCOMP_RET_ERRNO|uint32(errno))
		}
	}
	returnUnless(unix.SYS_SOCKET, unix.SECCOMP_RET_ALLOW)
	// A network namespace does not confine every kind of socket.
	load(firstArgumentOffset)
	for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		returnIf(unix.BPF_JEQ, family, unix.SECCOMP_RET_ALLOW)
	}
	program = append(program, verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EAFNOSUPPORT)))
	encoded, _ := binary.Append(nil, binary.NativeEndian, program) // its fields have fixed sizes
	return encoded
}
