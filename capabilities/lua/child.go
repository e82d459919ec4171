package lua

import (
	"time"

	"skillgate/internal/confine/child"
)

// ChildCommand is the first argument with which the running binary is started
// again for each script. Its main must then call RunChild before anything else.
const ChildCommand = "lua-child"

// scriptJob has no limits of its own: each call brings the operator's.
var scriptJob = child.Job[program, struct{}]{Name: "lua", Do: func(script program, parent child.Parent) (done struct{}, err error) {
	zone, err := time.LoadLocation(script.Timezone)
	if err != nil {
		return done, err
	}
	time.Local = zone
	return done, interpret(script, parentLink{parent})
}}

// RunChild runs one script for the parent process, and exits.
func RunChild() { scriptJob.Serve() }

// parentLink gives a script what only the parent can do.
type parentLink struct{ child.Parent }
