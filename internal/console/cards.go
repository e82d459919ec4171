package console

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	callAllowed = phrase.Phrase{En: "%s was allowed in the web console.", Zh: "%s 已在网页控制台中批准。"}
	callDenied  = phrase.Phrase{En: "%s was denied in the web console.", Zh: "%s 已在网页控制台中拒绝。"}
)

// settleCard shows the result in place of each copy of a call's card on which nothing is left to press.
func (v *visit) settleCard(call store.Approval) {
	calls, err := store.Collect(v.ops.Store.Read(context.WithoutCancel(v.ctx)), func(a *store.ApprovalState) []any {
		return []any{&a.ID, &a.Tool, &a.Decision, &a.AwaitsSpeaker, &a.AwaitsAdmin}
	}, `SELECT id, tool, decision, decision = '' AND awaits_speaker, decision = '' AND awaits_admin FROM approvals WHERE turn_id = $1 AND card = $2 ORDER BY id`,
		call.TurnID, call.Card)
	if err != nil {
		slog.Warn("a card keeps its buttons", "session", call.Session, "error", err)
		return
	}
	if slices.ContainsFunc(calls, func(a store.ApprovalState) bool { return a.AwaitsAdmin }) {
		return
	}
	var spared []agent.SessionID
	if slices.ContainsFunc(calls, func(a store.ApprovalState) bool { return a.AwaitsSpeaker }) {
		spared = []agent.SessionID{call.Session, agent.NewSessionID(call.Session.Platform(), call.Speaker.ID, "")}
	}
	v.replaceButtons(fmt.Sprint("/deny ", call.Card), spared, func(language string) string {
		var lines []string
		for _, decided := range calls {
			if decided.Decision == agent.Denied {
				lines = append(lines, callDenied.In(language, phrase.Code(decided.Tool)))
			} else if decided.Decision == agent.Approved || decided.ID == call.ID {
				lines = append(lines, callAllowed.In(language, phrase.Code(decided.Tool)))
			}
		}
		return strings.Join(lines, "\n")
	})
}

// replaceButtons only logs a failure, as the decision stands, and a press on what is left says so.
func (v *visit) replaceButtons(command string, spared []agent.SessionID, markdown func(language string) string) {
	if err := v.ops.Store.ReplaceButtons(context.WithoutCancel(v.ctx), command, spared, markdown); err != nil {
		slog.Warn("a card keeps its buttons", "error", err)
	}
}
