package agent

import "slices"

// Outside text is all in a request that neither the operator nor the speaker wrote. Whatever the
// model writes in its presence inherits it. Each stored message says which it is, in OnlyFrom.

// outsideTo reports whether a message holds or inherits text that is not this speaker's own.
func (m Message) outsideTo(speaker Speaker) bool { return m.OnlyFrom == "" || m.OnlyFrom != speaker.ID }

// summaryStandsAlone reports whether no ended turn follows the summary. A summary does not record whether it holds outside text: the
// turns after it do, as they inherit that. A turn that has waited for approval does not count, since it may be older than the summary.
func (h History) summaryStandsAlone() bool {
	return h.Summary != "" && !slices.ContainsFunc(h.Earlier, func(m Message) bool { return !m.Waiting })
}

// hasOutsideText reports whether the conversation so far holds any.
func (r *run) hasOutsideText() bool {
	outside := func(m Message) bool { return m.outsideTo(r.turn.Caller.Speaker) }
	return r.summaryIsOutside || slices.ContainsFunc(r.history.Current, outside) || slices.ContainsFunc(r.history.Earlier, outside)
}

// onlyFrom is the OnlyFrom of a new message, which may bring outside text of its own.
func (r *run) onlyFrom(outside bool) string {
	if outside || r.hasOutsideText() {
		return ""
	}
	return r.turn.Caller.Speaker.ID
}

func (o Offer) hasOutsideNotes() bool {
	return slices.ContainsFunc(o.Notes, func(note Note) bool { return note.Outside })
}

// callerOf returns the caller of one of the last reply's calls. What counts is what the model had
// read when it wrote the call, and not the results of the calls beside it.
func (r *run) callerOf(call ToolCall) Caller {
	caller := r.caller()
	caller.Instructions, caller.CallID = r.agent.Instructions, call.ID
	for _, message := range r.history.Current {
		if message.Role == RoleAssistant {
			caller.Outside = message.outsideTo(caller.Speaker)
		} else if message.FollowedLink {
			caller.FollowedLinks++
		}
	}
	// The calls before it may be about to run with it.
	for _, before := range unanswered(r.history.Current) {
		if before.ID == call.ID {
			break
		}
		if before.Name == call.Name {
			caller.FollowedLinks++
		}
	}
	return caller
}
