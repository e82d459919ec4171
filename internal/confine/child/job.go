// Package child runs work that cannot be bounded from within, such as parsing
// a stranger's file, in a process of its own. The process is this binary started
// again with an empty environment. It has caps on memory and time, is killed when
// its context ends, and exits when its parent does.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"skillgate/agent"
)

// maxQueueTime is how long a call waits for its turn to start a process.
const maxQueueTime = time.Minute

// The ways in which a call fails other than by its job's own error. Their texts
// are fit for a model.
var (
	ErrMemory  = errors.New("it ran out of memory")
	ErrTimeout = errors.New("it took too long")
	// ErrDied is a process that ended without a result: a panic, or a kill from outside.
	ErrDied      = errors.New("its process died")
	ErrBusy      = errors.New("too much other work is running: try again in a moment")
	ErrStart     = errors.New("its process could not be started: try again")
	ErrNotListed = errors.New("this program cannot start the process for it: its main must call app.RunChild first")
)

// Unfinished reports whether a call failed in one of those ways, so that the job gave no verdict on its input.
func Unfinished(err error) bool {
	return slices.ContainsFunc([]error{ErrMemory, ErrTimeout, ErrDied, ErrBusy, ErrStart, ErrNotListed}, func(way error) bool { return errors.Is(err, way) })
}

// running caps the processes of all jobs. There is one for the program, because
// what it protects is the machine.
var running = NewSlots(max(4, runtime.NumCPU()), max(2, runtime.NumCPU()/2))

// Job is one kind of work. Request and Result cross between the processes as gob
// values and are held in memory by both, so anything large goes through Streams.
type Job[Request, Result any] struct {
	// Name, followed by "-child", is the process's first argument.
	Name     string
	MemoryMB int
	Timeout  time.Duration
	// Do runs in the child. Only the text of its error reaches the parent.
	Do func(Request, Parent) (Result, error)
}

// Streams carry a job's large inputs and outputs. All are optional.
type Streams struct {
	// Input must not block for long, since a call waits for its last Read.
	Input io.Reader
	// Files are open in both processes, for formats that need to seek. They share
	// their offsets, so the child should use ReadAt.
	Files  []*os.File
	Output io.Writer
}

// Call is what one run of a job has beside its request.
type Call struct {
	// For names the person whose limit on child processes the run counts towards.
	For Person
	Streams
	// MemoryMB and Timeout replace the job's, unless they are zero.
	MemoryMB int
	Timeout  time.Duration
	// Answer replies to the job's calls of Ask.
	Answer Answerer
}

// Person is a platform and a user id, such as "tg:42".
type Person string

// PersonOf names the person for whom a tool runs.
func PersonOf(caller agent.Caller) Person {
	return Person(agent.PersonOf(caller.Session, caller.Speaker))
}

// Run waits for a free slot and does the job in a new process, which is gone when
// Run returns. If ctx ends first, the error is its cause.
func (j Job[Request, Result]) Run(ctx context.Context, request Request, call Call) (result Result, err error) {
	if !slices.Contains(listed, j.command()) {
		return result, ErrNotListed
	}
	queued, cancel := context.WithTimeoutCause(ctx, maxQueueTime, ErrBusy)
	defer cancel()
	release, err := running.Wait(queued, call.For)
	if err != nil {
		return result, err
	}
	defer release()
	return j.Exec(ctx, request, call)
}

// Exec is Run for a caller that caps the number of its processes itself, and
// that knows the program to serve the job.
func (j Job[Request, Result]) Exec(ctx context.Context, request Request, call Call) (result Result, err error) {
	call.MemoryMB = cmp.Or(call.MemoryMB, j.MemoryMB)
	timeout := cmp.Or(call.Timeout, j.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w: the limit is %s", ErrTimeout, timeout))
	defer cancel()
	err = execute(ctx, j.command(), call, request, &result)
	return result, err
}

func (j Job[Request, Result]) command() string { return j.Name + "-child" }
