package lua

import (
	"time"

	"skillgate/internal/confine/child"
)

// scriptJob runs a script in a child process. Each call sets its limits from the config.
var scriptJob = child.Job[program, struct{}]{Name: "lua", Do: func(script program, parent child.Parent) (done struct{}, err error) {
	zone, err := time.LoadLocation(script.Timezone)
	if err != nil {
		return done, err
	}
	time.Local = zone
	return done, interpret(script, parentLink{parent})
}}

// parentLink gives a script what only the parent can do.
type parentLink struct{ child.Parent }
