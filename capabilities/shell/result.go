package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/egress"
	"skillgate/internal/confine/jail"
	"skillgate/internal/confine/sandbox"
)

const (
	// maxNamed is how many refused hosts, and how many removed files, a result names.
	maxNamed = 5
	// resultSlack is room for ok and error.
	resultSlack = 512
)

type result struct {
	ExitCode  int    `json:"exit_code"`
	Output    string `json:"output"`
	Truncated bool   `json:"truncated,omitempty"`
	// Notes name the hosts that were refused, and the limits that the command seems to have met.
	Notes []string `json:"notes,omitempty"`
}

// ending is all that is known of a command that has run.
type ending struct {
	exitCode int
	output   *output
	// stopped is why the command was ended, if it did not end by itself.
	stopped      error
	cleanup      sandbox.Cleanup
	refusals     []egress.Event
	maxFileBytes int64
}

// report is a failure only for a command that was stopped, or whose files did not fit.
func (t *tool) report(caller agent.Caller, ended ending) (result, error) {
	r := result{ExitCode: ended.exitCode}
	for _, refusal := range ended.refusals[:min(len(ended.refusals), maxNamed)] {
		r.Notes = append(r.Notes, fmt.Sprintf("the proxy refused %s: %s", refusal.Host, refusal.Refusal))
	}
	if removed := ended.cleanup.Removed; ended.cleanup.RolledBack {
		r.Notes = append(r.Notes, "to keep the quota and lose nothing, all of the command's changes were taken back: the files are as they were before it. Work on fewer at once, or through pipes")
	} else if len(removed) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("to keep the quota, %d of the command's new files and folders were removed, starting with %.100q",
			len(removed), removed[:min(len(removed), maxNamed)]))
	}
	r.Notes = append(r.Notes, t.limitsMet(ended)...)
	for limit := t.MaxOutputBytes; ; limit = limit * 3 / 4 {
		r.Output, r.Truncated = ended.output.text(limit)
		r.Output = t.mask.Text(r.Output)
		encoded, _ := json.Marshal(r) // texts and numbers always encode
		if caller.ResultBytes == 0 || len(encoded)+resultSlack <= caller.ResultBytes || limit == 0 {
			break
		}
	}
	if problem := t.problem(ended); problem != "" {
		return r, &capabilities.Failure{Message: problem, Details: r}
	}
	return r, nil
}

func (t *tool) problem(ended ending) string {
	const stopped = "the command was stopped"
	switch limits := t.Jail.Options(); {
	case errors.Is(ended.stopped, jail.ErrMemory):
		return fmt.Sprintf("%s: %v; the limit is %d MB", stopped, ended.stopped, limits.MemoryMB)
	case errors.Is(ended.stopped, jail.ErrProcesses):
		return fmt.Sprintf("%s: %v; the limit is %d, threads included", stopped, ended.stopped, limits.MaxProcesses)
	case errors.Is(ended.stopped, context.Canceled):
		return stopped
	case ended.stopped != nil:
		return fmt.Sprintf("%s: %v", stopped, ended.stopped)
	case ended.cleanup.Exceeded != nil:
		return fmt.Sprintf("the command ran, but passed the quota: %v", ended.cleanup.Exceeded)
	}
	return ""
}

// limitsMet explains the system's own words for a limit, which do not say that it is one, nor how large.
func (t *tool) limitsMet(ended ending) (notes []string) {
	printed := strings.ToLower(string(ended.output.tail))
	mentions := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(printed, sign) })
	}
	limits := t.Jail.Options()
	switch {
	case ended.maxFileBytes == 0:
		notes = append(notes, "this chat's files were past their quota, so nothing could be written: delete some first")
	case ended.exitCode == 128+int(syscall.SIGXFSZ) || mentions("file too large", "file size limit exceeded"):
		notes = append(notes, fmt.Sprintf("the limit on a file's size is %d bytes", ended.maxFileBytes))
	}
	if mentions("memoryerror", "out of memory", "cannot allocate", "memory exhausted", "bad_alloc") {
		notes = append(notes, fmt.Sprintf("the limit on memory is %d MB", limits.MemoryMB))
	}
	if mentions("resource temporarily unavailable", "cannot fork", "can't start new thread") {
		notes = append(notes, fmt.Sprintf("the limit on processes and threads is %d", limits.MaxProcesses))
	}
	if mentions("no space left on device") {
		notes = append(notes, fmt.Sprintf("the limit on /tmp is %d MB", limits.TmpMB))
	}
	return notes
}
