package lua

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
)

// ChildCommand is the first argument with which the running binary is started
// again for each script. Its main must then call RunChild before anything else.
const ChildCommand = "lua-child"

const (
	watchdogInterval = 20 * time.Millisecond
	niceness         = 10
)

// RunChild runs one script for the parent process, and exits.
func RunChild() {
	// A signal to the whole process group is for the parent, which ends its scripts itself.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	input := gob.NewDecoder(os.Stdin)
	var script program
	if err := input.Decode(&script); err != nil {
		die("this command is for skillgate's own use")
	}
	link := parentLink{gob.NewEncoder(os.NewFile(requestsFD, "requests")), make(chan reply)}
	go link.listen(input)

	finish := request{Op: opFinish}
	err := confine(script)
	if err == nil {
		err = interpret(script, link)
	}
	if err != nil {
		finish.Data = fmt.Sprintf("%.2000s", err)
	}
	link.send(finish)
	os.Exit(0)
}

func confine(script program) error {
	zone, err := time.LoadLocation(script.Timezone)
	if err != nil {
		return err
	}
	time.Local = zone

	// One core for the script, and one for the watchdog and the collector.
	runtime.GOMAXPROCS(2)
	// Chats come before scripts. On Linux a priority belongs to a thread.
	runtime.LockOSThread()
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, niceness)

	// The soft limit has garbage collected before the hard ones are reached.
	debug.SetMemoryLimit(script.MemoryBytes * 3 / 4)
	go watchMemory(uint64(script.MemoryBytes))
	return limitMemory(uint64(script.MemoryBytes))
}

func watchMemory(limit uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	for range time.Tick(watchdogInterval) {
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

// parentLink is the child's end of the protocol.
type parentLink struct {
	requests *gob.Encoder
	replies  chan reply
}

// listen ends the process when standard input closes, so no script outlives its parent.
func (p parentLink) listen(input *gob.Decoder) {
	for {
		var answer reply
		if err := input.Decode(&answer); err != nil {
			die("the parent is gone")
		}
		p.replies <- answer
	}
}

func (p parentLink) send(r request) {
	if err := p.requests.Encode(r); err != nil {
		die("the parent is gone")
	}
}
