package bots

import (
	"context"
	"errors"
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var originGone = phrase.Phrase{En: "Something was due here that this bot can no longer run.", Zh: "这里有一项到期的事务，但本机器人已无法执行。"}

// Origin describes one kind of turn. The speaker, skills and history come from the turn's stored message. Any field may be left out.
type Origin struct {
	agent.Origin
	// Files is the session whose files the turn has, if not its chat's.
	Files agent.SessionID

	// Remark is added to the line of time and speaker that precedes the message.
	Remark string
	// Input, if set, returns all that the model is told instead.
	Input func() string
	// Provenance says who wrote one of the turn's messages. Without it, all is outside text.
	Provenance func(store.Incoming) Provenance

	// Steerable lets the speaker's later messages join the turn.
	Steerable bool
	// ShowsProgress shows the typing sign and previews.
	ShowsProgress bool
	// MayStayQuiet lets the turn post nothing, by an empty answer or NO_REPLY.
	MayStayQuiet bool
	// NotifiesSpeaker mentions the speaker in a group's answer and cards.
	NotifiesSpeaker bool
	// AskInPrivate, if set, moves a group's card to the speaker's private chat, and words its heading. group is Markdown.
	AskInPrivate func(group string) string

	// Unfinished comes before the cause of a failure. With OnlyOnce, it is also posted when a budget is spent.
	Unfinished string
	OnlyOnce   bool
	// Skipped, if set, returns a notice that such turns are being skipped because a budget is spent. It is posted once. Without it,
	// each turn posts the sentence spent. personal is set if the cap is the speaker's own, and reset is when it starts again.
	Skipped func(spent, reset string, personal bool) string

	// MaxSteps and Timeout, if set, replace the limits of a turn.
	MaxSteps int
	Timeout  time.Duration
	// Status, if set, words the one message that a side turn keeps up to date, where the platform can. It is asked often, and does
	// no I/O. waiting is set when the turn steps aside for a press or a message. After End it is asked once more, for the last text.
	Status func(waiting bool) (markdown string, buttons []Button)
	// Observe, if set, is told of the turn's progress. It must not block.
	Observe func(agent.Event)
	// Run, if set, does the turn's work in place of the model's loop. Its errors mean what those of agent.Agent.Run do.
	Run func(ctx context.Context, a *agent.Agent, turn agent.Turn) (agent.Outcome, error)

	// Check runs first. An ending that it returns ends the turn without the model.
	Check func(ctx context.Context) (*store.Ending, error)
	// End may change an ending, and set its Commit. cause is the agent's error, if any. A stopped turn does not call it.
	End func(ctx context.Context, ending *store.Ending, cause error) error
}

// Provenance says whose words a message holds.
type Provenance struct {
	// Own is set if it holds nothing but the speaker's words.
	Own bool
	// The addresses in Named count as a person's, and those in PassedOn as links from outside.
	Named, PassedOn []string
}

// Origins make the Origin of a turn, by its message's Incoming.Origin. They do no I/O.
type Origins map[string]func(Turn) (Origin, error)

// typed is the origin of people's messages.
var typed = Origin{Provenance: typedProvenance, Steerable: true, ShowsProgress: true}

// Turn is a turn as its origin sees it.
type Turn struct {
	Message store.Incoming
	// Speaker has the rights and the language that hold now.
	Speaker agent.Speaker
	run     *turnRun
}

// Header starts a message of the history with the turn's time, in the chat's zone.
func (t Turn) Header(rest string) string { return t.run.header(t.Message, rest) }

// Caller is the one for whom the turn's tools run.
func (t Turn) Caller() agent.Caller { return t.run.caller() }

// Resumed reports whether an earlier try has begun the turn.
func (t Turn) Resumed() bool { return t.run.turn.Resumed }

// MadeCalls reports whether the turn may have called a tool.
func (t Turn) MadeCalls() bool { return t.run.madeCalls.Load() }

// Notice is a message for the turn's chat.
func (t Turn) Notice(sentence Phrase, args ...any) store.Outgoing {
	return t.run.outgoing(KindNotice, sentence.In(t.Speaker.Language, args...))
}

// Failure ends the turn with a sentence for the chat, and its cause for the operator.
func (t Turn) Failure(cause error, sentence Phrase, args ...any) *store.Ending {
	return new(t.run.failure(store.Failed, cause, sentence, args...))
}

// findOrigin gives a turn whose feature is gone, or cannot read its message, an origin that only fails.
func (t *turnRun) findOrigin() Origin {
	if t.last.Typed() {
		return typed
	}
	turn := Turn{Message: t.last, Speaker: t.speaker, run: t}
	origin, err := Origin{}, errors.New("no feature has this origin")
	if open := t.options.Origins[t.last.Origin]; open != nil {
		origin, err = open(turn)
	}
	if err != nil {
		origin = Origin{Check: func(context.Context) (*store.Ending, error) {
			return turn.Failure(fmt.Errorf("%s: %w", t.last.Origin, err), originGone), nil
		}}
	}
	origin.Name, origin.OwnHistory, origin.Side = t.last.Origin, t.last.OwnHistory, t.turn.Side
	return origin
}
