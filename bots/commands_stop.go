package bots

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var droppedUnsent = phrase.Phrase{En: "Dropped %d unsent message(s).", Zh: "已丢弃 %d 条未发送的消息。"}

// stopCommand ends the open turns, and drops what turns have queued for the chat.
// In a group, someone who is no admin reaches only their own turns.
func stopCommand(ctx context.Context, in Received, _ []string) (store.Outgoing, error) {
	onlySpeaker := in.From.ID
	if in.At.Private || in.From.Admin {
		onlySpeaker = ""
	}
	result, err := in.platform.stopTurn(ctx, in, onlySpeaker)
	if err != nil {
		return store.Outgoing{}, err
	}
	dropped, err := in.platform.store.DropWaiting(ctx, in.Session, onlySpeaker, agent.Wording{En: "it was dropped by /stop", Zh: "已被 /stop 丢弃"})
	if err != nil || len(dropped) == 0 {
		return in.Say(result), err
	}
	slog.Warn("unsent messages were dropped by /stop", "session", in.Session, "count", len(dropped))
	for _, d := range dropped {
		if d.NextPart == "" {
			in.platform.discardPreview(d.Session, d.To, MessageRef(d.Replaces))
		}
	}
	if result == nothingRuns {
		result = turnStopped
	}
	return in.Reply(result.In(in.From.Language) + " " + droppedUnsent.In(in.From.Language, len(dropped))), nil
}

// stopTurn ends the session's open turns, or with onlySpeaker that person's, and says how that went.
// What others wait for, and then side turns, are spared as long as there is anything else to stop.
func (p *platform) stopTurn(ctx context.Context, in Received, onlySpeaker string) (phrase.Phrase, error) {
	open, err := p.store.OpenTurns(ctx, in.Session)
	if len(open) == 0 {
		return nothingRuns, err
	}
	open = slices.DeleteFunc(open, func(turn *store.Turn) bool { return onlySpeaker != "" && onlySpeaker != turn.Speaker.ID })
	if len(open) == 0 {
		return notYourTurn, nil
	}
	for _, spared := range []func(*store.Turn) bool{
		func(turn *store.Turn) bool { return !isRunning(turn) && turn.Speaker.ID != in.From.ID },
		func(turn *store.Turn) bool { return turn.Side },
	} {
		if nearest := slices.DeleteFunc(slices.Clone(open), spared); len(nearest) > 0 {
			open = nearest
		}
	}
	stopped, err := p.stopTurns(open, func(turn *store.Turn) error { return turn.Stop(ctx, in.Person()) })
	if !stopped {
		return nothingRuns, err
	}
	return turnStopped, err
}

// isRunning reports whether a turn is the one that holds its session's queue.
func isRunning(turn *store.Turn) bool { return turn.WaitUntil.IsZero() && !turn.Side }

// stopTurns reports whether any of the turns was still open. The running one, which
// is the first, goes last, so that its end lets none of the others go on.
func (p *platform) stopTurns(turns []*store.Turn, stop func(*store.Turn) error) (stopped bool, err error) {
	for _, turn := range slices.Backward(turns) {
		if err := stop(turn); errors.Is(err, store.ErrTurnEnded) {
			continue
		} else if err != nil {
			return stopped, err
		}
		p.cleanUpStopped(turn)
		stopped = true
	}
	return stopped, nil
}

// reset stops all of the session's turns in the sender's name, and starts its history afresh. It reports whether one was open.
func (p *platform) reset(ctx context.Context, in Received) (wasOpen bool, err error) {
	open, err := p.store.OpenTurns(ctx, in.Session)
	if err != nil {
		return false, err
	}
	// Reset stops the running turn in its own commit, so that the next one finds no history.
	waiting := slices.DeleteFunc(open, isRunning)
	stopped, err := p.stopTurns(waiting, func(turn *store.Turn) error { return turn.Abandon(ctx, in.Person()) })
	if err != nil {
		return false, err
	}
	running, err := p.store.Reset(ctx, in.Session)
	if running == nil || err != nil {
		return stopped && err == nil, err
	}
	p.cleanUpStopped(running)
	return true, nil
}

// cleanUpStopped follows the commit that has stopped a turn. A running turn removes
// its own preview. For one that is not running here, as after a restart, this does.
func (p *platform) cleanUpStopped(turn *store.Turn) {
	run := p.newTurnRun(turn)
	if !p.dispatcher.cancel(turn.ID) {
		run.discardPreview(MessageRef(turn.Preview))
	}
	run.closeCards(context.Background())
	run.reportEnd(store.Stopped)
}
