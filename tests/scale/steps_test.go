//go:build linux

package scale

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// measure returns the CPU time of an entry's step: that of the processes which do it, and of PostgreSQL's.
func (w *world) measure(e entry, run int) time.Duration {
	for _, step := range e.before {
		w.do(w.expand(step, run))
	}
	w.settle()
	step, backends := w.expand(e.step, run), w.backends()
	if strings.HasPrefix(step, "skillgate ") {
		before, backendTime := w.usage(syscall.RUSAGE_CHILDREN), w.watchNewBackends(backends)
		w.do(step)
		return w.usage(syscall.RUSAGE_CHILDREN) - before + backendTime()
	}
	used := func() time.Duration {
		var total time.Duration
		for _, pid := range backends {
			total += threadTime(pid)
		}
		if strings.HasPrefix(step, "/") || strings.HasPrefix(step, "GET ") {
			return total + threadTime(w.Process.Pid)
		}
		return total + w.usage(syscall.RUSAGE_SELF) + w.usage(syscall.RUSAGE_CHILDREN)
	}
	before := used()
	w.do(step)
	return used() - before
}

// do runs a step, which has to succeed. "/say TEXT" is a message for the model.
func (w *world) do(step string) {
	switch name, rest, _ := strings.Cut(step, " "); {
	case step == stopServe:
		w.Process.Crash()
	case name == "GET":
		assert.Equal(w.b, http.StatusOK, w.request(name, w.Process.URL("console.listen")+rest), step)
	case name == "skillgate":
		result := w.Run(strings.Fields(rest)...)
		assert.Zero(w.b, result.Code, "%s: %.300s%.300s", step, result.Stderr, result.Stdout)
	case name == "/say":
		if result, called := strings.CutPrefix(w.say(rest), "done: "); called {
			w.keepIDs(rest, []byte(strings.Trim(result, "` ")))
		}
	case strings.HasPrefix(name, "/"):
		w.say(step)
	default:
		w.call(name, rest)
	}
}

// say returns the first message of the reply, once all have been sent.
func (w *world) say(text string) string {
	reply := w.Ask(w.InGroup(w.Admin, text), "")
	w.settle()
	return reply.Text
}

// settle waits until the bot has nothing to answer or send. Nothing signals that to another process.
func (w *world) settle() {
	require.Eventually(w.b, func() bool {
		due, err := w.store.DueWork(w.b.Context())
		return err == nil && len(due) == 0
	}, time.Minute, 20*time.Millisecond)
}

// canRun leaves out the tools that need another program or user, and the commands of the other store.
func (w *world) canRun(step string) bool {
	switch name, _, _ := strings.Cut(step, " "); {
	case strings.HasPrefix(step, "skillgate store adopt"):
		return w.store.Shared()
	case strings.HasPrefix(step, "skillgate store copy"):
		return !w.store.Shared() && os.Getenv(storetest.PostgresVariable) != ""
	case strings.HasPrefix(step, "skillgate store backup"):
		return !w.store.Shared()
	case name == "shell_run":
		return os.Geteuid() != 0
	case name == "office_convert", name == "office_write_doc" && strings.Contains(step, ".pdf"):
		return os.Geteuid() != 0 && slices.Contains(w.tools(), "office_convert")
	}
	return true
}

func (w *world) tools() (names []string) {
	statuses, err := w.app.Gate().Explain(w.b.Context(), w.caller)
	require.NoError(w.b, err)
	for _, status := range statuses {
		names = append(names, status.Name)
	}
	return names
}

func (w *world) call(tool, arguments string) {
	admission, err := w.app.Gate().Admit(w.b.Context(), w.caller, agent.ToolCall{Name: tool, Arguments: arguments})
	require.NoError(w.b, err)
	result := admission.Refusal
	if result == nil {
		result = admission.Run(w.b.Context()).JSON
	}
	w.keepIDs(tool, result)
}

// keepIDs checks a tool's result, and keeps its ids for later steps.
func (w *world) keepIDs(call string, result []byte) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(result, &fields) != nil || !agent.Succeeded(result) {
		w.b.Errorf("%s: %.300s", call, result)
	}
	for key, value := range fields {
		if strings.HasSuffix(key, "_id") {
			w.values[strings.ToUpper(key)] = string(value)
		}
	}
}

func (w *world) request(method, address string) (status int) {
	request, err := http.NewRequestWithContext(w.b.Context(), method, address, nil)
	require.NoError(w.b, err)
	response, err := w.browser.Do(request)
	require.NoError(w.b, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(w.b, err)
	return response.StatusCode
}

// expand fills in a step's $NAMES: the world's values, and those that are made for one run.
func (w *world) expand(step string, run int) string {
	return os.Expand(step, func(name string) (value string) {
		ctx := w.b.Context()
		switch name {
		case "RUN":
			return fmt.Sprint(run)
		case "EMPTY_POSTGRES":
			return storetest.PostgresURL(w.b)
		case "NEWEST_TALK":
			require.NoError(w.b, w.store.Read(ctx).Row(`SELECT CAST(MAX(id) AS TEXT) FROM talk`).Scan(&value))
		case "LOST":
			require.NoError(w.b, w.store.Read(ctx).Row(`SELECT CAST(MAX(id) AS TEXT) FROM outbox WHERE failed AND key LIKE 'past:%'`).Scan(&value))
		case "CODE":
			stranger := agent.Speaker{ID: fmt.Sprint(900 + run)}
			session := agent.SessionID(w.Session(stranger.ID))
			require.NoError(w.b, w.store.RequestPairing(ctx, session, stranger, func(code string) store.Outgoing {
				value = code
				return store.Outgoing{Session: session, Markdown: code}
			}))
		default:
			value = w.values[name]
		}
		return value
	})
}

func (w *world) usage(who int) time.Duration {
	var usage syscall.Rusage
	require.NoError(w.b, syscall.Getrusage(who, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// backends lists the PostgreSQL processes that serve this world.
func (w *world) backends() []int {
	if !w.store.Shared() {
		return nil
	}
	pids, err := store.Column[int](w.store.Read(w.b.Context()), `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`)
	assert.NoError(w.b, err)
	return pids
}

// threadTime is how long a process has run. One on another machine counts as zero.
func threadTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		figures, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(figures), &ran)
		total += ran
	}
	return total
}

// watchNewBackends follows the PostgreSQL processes that a command starts, and returns how long they ran. They end with
// it, so their last few milliseconds are missed. The server's own sum would include other databases' work.
func (w *world) watchNewBackends(known []int) (stop func() time.Duration) {
	var stopped atomic.Bool
	total := make(chan time.Duration, 1)
	go func() {
		var sum time.Duration
		for ran := map[int]time.Duration{}; known != nil && !stopped.Load(); time.Sleep(5 * time.Millisecond) {
			for _, pid := range w.backends() {
				if now := threadTime(pid); now > ran[pid] && !slices.Contains(known, pid) {
					sum, ran[pid] = sum+now-ran[pid], now
				}
			}
		}
		total <- sum
	}()
	return func() time.Duration {
		stopped.Store(true)
		return <-total
	}
}
