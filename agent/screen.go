package agent

import (
	"fmt"
	"slices"
	"strings"
)

// What a request has in place of a step that its speaker may not see.
const (
	hiddenResult    = `{"ok":%t,"left_out":"private: it came from another person's account, or from tools that this speaker may not use"}`
	hiddenArguments = `{"left_out":"private"}`
)

// Text beside a tool call is part of the answer from this size on. Less is a remark like "let me look".
const (
	minInterimBytes = 300
	minInterimLines = 4
)

// IsInterimAnswer reports whether the chat is sent a text that the model wrote beside its calls.
func IsInterimAnswer(text string) bool {
	text = strings.TrimSpace(text)
	return !isNotes(text) && (len(text) >= minInterimBytes || strings.Count(text, "\n")+1 >= minInterimLines)
}

// SharedText is what everyone in the chat may read of a user's or the assistant's message.
func (m Message) SharedText() string {
	if len(m.DrawsOn) > 0 && len(m.Calls) > 0 && !IsInterimAnswer(m.Text) {
		return ""
	}
	return m.Text
}

// screened returns earlier turns without the steps that a reader may not see. What was said in the chat stays. The model's reasoning
// is removed from the first hidden message on, since it may repeat that message.
func (r *run) screened(earlier []Message, reader Caller) []Message {
	shown, anyHidden := slices.Clone(earlier), false
	for i := range shown {
		message := &shown[i]
		if !message.VisibleTo(r.agent.Tools, reader) {
			*message, anyHidden = message.hidden(), true
		}
		if anyHidden || message.Replay.Transient {
			message.Replay = Replay{}
		}
	}
	// A reply's private parts are shown only while a result from the same source is. Otherwise each reply would inherit the source of
	// the one before, and stay private for ever.
	live := resultSources(shown)
	for i, message := range shown {
		if message.Role == RoleAssistant && slices.ContainsFunc(message.DrawsOn, func(source Source) bool { return !slices.Contains(live, source) }) {
			shown[i] = message.hidden()
		}
	}
	return shown
}

// hidden returns the message with only the names of the tools called and whether they worked. Everyone may see that.
func (m Message) hidden() Message {
	if m.Role == RoleTool {
		m.Text, m.Images = fmt.Sprintf(hiddenResult, Succeeded([]byte(m.Text))), nil
		m.Source, m.DrawsOn, m.Repeats = Source{}, nil, Piece{}
		return m
	}
	m.Text, m.Calls = m.SharedText(), slices.Clone(m.Calls)
	m.Replay, m.DrawsOn = Replay{}, nil
	for i, call := range m.Calls {
		m.Calls[i] = ToolCall{ID: call.ID, Name: call.Name, Arguments: hiddenArguments}
	}
	return m
}

// summaryReader returns the caller whose rights limit what goes into a summary. Every later speaker's turn reads the summary, so in a
// group it has only the rights that everyone has.
func (r *run) summaryReader() Caller {
	if r.turn.Caller.SoleReader() {
		return r.turn.Caller
	}
	return r.turn.Caller.Anyone()
}

// Marker works out the Source and DrawsOn of one speaker's steps.
type Marker struct {
	Screen Screen
	Caller Caller
}

// Step marks a reply. Its reasoning, remarks and arguments may repeat anything
// that the model was shown, and belong to the groups that it calls.
func (m Marker) Step(reply *Message, shown ...[]Message) {
	var sources []Source
	for _, messages := range shown {
		for _, message := range messages {
			sources = withSources(withSources(sources, message.Source), message.DrawsOn...)
		}
	}
	for _, call := range reply.Calls {
		if source := m.Screen.SourceOf(m.Caller, call.Name); source.Group != "" && m.Screen.MaySee(m.Caller, source) {
			sources = withSources(sources, source)
		}
	}
	reply.DrawsOn = m.restricted(sources)
}

// Result adds to a result what it draws on: the files that its call opened, and the results
// of the turn's earlier steps, which the model may have passed to it. A failure may also quote
// its arguments. turn ends with the step that made the call, and that step's results so far.
func (m Marker) Result(result *Message, turn []Message, opened []Source) {
	step := len(turn) - 1
	for step > 0 && turn[step].Role == RoleTool {
		step--
	}
	sources := withSources(resultSources(turn[:step]), opened...)
	if !Succeeded([]byte(result.Text)) {
		sources = withSources(sources, turn[step].DrawsOn...)
	}
	result.DrawsOn = m.restricted(slices.DeleteFunc(sources, func(source Source) bool { return source == result.Source }))
}

// restricted keeps the sources that another reader of the history may be denied.
func (m Marker) restricted(sources []Source) (kept []Source) {
	for _, source := range sources {
		if !m.Caller.SoleReader() && !m.Screen.MaySee(m.Caller.Anyone(), source) {
			kept = append(kept, source)
		}
	}
	return kept
}

func resultSources(messages []Message) (sources []Source) {
	for _, message := range messages {
		if message.Role == RoleTool {
			sources = withSources(withSources(sources, message.Source), message.DrawsOn...)
		}
	}
	return sources
}

// markStep marks a reply that is about to be stored.
func (r *run) markStep(reply *Message, offer Offer) {
	if !r.turn.Caller.SoleReader() {
		Marker{r.agent.Tools, r.turn.Caller}.Step(reply, r.history.Earlier, r.history.Current)
		reply.Replay.Transient = slices.ContainsFunc(offer.Notes, func(note Note) bool { return note.Transient })
	}
}

// markResult marks a result that is about to be stored. A call that was refused has fetched nothing, and has no Source.
func (r *run) markResult(message *Message, call plannedCall, result Result) {
	if call.Run != nil {
		message.Source = r.agent.Tools.SourceOf(r.turn.Caller, call.Name)
	}
	Marker{r.agent.Tools, r.turn.Caller}.Result(message, r.history.Current, result.Opened)
}
