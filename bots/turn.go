package bots

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// turnRun is one try at a turn.
type turnRun struct {
	platform *platform
	traits   Traits
	store    *store.Store
	options  *Options
	// settings are the session's own, made from those that were loaded when the try began.
	settings, loaded *Settings
	turn             *store.Turn
	speaker          agent.Speaker
	origin           Origin
	// last is the newest of the turn's messages, or the first of a side turn's, and to its address, if it has one.
	last store.Incoming
	to   store.Address

	startedAt time.Time
	// fileNotices tell the speaker of attachments that the platform held back.
	fileNotices []string
	// madeCalls is set once the turn may have tool calls in its journal.
	madeCalls atomic.Bool
	// hearing is the prompt's sentence about which of the group's messages the bot hears. It is empty where it hears only those
	// addressed to it.
	hearing string
	// summarize is the Outcome's.
	summarize func(context.Context, func(agent.Event)) error
}

func (p *platform) newTurnRun(turn *store.Turn) *turnRun {
	settings, last := p.settings.Load(), turn.Messages[len(turn.Messages)-1]
	if turn.Side {
		last = turn.Messages[0]
	}
	traits := p.traits()
	turn.SpeakerPresent = traits.Trusted && !turn.Speaker.IsOutsider()
	t := &turnRun{
		platform: p, traits: traits, store: p.store, options: p.options, settings: settings, loaded: settings,
		turn: turn, speaker: p.admission.speaker(settings, turn.Speaker), last: last, to: last.At, startedAt: time.Now(),
	}
	t.origin = t.findOrigin()
	return t
}

func (t *turnRun) run(ctx context.Context) error {
	address, err := resolveAddress(ctx, t.store, t.turn.Session, t.to)
	if err != nil {
		return err
	}
	if !t.turn.Chat.Private && !t.traits.NoGroups {
		if t.hearing, err = t.describeBackground(ctx); err != nil {
			return err
		}
	}
	if t.settings, err = t.platform.profiles.sessionSettings(ctx, t.settings, t.turn.Session); err != nil {
		return err
	}
	t.closeCards(ctx)
	if t.origin.Check != nil {
		if ending, err := t.origin.Check(ctx); err != nil {
			return err
		} else if ending != nil {
			if ending.Outcome == store.Answered { // its message has reached the chat without the model
				t.learnAddresses(ctx, t.turn.Messages)
			}
			return t.end(ctx, *ending, nil, MessageRef(t.turn.Preview))
		}
	}
	progress := t.showProgress(ctx, address)
	defer progress.finish()
	status := t.showStatus(ctx, address)
	defer status.stop()
	t.madeCalls.Store(t.turn.Resumed)
	timed, cancel := t.withDeadline(ctx)
	defer cancel()
	turn := agent.Turn{
		Caller:         t.caller(),
		Place:          t.place(),
		Journal:        t.turn,
		CutShort:       t.turn.Resumed && t.turn.Tries > 0,
		SaveOmissions:  t.saveOmissions,
		SummarizeEarly: t.turn.SummarizeEarly,
		SummariesFail:  t.platform.summaries.keepFailing(t.turn.Session),
		LoadBackground: t.loadBackground,
		Input:          t.input,
		Steering:       t.steering(progress),
		Observe: func(event agent.Event) {
			t.options.Metrics.Observe(event)
			progress.observe(event)
			if t.origin.Observe != nil {
				t.origin.Observe(event)
			}
			if event.Kind == agent.ToolStarted || event.Kind == agent.ToolEnded {
				t.madeCalls.Store(true)
			}
			if event.Kind == agent.ToolEnded {
				slog.Debug("tool call", "session", t.turn.Session, "turn", t.turn.ID, "tool", event.Call.Name)
			}
		},
	}
	if t.origin.OwnHistory {
		turn.SaveOmissions = nil // stored omissions are the chat's
	}
	if t.settings.Vision {
		turn.LoadImage = func(path string) ([]byte, error) { return t.saver().loadImage(timed, path) }
	}
	outcome, runErr := t.runAgent(timed, turn)
	t.summarize = outcome.Summarize
	if found := t.conclude(ctx, turn, runErr); found != nil {
		outcome.Answer = found
	}
	preview := progress.finish()
	if status.stop(); t.turn.Side {
		if outcome.Awaiting != nil || errors.Is(runErr, errAwaitsMessage) {
			status.update(ctx, true)
		}
		preview = status.ref
	}

	switch {
	case outcome.Awaiting != nil && !t.turn.Side:
		return t.askApproval(ctx, outcome.Awaiting, preview)
	case outcome.Awaiting != nil:
		err = t.askApproval(ctx, outcome.Awaiting, "") // the status stays
	case errors.Is(runErr, errAwaitsMessage), errors.Is(runErr, errRightsChanged):
		err = t.pause(ctx, runErr)
	default:
		var ending store.Ending
		if ending, err = t.ending(ctx, outcome.Answer, runErr); err == nil {
			err = t.end(ctx, ending, runErr, preview)
		}
	}
	if errors.Is(err, store.ErrTurnEnded) || err != nil && errors.Is(context.Cause(ctx), store.ErrTurnEnded) {
		t.discardPreview(preview)
	}
	return err
}

func (t *turnRun) caller() agent.Caller {
	caller := agent.Caller{Session: t.turn.Session, Speaker: t.speaker, Turn: t.turn.ID, Origin: t.origin.Origin, Pinned: t.last.Skills}
	if t.origin.Files != "" {
		caller.Session, caller.AnswersIn = t.origin.Files, t.turn.Session
	}
	caller.Private, caller.Zone, caller.Model = t.to.Private && !t.origin.Unattended, t.zone(), t.settings.namedModel
	caller.OneToOne, caller.OperatorsChat, caller.MaxSendBytes = t.turn.Chat.Private, t.traits.Trusted, t.traits.MaxFileBytes
	return caller
}

func (t *turnRun) outgoing(kind OutboundKind, markdown string) store.Outgoing {
	return store.Outgoing{
		Session: t.turn.Session, To: t.to, Kind: string(kind), Markdown: markdown,
		Origin: store.Origin{Turn: t.turn.ID, Speaker: t.speaker.ID, Language: t.speaker.Language},
	}
}

func (t *turnRun) end(ctx context.Context, ending store.Ending, cause error, preview MessageRef) error {
	if t.origin.End != nil {
		if err := t.origin.End(ctx, &ending, cause); err != nil {
			return err
		}
	}
	answered := ""
	if len(ending.Replies) > 0 {
		answered = ending.Replies[0].Markdown
		t.vetLinks(ctx, &ending.Replies[0], ending.Answer)
		t.addMentions(ctx, &ending.Replies[0])
	}
	switch {
	case t.origin.Status != nil && preview != "":
		ending.Replies = append(ending.Replies, t.lastStatus(preview))
	case len(ending.Replies) > 0 && !t.mentionsOthers(ending.Replies[0]):
		ending.Replies[0].Replaces = string(preview)
	default:
		t.discardPreview(preview)
	}
	if err := t.turn.End(ctx, ending); err != nil {
		return err
	}
	var details []any
	if ending.Cause != "" {
		details = append(details, "cause", ending.Cause)
	}
	if t.options.LogText {
		details = append(details, "asked", t.last.Text, "answered", answered)
	}
	if t.startSummary() {
		details = append(details, "summary", "due")
	}
	t.reportEnd(ending.Outcome, details...)
	t.warnOfBudgets(ctx)
	return nil
}

// reportEnd counts and logs a turn whose end has been committed.
func (t *turnRun) reportEnd(outcome store.Outcome, attributes ...any) {
	took := time.Since(t.turn.StartedAt)
	t.options.Metrics.TurnEnded(t.platform.name, outcome, took)
	level := slog.LevelWarn
	if outcome == store.Answered || outcome == store.Quiet || outcome == store.Stopped {
		level = slog.LevelInfo
	}
	slog.Log(context.Background(), level, "turn ended", append([]any{"session", t.turn.Session, "turn", t.turn.ID, "outcome", outcome, "ms", took.Milliseconds()}, attributes...)...)
}

// setAside gives up a turn that keeps taking the process down.
func (t *turnRun) setAside(ctx context.Context) error {
	ending := t.failure(store.SetAside, errors.New("each try was cut short by a crash or an error; see the log"), messageSetAside, maxTries)
	ending.Withhold = true
	return t.end(ctx, ending, nil, MessageRef(t.turn.Preview))
}
