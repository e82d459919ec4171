package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// turnView is a turn as a timeline.
type turnView struct {
	store.TurnDetails
	Session agent.SessionID
	Took    time.Duration
	Cost    store.Cost
	// Awaiting is set while one of its calls waits for approval.
	Awaiting bool
	Withheld bool
	// BegunBy is its origin, unless a person typed it. Told is what the chat was told of its failure, while the outbox has that.
	BegunBy, Told string
	Items         []timelineItem
	// Before and After are what happened in the chat outside any turn, newest first as the turns are.
	Before, After []store.AuditEntry
	// Undelivered are its own messages that did not arrive, and Strays those of no turn that came after it.
	Undelivered, Strays []store.UndeliveredMessage
}

// timelineItem has one of its pointers set.
type timelineItem struct {
	Time  time.Time
	Said  *saidView
	Step  *stepView
	Event *store.AuditEntry
}

// saidView is a user's message. Header is the line of time and speaker that the model was given with it.
type saidView struct {
	Header, Text string
}

// stepView is a model call.
type stepView struct {
	Number int
	Text   string
	Usage  agent.Usage
	Cost   store.Cost
	Took   time.Duration
	// Posted is set for a text that no model call wrote, such as a task's result.
	Posted bool
	// Tools is nil for a call that an older version stored.
	Tools *toolsView
	Calls []*callView
}

// toolsView is what a model call had, against the call before it.
type toolsView struct {
	Count  int
	Grants []grantView
	// Opened counts the tools that are new, and Closed names those that are gone.
	Opened int
	Closed []string
}

type grantView struct {
	agent.Grant
	Tools []toolView
}

type toolView struct {
	Name        string
	New, Called bool
}

type callView struct {
	agent.ToolCall
	Result       string
	Answered, OK bool
	Took         time.Duration
	Approval     *store.ApprovalState
	Pending      bool
}

// timeline carries what one turn's view needs to know of the turns before it.
type timeline struct {
	approvals []store.ApprovalState
	// events are those that have no place yet, oldest first.
	events []store.AuditEntry
	// grants are those of the previous call, and known says whether that recorded any.
	grants []agent.Grant
	known  bool
}

// newTimeline returns a page's turns, newest first. names are the members', by person.
func newTimeline(session agent.SessionID, page store.TurnPage, names map[string]string) (views []turnView) {
	t := timeline{approvals: page.Approvals}
	for i, approval := range t.approvals {
		t.approvals[i].DecidedBy = cmp.Or(names[approval.DecidedBy], approval.DecidedBy)
	}
	for _, event := range page.Events {
		switch event.Action {
		case agent.ActionActivate, agent.ActionDeactivate, agent.ActionRegister, agent.ActionUnregister,
			agent.ActionApprove, agent.ActionDeny, agent.ActionExpire, agent.ActionWithdraw, agent.ActionRevoke, agent.ActionCall, actionStop,
			agent.ActionReset, agent.ActionErase:
			event.Actor = cmp.Or(names[event.Actor], event.Actor)
			t.events = append(t.events, event)
		}
	}
	for i, turn := range page.Turns {
		var next time.Time
		if i+1 < len(page.Turns) {
			next = page.Turns[i+1].StartedAt
		}
		view := t.turn(turn, next)
		if view.Session = session; i == len(page.Turns)-1 {
			view.After = t.events
		}
		slices.Reverse(view.Before)
		slices.Reverse(view.After)
		views = append(views, view)
	}
	slices.Reverse(views)
	for _, message := range page.Undelivered {
		if i := slices.IndexFunc(views, func(view turnView) bool { return view.ID == message.Turn }); i >= 0 {
			views[i].Undelivered = append(views[i].Undelivered, message)
		} else if message.Turn == 0 {
			i = slices.IndexFunc(views[:len(views)-1], func(view turnView) bool { return !view.StartedAt.After(message.QueuedAt) })
			if i < 0 {
				i = len(views) - 1
			}
			views[i].Strays = append(views[i].Strays, message)
		}
	}
	return views
}

// underParents moves each task below the turn that started it, if that is on the page.
func underParents(views []turnView) (ordered []turnView) {
	for _, view := range views {
		if slices.ContainsFunc(views, func(other turnView) bool { return other.ID == view.Parent }) {
			continue
		}
		ordered = append(ordered, view)
		for _, other := range slices.Backward(views) {
			if other.Parent == view.ID {
				ordered = append(ordered, other)
			}
		}
	}
	return ordered
}

// turnCost adds up a turn's model calls. If its tokens are more than those calls have, as when
// messages have been trimmed, the rest counts as a call without a price, which marks the amount as a part.
func turnCost(turn store.TurnDetails) store.Cost {
	cost, tokens := turn.UnstoredCost, turn.UnstoredTokens
	for _, message := range turn.Messages {
		cost, tokens = addCosts(cost, callCost(message.Usage)), tokens+int64(message.Usage.Input+message.Usage.Output)
	}
	if tokens < turn.Input+turn.Output {
		cost.Calls++
	}
	return cost
}

func callCost(usage agent.Usage) store.Cost {
	switch {
	case usage.Priced:
		return store.Cost{Amount: usage.Cost, Calls: 1, Priced: 1}
	case usage != agent.Usage{}:
		return store.Cost{Calls: 1}
	}
	return store.Cost{}
}

func (t *timeline) eventsBefore(limit time.Time) (events []store.AuditEntry) {
	for ; len(t.events) > 0 && t.events[0].Time.Before(limit); t.events = t.events[1:] {
		events = append(events, t.events[0])
	}
	return events
}

// turn takes no event from next on, when the following turn began: that one may have run while this one waited.
func (t *timeline) turn(turn store.TurnDetails, next time.Time) turnView {
	view := turnView{TurnDetails: turn, Before: t.eventsBefore(turn.StartedAt), Took: turn.EndedAt.Sub(turn.StartedAt), Cost: turnCost(turn)}
	addEvents := func(limit time.Time) {
		if !next.IsZero() && next.Before(limit) {
			limit = next
		}
		for _, event := range t.eventsBefore(limit) {
			view.Items = append(view.Items, timelineItem{Time: event.Time, Event: &event})
		}
	}
	previous, steps, calls := turn.StartedAt, 0, map[string]*callView{}
	for _, message := range turn.Messages {
		switch message.Role {
		case agent.RoleUser:
			addEvents(message.Time)
			view.Items = append(view.Items, timelineItem{Time: message.Time, Said: said(message.Text)})
		case agent.RoleAssistant:
			addEvents(message.Time)
			steps++
			step := t.step(message, steps, message.Time.Sub(previous))
			step.Posted = message.Step == nil && len(message.Calls) == 0 && turn.Input+turn.Output == 0
			for _, call := range step.Calls {
				calls[call.ID] = call
				t.addApproval(turn.ID, call)
				view.Awaiting = view.Awaiting || call.Pending
			}
			view.Items = append(view.Items, timelineItem{Time: message.Time, Step: step})
		case agent.RoleTool:
			if call := calls[message.CallID]; call != nil {
				call.Result, call.Answered, call.OK, call.Took = message.Text, true, agent.Succeeded([]byte(message.Text)), message.Time.Sub(previous)
			}
			addEvents(message.Time.Add(time.Millisecond)) // what the call did may be of the same millisecond
		}
		previous, view.Withheld = message.Time, view.Withheld || message.Withheld
	}
	addEvents(cmp.Or(turn.EndedAt, time.Now()).Add(time.Millisecond))
	return view
}

func said(text string) *saidView {
	if first, rest, ok := strings.Cut(text, "]\n"); ok && strings.HasPrefix(first, "[") && !strings.Contains(first, "\n") {
		return &saidView{first[1:], rest}
	}
	return &saidView{Text: text}
}

func (t *timeline) addApproval(turn int64, call *callView) {
	for _, approval := range t.approvals {
		if approval.TurnID == turn && approval.CallID == call.ID {
			call.Approval, call.Pending = &approval, approval.Decision == agent.Unasked && approval.ExpiresAt.After(time.Now())
		}
	}
}

// step shows a model call. gap, the time since the message before it, stands in for a duration that was not recorded.
func (t *timeline) step(message store.MessageRecord, number int, gap time.Duration) *stepView {
	step := &stepView{Number: number, Text: message.Text, Usage: message.Usage, Took: gap, Cost: callCost(message.Usage)}
	for _, call := range message.Calls {
		step.Calls = append(step.Calls, &callView{ToolCall: call})
	}
	if message.Step == nil {
		t.grants, t.known = nil, false
		return step
	}
	grants := message.Step.Grants
	if message.Step.Unchanged {
		grants = t.grants
	}
	step.Took, step.Tools = time.Duration(message.Step.Millis)*time.Millisecond, t.tools(grants, message.Calls)
	t.grants, t.known = grants, true
	return step
}

func (t *timeline) tools(grants []agent.Grant, calls []agent.ToolCall) *toolsView {
	before, now := toolNames(t.grants), toolNames(grants)
	view := &toolsView{Count: len(now), Closed: without(before, now)}
	var opened []string
	if t.known {
		opened = without(now, before)
	}
	view.Opened = len(opened)
	for _, grant := range grants {
		shown := grantView{Grant: grant}
		for _, name := range grant.Tools {
			called := slices.ContainsFunc(calls, func(call agent.ToolCall) bool { return call.Name == name })
			shown.Tools = append(shown.Tools, toolView{name, slices.Contains(opened, name), called})
		}
		view.Grants = append(view.Grants, shown)
	}
	return view
}

func toolNames(grants []agent.Grant) (names []string) {
	for _, grant := range grants {
		names = append(names, grant.Tools...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
