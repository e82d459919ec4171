// Package lua runs a session's Lua scripts, at once or as background jobs. The
// interpreter cannot be bounded from within, so each script gets a process of its own.
package lua

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// These limit the scripts that turns of one process wait for at once.
const (
	maxDirectRuns          = 16
	maxDirectRunsPerPerson = 4
)

const defaultJobsPerPerson = 8

//go:embed cap_lua_run.md
var document string

// runnerOptions holds what scripts work with, and their limits. All but Location and MaxJobsPerPerson are required.
type runnerOptions struct {
	Sandbox *sandbox.Sandbox
	Store   *store.Store
	// MayUse reports whether a group is open to a caller. Scripts reach files only through cap_files.
	MayUse func(ctx context.Context, caller agent.Caller, group string) (bool, error)
	// Location is the zone of os.date and os.time. Nil is UTC.
	Location *time.Location

	MemoryMB int
	// Timeout is the longest direct run, and JobTimeout the longest job.
	Timeout, JobTimeout        time.Duration
	MaxJobsPerSession, MaxJobs int
	// MaxJobsPerPerson, if zero, is 8 or MaxJobsPerSession, whichever is more.
	MaxJobsPerPerson int
}

// runner owns this process's scripts. Keep one for the life of the process.
type runner struct {
	options    runnerOptions
	directRuns *child.Slots

	// life is the parent of every job's context, and ends at shutdown.
	life     context.Context
	shutDown context.CancelFunc
	working  sync.WaitGroup

	mu sync.Mutex
	// stops ends each job that this process owns, by id.
	stops map[string]context.CancelCauseFunc
}

// newRunner makes a runner. A process that lets jobs start must also call Run.
func newRunner(options runnerOptions) *runner {
	options.MaxJobsPerPerson = cmp.Or(options.MaxJobsPerPerson, max(defaultJobsPerPerson, options.MaxJobsPerSession))
	r := &runner{options: options, directRuns: child.NewSlots(maxDirectRuns, maxDirectRunsPerPerson), stops: map[string]context.CancelCauseFunc{}}
	r.life, r.shutDown = context.WithCancel(context.Background())
	return r
}

// Group returns the group cap_lua, with its skill cap_lua_run.
func (r *runner) Group() capabilities.Group {
	anObject := jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{}}
	return capabilities.Group{
		Name:            "cap_lua",
		OpenToOutsiders: true,
		Skill:           capabilities.Skill{ID: "cap_lua_run", Summary: "Compute with Lua scripts, also as background jobs", Document: document, Chinese: "编写并运行 Lua 脚本，用于计算或后台作业"},
		Guard:           r.guard,
		Tools: []capabilities.Tool{
			capabilities.Define("lua_write_script", "Create or replace a Lua script.", r.writeScript).Changing(r.options.Sandbox, capabilities.OwnWords, "path").SafeToRepeat(),
			capabilities.Define("lua_list_scripts", "List this chat's Lua scripts.", r.listScripts).WithEffect(capabilities.InChat, capabilities.OutsideText).OnlyReads().SafeToRepeat(),
			r.runningScript(capabilities.Define("lua_run_script", "Run a script and return what it prints.", r.runScript).Quoting(agent.QuotesAnyFile).OfferAs("args", anObject)),
			r.runningScript(capabilities.Define("lua_run_script_async", "Start a script as a job, which reports to this chat when it ends.", r.startJob).OfferAs("args", anObject)),
			capabilities.Define("lua_list_async_jobs", "List this chat's running and recent jobs.", r.listJobs).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesJobs).OnlyReads().SafeToRepeat(),
			capabilities.Define("lua_get_async_job", "Show a job's status and output.", r.getJob).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesJobs).OnlyReads().SafeToRepeat(),
			capabilities.Define("lua_stop_async_job", "Stop a job.", r.stopJob).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesJobs).SafeToRepeat(),
			capabilities.Define("lua_stop_all_async_jobs", "Stop all of this chat's jobs.", r.stopAllJobs).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesJobs).SafeToRepeat(),
		},
	}
}

// runningScript declares a tool whose script may change any of the chat's files, if those are open to it.
func (r *runner) runningScript(tool capabilities.Tool) capabilities.Tool {
	tool.Effect = func(ctx context.Context, caller agent.Caller, _ json.RawMessage) capabilities.Effect {
		return capabilities.Effect{Kind: capabilities.InChat, Undoable: func() bool {
			// A job could also get the files later, when their skill is activated.
			return r.options.Sandbox.CanUndo(caller, ".") || tool.Name == "lua_run_script" && r.lacksFiles(ctx, caller)
		}}
	}
	return tool
}

func (r *runner) lacksFiles(ctx context.Context, caller agent.Caller) bool {
	open, err := r.options.MayUse(ctx, caller, filesGroup)
	return err == nil && !open
}

func (r *runner) guard(ctx context.Context, session agent.SessionID) (string, error) {
	live, err := r.liveJobs(ctx, session)
	if len(live) == 0 {
		return "", err
	}
	return fmt.Sprintf("%d Lua async job(s) still running. Wait for the end, or stop with lua_stop_async_job or lua_stop_all_async_jobs, then deactivate.", len(live)), nil
}
