package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
)

// pendingCall is what the buttons of a waiting call need.
type pendingCall struct {
	store.Approval
	// Asker names the person whose turn it is. Back is the chat to lead back to, or empty for the list.
	Asker, Back string
}

func newPendingCall(approval store.Approval, asker agent.Speaker, back string) pendingCall {
	return pendingCall{approval, cmp.Or(asker.Name, asker.ID), back}
}

// askedWhy reads the detail of an agent.ActionAsk: reasons with their hosts, or nothing for an admin's approval.
func askedWhy(detail string) *agent.Consent {
	first, further, _ := strings.Cut(detail, ", ")
	words := strings.Fields(first)
	if len(words) == 0 {
		return nil
	}
	return &agent.Consent{Reason: agent.ConsentReason(words[0]), Hosts: words[1:], Also: askedWhy(further)}
}

// decide answers one call, and leads back to its chat if the query has one, or else to the list.
func decide(decision agent.Decision) handler {
	return func(v *visit) error {
		pending, err := v.ops.Store.PendingApprovals(v.ctx)
		i := slices.IndexFunc(pending, func(approval store.Approval) bool { return approval.ID == number(v.r.PathValue("id")) })
		if i < 0 {
			return cmp.Or(err, v.tooLate())
		}
		call := newPendingCall(pending[i], pending[i].Speaker, "/waiting")
		if v.query("chat") != "" {
			call.Back = chatPath(call.Session)
		}
		if err = v.ops.Decide(v.ctx, call.ID, decision, v.operator, viaConsole); err == nil {
			v.settleCard(call.Approval)
		}
		switch {
		case errors.Is(err, store.ErrNotPending):
			return v.tooLate()
		case errors.Is(err, store.ErrNotYours):
			return &refusal{http.StatusConflict, v.t("Nothing was changed"), v.t("Waits for %s. Nobody else can allow it.", call.Asker)}
		case err != nil:
			return err
		case decision == agent.Denied:
			return v.acted(call.Back, v.t("The call was denied: %s in %s.", call.Tool, v.chatName(call.Session)))
		case call.AwaitsSpeaker:
			return v.acted(call.Back, v.t("You allowed %s in %s. It still waits for %s.", call.Tool, v.chatName(call.Session), call.Asker))
		}
		return v.acted(call.Back, v.t("The call was allowed: %s in %s.", call.Tool, v.chatName(call.Session)))
	}
}
