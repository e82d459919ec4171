package store_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// desk is one session of a store, with the steps that must not fail.
type desk struct {
	*store.Store
	t       *testing.T
	session agent.SessionID
}

func eachDesk(t *testing.T, test func(t *testing.T, d desk)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) { test(t, desk{s, t, "tg::1"}) })
}

func (d desk) in(session agent.SessionID) desk {
	d.session = session
	return d
}

func (d desk) message(from, text string) store.Incoming {
	return store.Incoming{Key: string(d.session) + text, Session: d.session, From: agent.Speaker{ID: from}, Text: text}
}

func (d desk) reply(markdown string) store.Outgoing {
	return store.Outgoing{Session: d.session, Markdown: markdown}
}

func (d desk) offer(maxWaiting int, messages ...store.Incoming) error {
	return d.Accept(d.t.Context(), messages, maxWaiting, func(store.Incoming) store.Outgoing { return d.reply("full") })
}

func (d desk) accept(messages ...store.Incoming) { require.NoError(d.t, d.offer(50, messages...)) }

func (d desk) next() *store.Turn {
	turn, _, err := d.NextTurn(d.t.Context(), d.session)
	require.NoError(d.t, err)
	return turn
}

// begin starts a turn of user 42, with its message in the journal.
func (d desk) begin(text string) *store.Turn {
	d.accept(d.message("42", text))
	turn := d.next()
	require.NotNil(d.t, turn)
	_, err := turn.Append(d.t.Context(), agent.Message{Role: agent.RoleUser, Text: text})
	require.NoError(d.t, err)
	return turn
}

func (d desk) answer(text string) store.Ending {
	return store.Ending{Outcome: store.Answered, Answer: &agent.Message{Role: agent.RoleAssistant, Text: text}, Replies: []store.Outgoing{d.reply(text)}}
}

func (d desk) history(turn *store.Turn) agent.History {
	history, err := turn.History(d.t.Context())
	require.NoError(d.t, err)
	return history
}

// past returns the texts of the earlier turns that a turn sees.
func (d desk) past(turn *store.Turn) (texts []string) {
	for _, message := range d.history(turn).Earlier {
		texts = append(texts, message.Text)
	}
	return texts
}

// drain ends every turn that is due, and returns the texts of each.
func (d desk) drain() (turns [][]string) {
	for turn := d.next(); turn != nil; turn = d.next() {
		var texts []string
		for _, message := range turn.Messages {
			texts = append(texts, message.Text)
		}
		turns = append(turns, texts)
		require.NoError(d.t, turn.End(d.t.Context(), store.Ending{Outcome: store.Answered}))
	}
	return turns
}

// outbox returns the undelivered texts of all sessions.
func (d desk) outbox() (texts []string) {
	deliveries, err := d.Undelivered(d.t.Context())
	require.NoError(d.t, err)
	for _, delivery := range deliveries {
		texts = append(texts, delivery.Markdown)
	}
	return texts
}

// ask has a turn wait for an admin.
func (d desk) ask(turn *store.Turn, callID string, life time.Duration) store.Approval {
	return d.show(turn, life, agent.Question{Call: agent.ToolCall{ID: callID, Name: "pay"}, NeedsAdmin: true})[0]
}

// show parks a turn on a card, and returns its calls.
func (d desk) show(turn *store.Turn, life time.Duration, questions ...agent.Question) (calls []store.Approval) {
	card := store.Card{Questions: questions, ExpiresAt: time.Now().Add(life)}
	require.NoError(d.t, turn.AwaitApproval(d.t.Context(), card, func(number int64) []store.Outgoing {
		for i := range questions {
			calls = append(calls, store.Approval{ID: number + int64(i), Session: d.session, TurnID: turn.ID})
		}
		return []store.Outgoing{d.reply("allow?")}
	}))
	return calls
}

// decide answers a call as an admin.
func (d desk) decide(call store.Approval, decision agent.Decision, admin string) error {
	_, err := d.Decide(d.t.Context(), []store.Approval{call}, store.Answer{Decision: decision, Actor: string(d.session.Platform()) + ":" + admin, Admin: true})
	return err
}

// atOnce runs n steps side by side, and returns their errors.
func (desk) atOnce(n int, step func(i int) error) []error {
	var group sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		group.Go(func() { errs[i] = step(i) })
	}
	group.Wait()
	return errs
}
