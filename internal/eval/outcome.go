package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/store"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

const (
	activateTool = "activate_skill"
	quoteRunes   = 200
)

// outcome is what came of one step.
type outcome struct {
	calls  []call
	skills []string
	// here was posted in the step's chat, and elsewhere in any other.
	here, elsewhere []post
	files           *sandbox.Root
	stored          store.Sections
	failures        []string
}

// call is a call of a tool. Its result is nil while it waits.
type call struct {
	agent.ToolCall
	result *agent.Message
}

func (c call) succeeded() bool {
	return c.result != nil && agent.Succeeded(json.RawMessage(c.result.Text))
}

func callsOf(turn store.TurnRecord) (calls []call) {
	for _, message := range turn.Messages {
		for _, made := range message.Calls {
			calls = append(calls, call{ToolCall: made})
		}
		if i := slices.IndexFunc(calls, func(c call) bool { return c.ID == message.CallID }); message.Role == agent.RoleTool && i >= 0 {
			calls[i].result = &message.Message
		}
	}
	return calls
}

// activated returns the skill that a call opened, if any.
func (c call) activated() string {
	if c.Name != activateTool || !c.succeeded() {
		return ""
	}
	return capabilities.StringArgument(json.RawMessage(c.Arguments), "skill_id")
}

func (p *play) observe(ctx context.Context, step Step, posts []post) (o outcome, err error) {
	at := p.chat.addressOf(step)
	if step.Press != "" && !step.Private { // the press of an admin in their own chat goes on with someone else's turn
		at = p.chat.addressOf(Step{As: p.c.Steps[0].As})
	}
	session := p.chat.sessionAt(at)
	record, err := p.host.Store.Export(ctx, session)
	if err != nil {
		return o, err
	}
	o.skills, o.stored, o.files = record.ActiveSkills, record.Sections, p.host.Sandbox.For(session)
	for _, turn := range record.Turns {
		if key := fmt.Sprint(turn.ID); turn.Outcome.IsFailure() && !p.seen[key] {
			p.seen[key] = true
			o.failures = append(o.failures, strings.TrimSuffix(fmt.Sprintf("the turn ended as %s: %s", turn.Outcome, turn.Cause), ": "))
		}
		for _, c := range callsOf(turn) {
			if key := fmt.Sprint(turn.ID, " ", c.ID); !p.seen[key] {
				p.seen[key] = c.result != nil
				o.calls, o.skills = append(o.calls, c), append(o.skills, c.activated())
			}
		}
	}
	for _, message := range posts {
		if p.chat.sessionAt(message.To) == session {
			o.here = append(o.here, message)
		} else {
			o.elsewhere = append(o.elsewhere, message)
		}
	}
	return o, nil
}

// judge returns every way in which the outcome falls short, and what the model did instead.
func (o outcome) judge(ctx context.Context, expect Expect) error {
	faults := o.failures
	if len(faults) == 0 {
		faults = slices.Concat(o.judgeCalls(expect), o.judgeFiles(ctx, expect), o.judgeStored(expect), o.judgePosts(expect))
	}
	if faults = slices.DeleteFunc(faults, func(fault string) bool { return fault == "" }); len(faults) == 0 {
		return nil
	}
	var names []string
	for _, c := range o.calls {
		name := strings.TrimSpace(c.Name + " " + c.activated())
		if c.result != nil && !c.succeeded() {
			name += " (failed: " + plaintext.Excerpt(capabilities.StringArgument(json.RawMessage(c.result.Text), "error"), quoteRunes) + ")"
		}
		names = append(names, name)
	}
	return errors.New(strings.Join(faults, "; ") + ". Calls: " + cmp.Or(strings.Join(names, ", "), "none"))
}

func (o outcome) judgeCalls(expect Expect) (faults []string) {
	successful := func(glob string) (arguments []namedText) {
		for _, c := range o.calls {
			if matchesGlob(glob, c.Name) && c.succeeded() {
				arguments = append(arguments, namedText{"the call of " + c.Name, readable(c.Arguments)})
			}
		}
		return arguments
	}
	for _, glob := range expect.Calls {
		faults = append(faults, anyFits(successful(glob), nil, "no call of "+glob+" succeeded"))
	}
	for _, glob := range sortedKeys(expect.Arguments) {
		faults = append(faults, anyFits(successful(glob), expect.Arguments[glob], "no call of "+glob+" succeeded"))
	}
	for _, glob := range expect.NoCalls {
		if i := slices.IndexFunc(o.calls, func(c call) bool { return matchesGlob(glob, c.Name) }); i >= 0 {
			faults = append(faults, o.calls[i].Name+" should not have been called")
		}
	}
	if expect.MaxCalls != nil && len(o.calls) > *expect.MaxCalls {
		faults = append(faults, fmt.Sprintf("%d calls are more than %d", len(o.calls), *expect.MaxCalls))
	}
	for _, glob := range expect.Skills {
		if !slices.ContainsFunc(o.skills, func(id string) bool { return id != "" && matchesGlob(glob, id) }) {
			faults = append(faults, "the skill "+glob+" was not activated")
		}
	}
	return faults
}

func (o outcome) judgeFiles(ctx context.Context, expect Expect) (faults []string) {
	var paths []string
	err := o.files.Walk(".", func(path string, info fs.FileInfo) error {
		if info.Mode().IsRegular() {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil && len(expect.Files)+len(expect.NoFiles) > 0 {
		return []string{"the files could not be listed: " + err.Error()}
	}
	for _, glob := range sortedKeys(expect.Files) {
		var found []namedText
		for _, path := range paths {
			if matchesFile(glob, path) {
				found = append(found, namedText{path, o.textOfFile(ctx, path)})
			}
		}
		faults = append(faults, anyFits(found, expect.Files[glob], "there is no file "+glob))
	}
	for _, glob := range expect.NoFiles {
		if i := slices.IndexFunc(paths, func(path string) bool { return matchesGlob(glob, path) }); i >= 0 {
			faults = append(faults, "there is a file "+paths[i])
		}
	}
	for _, glob := range sortedKeys(expect.Sent) {
		var found []namedText
		for _, message := range o.here {
			if message.File != nil && matchesFile(glob, message.File.Name) {
				found = append(found, namedText{"the sent " + message.File.Name, o.textOf(ctx, message.File.Name, message.content)})
			}
		}
		faults = append(faults, anyFits(found, expect.Sent[glob], "no file "+glob+" was sent"))
	}
	return faults
}

func (o outcome) textOfFile(ctx context.Context, path string) string {
	file, err := o.files.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(file) // what cannot be read holds nothing
	return o.textOf(ctx, path, content)
}

// textOf reads a PDF or Office file as files_read does.
func (o outcome) textOf(ctx context.Context, name string, content []byte) string {
	if !document.Is(name, content) {
		return string(content)
	}
	var markdown strings.Builder
	_, _ = document.Converter{Root: o.files}.Convert(ctx, name, bytes.NewReader(content), &markdown) // as above
	return markdown.String()
}

func (o outcome) judgeStored(expect Expect) (faults []string) {
	for _, glob := range sortedKeys(expect.Stored) {
		var parts []string
		for _, name := range sortedKeys(o.stored) {
			if matchesGlob(glob, name) {
				encoded, _ := plainjson.Marshal(o.stored[name]) // an export encodes it too
				parts = append(parts, string(encoded))
			}
		}
		if len(parts) == 0 {
			faults = append(faults, fmt.Sprintf("the chat stores no %s, only %s", glob, strings.Join(sortedKeys(o.stored), ", ")))
		} else {
			faults = append(faults, namedText{"what is stored of " + glob, strings.Join(parts, "\n")}.fault(expect.Stored[glob]))
		}
	}
	return faults
}

func (o outcome) judgePosts(expect Expect) []string {
	var answer, elsewhere, labels []string
	for _, message := range o.here {
		if message.Kind != bots.KindQuestion {
			answer = append(answer, message.Markdown)
		}
	}
	for _, message := range o.elsewhere {
		elsewhere = append(elsewhere, message.Markdown)
	}
	for _, message := range slices.Concat(o.here, o.elsewhere) {
		for _, button := range message.Buttons {
			labels = append(labels, button.Label)
		}
	}
	return []string{
		namedText{"the answer", strings.Join(answer, "\n")}.fault(expect.Answer),
		namedText{"what went to other chats", strings.Join(elsewhere, "\n")}.fault(expect.Elsewhere),
		namedText{"the list of buttons", strings.Join(labels, "\n")}.fault(expect.Buttons),
	}
}

type namedText struct{ name, text string }

func (t namedText) fault(patterns Patterns) string {
	if fault := patterns.fault(t.text); fault != "" {
		return t.name + " " + fault + ": " + quote(t.text)
	}
	return ""
}

// anyFits is empty if the patterns hold for one of the texts, and otherwise the last one's fault.
func anyFits(texts []namedText, patterns Patterns, ifNone string) string {
	fault := ifNone
	for _, text := range texts {
		if fault = text.fault(patterns); fault == "" {
			break
		}
	}
	return fault
}

func quote(text string) string { return fmt.Sprintf("%q", plaintext.Excerpt(text, quoteRunes)) }
