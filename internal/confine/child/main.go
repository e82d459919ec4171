package child

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"skillgate/internal/text/plaintext"
)

const (
	watchdogInterval = 20 * time.Millisecond
	niceness         = 10
	maxFailureLength = 2000
	parentGone       = "the parent is gone"
)

// listed holds the commands that this program's Main serves. Starting any other
// would run the whole program a second time.
var listed []string

// Servable is a Job of any types.
type Servable interface {
	command() string
	Serve()
}

// Main must be the first thing that main or TestMain calls. In a process that was
// started for one of the jobs, it does that job and exits. In any other it returns.
func Main(jobs ...Servable) {
	for _, job := range jobs {
		if len(os.Args) > 1 && os.Args[1] == job.command() {
			job.Serve()
		}
		listed = append(listed, job.command())
	}
}

// Serve does the job for the parent process, and exits.
func (j Job[Request, Result]) Serve() {
	// A signal to the whole process group is for the parent, which ends its children itself.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	from := gob.NewDecoder(os.Stdin)
	var first header
	var request Request
	if from.Decode(&first) != nil || from.Decode(&request) != nil {
		die("this command is for skillgate's own use")
	}
	parent := Parent{
		Streams: Streams{Input: os.NewFile(inputFD, "input"), Output: os.Stdout},
		to:      gob.NewEncoder(os.NewFile(messagesFD, "messages")),
		wanted:  make(chan any), decoded: make(chan struct{}),
	}
	for i := range first.Files {
		parent.Files = append(parent.Files, os.NewFile(uintptr(firstFileFD+i), "file"))
	}
	go parent.listen(from)

	var result Result
	err := confine(first.MemoryBytes)
	if err == nil {
		result, err = j.Do(request, parent)
	}
	if err != nil {
		parent.send(message{Kind: kindFailure, Failure: plaintext.Cut(err.Error(), maxFailureLength)})
	} else {
		parent.send(message{Kind: kindResult}, result)
	}
	os.Exit(0)
}

// Parent is a job's link to the process that started it.
type Parent struct {
	Streams
	to *gob.Encoder
	// wanted hands listen the place for an answer, and decoded says that it is filled.
	wanted  chan any
	decoded chan struct{}
}

// Ask sends a question to the parent process and waits for its answer. Only one goroutine may ask at a time.
func Ask[Answer, Question any](parent Parent, question Question) (answer Answer) {
	parent.send(message{Kind: kindQuestion}, question)
	parent.wanted <- &answer
	<-parent.decoded
	return answer
}

// listen ends the process when standard input closes, so no child outlives its parent.
func (p Parent) listen(from *gob.Decoder) {
	for {
		var announced bool
		if from.Decode(&announced) != nil || from.Decode(<-p.wanted) != nil {
			die(parentGone)
		}
		p.decoded <- struct{}{}
	}
}

func (p Parent) send(values ...any) {
	for _, value := range values {
		if err := p.to.Encode(value); err != nil {
			die(err.Error())
		}
	}
}

func confine(memoryBytes int64) error {
	// One core for the job, and one for the watchdog and the collector.
	runtime.GOMAXPROCS(2)
	// Chats come before jobs. On Linux a priority belongs to a thread.
	runtime.LockOSThread()
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, niceness)

	// The soft limit has garbage collected before the hard ones are reached.
	debug.SetMemoryLimit(memoryBytes * 3 / 4)
	go watchMemory(uint64(memoryBytes))
	return limitMemory(uint64(memoryBytes))
}

func watchMemory(limit uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	for {
		time.Sleep(watchdogInterval) // a ticker would read time.Local, which a job may set
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64()-samples[2].Value.Uint64() > limit {
			die(outOfMemory)
		}
	}
}

func die(reason string) {
	fmt.Fprintln(os.Stderr, reason)
	os.Exit(1)
}
