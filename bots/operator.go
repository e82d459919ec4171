package bots

import (
	"context"
	"errors"
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var operatorStopped = phrase.Phrase{En: "An operator stopped this request.", Zh: "运维人员已停止此请求。"}

// StopTurn ends a turn for an operator, and tells its chat. It reports whether the turn was still open.
func (r *Runtime) StopTurn(ctx context.Context, session agent.SessionID, id int64, actor string) (stopped bool, err error) {
	open, err := r.store.OpenTurns(ctx, session)
	i := slices.IndexFunc(open, func(turn *store.Turn) bool { return turn.ID == id })
	if i < 0 {
		return false, err
	}
	turn := open[i]
	notice := store.Outgoing{Session: session, To: turn.Messages[len(turn.Messages)-1].At, Markdown: operatorStopped.In(turn.Speaker.Language)}
	if err := turn.Stop(ctx, actor, notice); errors.Is(err, store.ErrTurnEnded) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r.Stopped(turn)
	return true, nil
}

// Standing returns a user with the rights that their turn would have in a session, and whether they are admitted there.
func (r *Runtime) Standing(ctx context.Context, session agent.SessionID, private bool, user string) (speaker agent.Speaker, admitted bool, err error) {
	speaker.ID = user
	p, settings := r.platforms[session.Platform()], r.settings.Load()
	if p == nil {
		return speaker, false, nil
	}
	speaker = p.admission.speaker(settings, speaker)
	admitted, err = p.admission.admittedIn(ctx, settings, session, private, speaker)
	return speaker, admitted, err
}
