package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
)

// botActor stands in the audit trail for what nobody did, such as an expiry.
const botActor = "bot"

// Why an answer does not count.
var (
	// ErrNotPending means that an approval has been answered, has expired, or never was.
	ErrNotPending = errors.New("no such approval is pending")
	// ErrNotYours means that an approval waits for someone else.
	ErrNotYours = errors.New("the approval waits for someone else's answer")
)

// Card is the calls of one reply that wait for a press.
type Card struct {
	Questions []agent.Question
	// Forwarded is set when the card goes to private chats.
	Forwarded bool
	ExpiresAt time.Time
	// Worked is how long the turn has run so far. It comes back as Turn.Worked.
	Worked time.Duration
}

// Awaits says whose presses one of the turn's calls needs.
func (turn *Turn) Awaits(question agent.Question) (speaker, admin bool) {
	consent, byAdmins := question.Consent != nil, adminsConsentFor(turn.Speaker) && !turn.SpeakerPresent
	return consent && !byAdmins, question.NeedsAdmin || consent && byAdmins
}

// Approval is one call of a card.
type Approval struct {
	ID int64
	// Card is the card's number, which is the ID of its first call.
	Card    int64
	Session agent.SessionID
	TurnID  int64
	Speaker agent.Speaker
	CallID  string
	Tool    string
	// Consent and NeedsAdmin say why the call asked.
	Consent    *agent.Consent
	NeedsAdmin bool
	// AwaitsSpeaker and AwaitsAdmin say whose press is still missing.
	AwaitsSpeaker, AwaitsAdmin bool
	Forwarded                  bool
	ExpiresAt                  time.Time
}

const approvalColumns = `approvals.id, card, approvals.session, turn_id, call_id, tool, consent, needs_admin, awaits_speaker, awaits_admin, forwarded, expires_at`

func approvalFields(a *Approval) []any {
	return []any{&a.ID, &a.Card, &a.Session, &a.TurnID, &a.CallID, &a.Tool, AsJSON(&a.Consent), &a.NeedsAdmin,
		&a.AwaitsSpeaker, &a.AwaitsAdmin, &a.Forwarded, AsTime(&a.ExpiresAt)}
}

// AwaitApproval parks the turn until all of a card's calls are decided or it expires,
// and sends the messages that show the card, given its number, in the same commit.
func (turn *Turn) AwaitApproval(ctx context.Context, card Card, messages func(number int64) []Outgoing) error {
	err := turn.commit(ctx, synced, func(t *Tx) error {
		if err := turn.update(t, `wait_until = $2, tries = 0, preview = CASE WHEN side THEN preview ELSE '' END, worked_ms = $3`, card.ExpiresAt, card.Worked.Milliseconds()); err != nil {
			return err
		}
		for _, question := range card.Questions {
			speaker, admin := turn.Awaits(question)
			err := t.Exec(`
				INSERT INTO approvals (session, turn_id, call_id, tool, consent, needs_admin, awaits_speaker, awaits_admin, forwarded, expires_at)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, turn.Session, turn.ID, question.Call.ID, question.Call.Name,
				AsJSON(question.Consent), question.NeedsAdmin, speaker, admin, card.Forwarded, card.ExpiresAt)
			if err != nil {
				return err
			}
			if err := t.Audit(turn.caller(), agent.ActionAsk, question.Call.Name, agent.Wording{En: whyAsked(question.Consent)}); err != nil {
				return err
			}
		}
		var number int64
		if err := t.Row(`SELECT MIN(id) FROM approvals WHERE turn_id = $1 AND card = 0`, turn.ID).Scan(&number); err != nil {
			return err
		}
		if err := t.Exec(`UPDATE approvals SET card = $2 WHERE turn_id = $1 AND card = 0`, turn.ID, number); err != nil {
			return err
		}
		return t.Enqueue(messages(number)...)
	})
	if err == nil {
		turn.Approvals += len(card.Questions)
	}
	return err
}

func whyAsked(consent *agent.Consent) string {
	var reasons []string
	for ; consent != nil; consent = consent.Also {
		reasons = append(reasons, strings.Join(append([]string{string(consent.Reason)}, consent.Hosts...), " "))
	}
	return strings.Join(reasons, ", ")
}

func (turn *Turn) caller() agent.Caller {
	return agent.Caller{Session: turn.Session, Speaker: turn.Speaker}
}

// Verdicts returns what became of the calls that the turn has asked about.
func (turn *Turn) Verdicts(ctx context.Context) ([]agent.Verdict, error) {
	if turn.Approvals == 0 {
		return nil, nil
	}
	return Collect(turn.store.Read(ctx), func(v *agent.Verdict) []any {
		return []any{&v.CallID, &v.Decision, &v.AskedAdmin, &v.Consented, &v.LackedAdmin, &v.BySpeaker, AsJSON(&v.Asked)}
	}, `
		SELECT call_id, decision, needs_admin, consent <> 'null' OR decided_by = $2, awaits_admin, consent <> 'null' AND decided_by = $2, consent
		FROM approvals WHERE turn_id = $1`, turn.ID, agent.PersonOf(turn.Session, turn.Speaker))
}

// EachUnanswered visits the calls that have expired or been withdrawn: a turn's, or those of the turn that has a card.
func (s *Store) EachUnanswered(ctx context.Context, turn, card int64, visit func(card int64, tool string, expired bool)) error {
	return s.Read(ctx).Each(func(row Scanner) error {
		var call Approval
		var decision agent.Decision
		err := row.Scan(&call.Card, &call.Tool, &decision)
		visit(call.Card, call.Tool, decision == agent.Expired)
		return err
	}, `SELECT card, tool, decision FROM approvals WHERE turn_id = COALESCE((SELECT turn_id FROM approvals WHERE id = $2), $1)
		AND decision IN ($3, $4) ORDER BY id`, turn, card, agent.Expired, agent.Withdrawn)
}

// PendingApprovals lists the calls that wait for an answer, oldest first.
func (s *Store) PendingApprovals(ctx context.Context) ([]Approval, error) {
	return s.Read(ctx).pendingApprovals(`TRUE`)
}

// pendingApprovals takes a further condition, whose arguments start at $2.
func (q Queries) pendingApprovals(condition string, args ...any) ([]Approval, error) {
	return Collect(q, func(a *Approval) []any { return append(approvalFields(a), AsJSON(&a.Speaker)) }, `
		SELECT `+approvalColumns+`, (SELECT speaker FROM turns WHERE turns.id = turn_id) FROM approvals
		WHERE decision = '' AND expires_at > $1 AND `+condition+` ORDER BY id`, append([]any{time.Now()}, args...)...)
}

// Answer is one press.
type Answer struct {
	// Decision is agent.Approved or agent.Denied.
	Decision agent.Decision
	Scope    agent.Scope
	// Actor is a person, such as "tg:42", or an operator.
	Actor string
	// Admin lets Actor answer as an admin. Operator does too, and lets them deny any call.
	Admin, Operator bool
	// Detail is for the audit trail.
	Detail agent.Wording
}

// roles says whether this answer counts as the speaker's, as an admin's, or as both, where the call still waits for those.
func (a Answer) roles(call Approval) (speaker, admin bool) {
	return call.AwaitsSpeaker && !a.Operator && a.Actor == agent.PersonOf(call.Session, call.Speaker), call.AwaitsAdmin && (a.Admin || a.Operator)
}

// Counts reports whether a call waits for this answer.
func (a Answer) Counts(call Approval) bool {
	speaker, admin := a.roles(call)
	return speaker || admin || a.Operator && a.Decision == agent.Denied
}

// Consents reports whether this answer gives the consent that a call asked for, so that its Scope counts.
func (a Answer) Consents(call Approval) bool {
	speaker, admin := a.roles(call)
	return a.Decision == agent.Approved && call.Consent != nil && (speaker || admin && adminsConsentFor(call.Speaker))
}

// Decide applies an answer to those of some calls of one card that wait for it, and returns the calls that
// still wait. Once there are none the turn goes on. Only the first answer in each role counts.
func (s *Store) Decide(ctx context.Context, calls []Approval, answer Answer) (waiting []Approval, err error) {
	turnID, session := calls[0].TurnID, calls[0].Session
	err = s.Write(ctx, func(t *Tx) error {
		// The turn's row first, as in every other write of a turn.
		if err := t.Exec(`UPDATE turns SET tries = tries WHERE id = $1`, turnID); err != nil {
			return err
		}
		pending, err := t.pendingApprovals(`turn_id = $2`, turnID)
		if err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(a Approval) bool {
			return !slices.ContainsFunc(calls, func(call Approval) bool { return call.ID == a.ID })
		})
		if len(pending) == 0 {
			return ErrNotPending
		}
		if !slices.ContainsFunc(pending, answer.Counts) {
			return ErrNotYours
		}
		for _, call := range pending {
			// Whoever asked for the calls and denies their card has turned down all of it.
			withdraws := answer.Decision == agent.Denied && answer.Actor == agent.PersonOf(session, call.Speaker)
			if answer.Counts(call) || withdraws {
				if err := t.answer(call, answer); err != nil {
					return err
				}
			}
		}
		if waiting, err = t.pendingApprovals(`turn_id = $2`, turnID); err != nil || len(waiting) > 0 {
			return err
		}
		if err := t.Exec(`UPDATE turns SET wait_until = $2 WHERE id = $1`, turnID, waitIsOver); err != nil {
			return err
		}
		return t.wake(RunTurns, session)
	})
	return waiting, err
}

var scopeWords = map[agent.Scope]agent.Wording{agent.ForJob: {En: "for the rest of the job", Zh: "本次任务内有效"}, agent.Always: {En: "from now on in this chat", Zh: "此后在本会话中始终有效"}}

func (t *Tx) answer(call Approval, answer Answer) error {
	entry := AuditEntry{Session: call.Session, Actor: answer.Actor, Action: agent.ActionDeny, Subject: call.Tool, Detail: answer.Detail}
	if answer.Decision == agent.Approved {
		asSpeaker, asAdmin := answer.roles(call)
		if answer.Consents(call) {
			if err := t.allow(call, answer.Scope); err != nil {
				return err
			}
			_, scope := call.Consent.Allowances(call.Tool, answer.Scope)
			if err := t.Exec(`UPDATE approvals SET scope = $2 WHERE id = $1`, call.ID, scope); err != nil {
				return err
			}
			if words, wide := scopeWords[scope]; wide {
				entry.Detail = agent.Wording{En: strings.TrimSpace(words.En + " " + answer.Detail.En), Zh: strings.TrimSpace(words.Zh + " " + answer.Detail.Zh)}
			}
		}
		entry.Action = agent.ActionApprove
		call.AwaitsSpeaker, call.AwaitsAdmin = call.AwaitsSpeaker && !asSpeaker, call.AwaitsAdmin && !asAdmin
		if call.AwaitsSpeaker || call.AwaitsAdmin {
			answer.Decision, answer.Actor = agent.Unasked, ""
		}
	}
	err := t.Exec(`UPDATE approvals SET decision = $2, decided_by = $3, awaits_speaker = $4, awaits_admin = $5 WHERE id = $1`,
		call.ID, answer.Decision, answer.Actor, call.AwaitsSpeaker, call.AwaitsAdmin)
	if err != nil {
		return err
	}
	return t.Record(entry)
}

// adminsConsentFor reports whether admins answer in a speaker's place. They do for another system and for the operator, who are in no
// platform's chat.
func adminsConsentFor(speaker agent.Speaker) bool {
	return speaker.IsOutsider() || speaker.ID == agent.OperatorID
}

// closeApprovals ends what the turn still waits for: as agent.Expired, or as agent.Withdrawn by an actor.
func (t *Tx) closeApprovals(turn *Turn, decision agent.Decision, actor string) error {
	tools, err := Column[string](t.Queries, `UPDATE approvals SET decision = $2, decided_by = $3 WHERE turn_id = $1 AND decision = '' RETURNING tool`,
		turn.ID, decision, actor)
	entry := AuditEntry{Session: turn.Session, Actor: cmp.Or(actor, botActor), Action: agent.ActionWithdraw, Detail: agent.Wording{En: "the turn was stopped", Zh: "这一轮已被停止"}}
	if decision == agent.Expired {
		entry.Action, entry.Detail = agent.ActionExpire, agent.Wording{En: "nobody answered in time", Zh: "无人及时答复"}
	}
	for i := 0; err == nil && i < len(tools); i++ {
		entry.Subject = tools[i]
		err = t.Record(entry)
	}
	return err
}
