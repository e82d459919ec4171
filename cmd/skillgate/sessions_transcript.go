package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/ops/logging"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const (
	// resultRunes is how much of a call's arguments or result is shown.
	resultRunes = 1000
	// textColumn is where a line's text starts, after its time and kind.
	textColumn = len(time.DateTime) + 14
)

// transcript prints a session's turns with the audit trail woven in, which
// adds what happened by button or `cap call`, and who approved what.
type transcript struct {
	out   *bufio.Writer
	stamp func(time.Time) string
	// audit holds the entries that are not yet printed.
	audit []store.AuditEntry
}

func printTranscript(session store.SessionRecord, stamp func(time.Time) string) error {
	t := transcript{out: bufio.NewWriter(os.Stdout), stamp: stamp, audit: session.Audit}
	fmt.Fprintln(t.out, printable(fmt.Sprintf("Session %s: %d turn(s); active skills: %s",
		session.ID, len(session.Turns), cmp.Or(strings.Join(session.ActiveSkills, ", "), "none"))))
	for _, turn := range session.Turns {
		t.auditBefore(turn.StartedAt)
		t.turn(turn)
	}
	for _, entry := range t.audit {
		t.auditLine(entry)
	}
	return t.out.Flush()
}

func (t *transcript) turn(turn store.TurnRecord) {
	fmt.Fprintln(t.out)
	t.line(turn.StartedAt, "turn", fmt.Sprintf("%d, for %s", turn.ID, personName(turn.Speaker)))
	previous, tools, estimated := turn.StartedAt, map[string]string{}, false
	for _, m := range turn.Messages {
		took := m.Time.Sub(previous)
		previous, estimated = m.Time, estimated || m.Usage.Estimated
		if m.Role == agent.RoleTool { // what its call did may be of the same millisecond
			t.auditBefore(m.Time.Add(time.Millisecond))
			t.line(m.Time, "result", fmt.Sprintf("%s, %s: %s", tools[m.CallID], took, plaintext.Clip(m.Text, resultRunes)))
			continue
		}
		t.auditBefore(m.Time)
		if m.Role == agent.RoleAssistant && m.Usage != (agent.Usage{}) { // no model wrote the record of a hook's post
			t.line(m.Time, "model", fmt.Sprintf("%s, %s, %s", m.Usage.Model, took, tokensInOut(int64(m.Usage.Input), int64(m.Usage.Output), m.Usage.Estimated)))
		}
		t.line(m.Time, string(m.Role), m.Text)
		for _, call := range m.Calls {
			tools[call.ID] = call.Name
			t.line(m.Time, "call", call.Name+" "+plaintext.Clip(call.Arguments, resultRunes))
		}
	}
	if turn.EndedAt.IsZero() {
		t.line(previous, "open", "the turn has not ended")
		return
	}
	t.auditBefore(turn.EndedAt)
	if turn.Cause != "" {
		t.line(turn.EndedAt, "cause", logging.Redact(turn.Cause))
	}
	t.line(turn.EndedAt, "end", fmt.Sprintf("%s, %s, %s", turn.Outcome, turn.EndedAt.Sub(turn.StartedAt), tokensInOut(turn.Input, turn.Output, estimated)))
}

func tokensInOut(input, output int64, estimated bool) string {
	return tokenCount(input, estimated) + " tokens in, " + tokenCount(output, estimated) + " out"
}

func (t *transcript) auditBefore(limit time.Time) {
	for ; len(t.audit) > 0 && t.audit[0].Time.Before(limit); t.audit = t.audit[1:] {
		t.auditLine(t.audit[0])
	}
}

func (t *transcript) auditLine(entry store.AuditEntry) {
	if entry.Action == agent.ActionCall && entry.Actor != "console" {
		return // the turn shows it, with its arguments
	}
	t.line(entry.Time, string(entry.Action), strings.TrimSuffix(entry.Subject+", by "+entry.Actor+": "+entry.Detail.En, ": "))
}

// line indents a text's further lines, so that none can pass for the transcript's own.
func (t *transcript) line(at time.Time, kind, text string) {
	lead := t.stamp(at) + "  " + kind
	for line := range strings.Lines(text) {
		fmt.Fprintf(t.out, "%-*s%s\n", textColumn, lead, strings.TrimRight(printable(line), " "))
		lead = ""
	}
}
