package store

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"time"

	"skillgate/agent"
)

// MaxUsageDays reaches back to before any usage.
const MaxUsageDays = 36500

// SessionRecord is all that the store holds of a session. A test checks it against the tables.
type SessionRecord struct {
	ID agent.SessionID `json:"id"`
	// CurrentID differs from ID once the platform has given the chat a new one.
	CurrentID    agent.SessionID  `json:"current_id"`
	Chat         Chat             `json:"chat,omitzero"`
	Members      []agent.Speaker  `json:"members"`
	ActiveSkills []string         `json:"active_skill_ids"`
	Summary      string           `json:"summary"`
	LeftOut      []agent.Omission `json:"left_out,omitempty"`
	Turns        []TurnRecord     `json:"turns"`
	Talk         []talkRecord     `json:"talk"`
	SentFiles    []SentFile       `json:"sent_files,omitempty"`
	ModelChoice  ModelChoice      `json:"model_choice,omitzero"`
	Approvals    []approvalRecord `json:"approvals"`
	Allowances   []Allowance      `json:"allowances,omitempty"`
	Inbox        []queuedRecord   `json:"inbox"`
	Outbox       []queuedRecord   `json:"outbox"`
	Pairings     []Pairing        `json:"pairings"`
	Usage        []UsageRow       `json:"usage"`
	Audit        []AuditEntry     `json:"audit"`
	// Sections are the features'. Join them to the rest with JoinJSON.
	Sections Sections `json:"-"`
}

type approvalRecord struct {
	Turn      int64          `json:"turn"`
	CallID    string         `json:"call_id"`
	Tool      string         `json:"tool"`
	Decision  agent.Decision `json:"decision"`
	DecidedBy string         `json:"decided_by,omitempty"`
	Consent   *agent.Consent `json:"consent,omitempty"`
	Scope     agent.Scope    `json:"scope,omitempty"`
}

type queuedRecord struct {
	Message  json.RawMessage `json:"message"`
	QueuedAt time.Time       `json:"queued_at"`
	DoneAt   time.Time       `json:"done_at,omitzero"`
	Failed   bool            `json:"failed,omitempty"`
}

// Export reads a session table by table, so a turn that runs meanwhile may be in some and not in others.
func (s *Store) Export(ctx context.Context, session agent.SessionID) (r SessionRecord, err error) {
	r.ID = session
	if r.CurrentID, err = s.MovedTo(ctx, session); err != nil {
		return r, err
	}
	if r.Chat, err = s.Chat(ctx, session); err != nil {
		return r, err
	}
	if r.Members, err = s.Members(ctx, session); err != nil {
		return r, err
	}
	if r.ActiveSkills, err = s.ActiveSkills(ctx, session); err != nil {
		return r, err
	}
	if r.ModelChoice, err = s.ModelChoice(ctx, session); err != nil {
		return r, err
	}
	if r.Turns, err = s.Transcript(ctx, session); err != nil {
		return r, err
	}
	if r.Audit, err = s.AuditTrail(ctx, session, math.MaxInt32); err != nil {
		return r, err
	}
	if r.Usage, err = s.Usage(ctx, MaxUsageDays, session); err != nil {
		return r, err
	}
	r.Sections, err = s.sections(func(data Data) (Sections, error) {
		if data.ExportSession == nil {
			return nil, nil
		}
		return data.ExportSession(s.Read(ctx), session)
	})
	if err == nil {
		err = r.readTables(s.Read(ctx))
	}
	return r, err
}

func (r *SessionRecord) readTables(q Queries) error {
	queued := func(m *queuedRecord) []any {
		return []any{AsJSON(&m.Message), AsTime(&m.QueuedAt), AsTime(&m.DoneAt), &m.Failed}
	}
	_, err := Found(q.Row(`SELECT summary, omissions FROM summaries WHERE session = $1`, r.ID).Scan(&r.Summary, AsJSON(&r.LeftOut)))
	return cmp.Or(err,
		collectInto(&r.Talk, q, r.ID, `body, said_at FROM talk`, talkRecordFields),
		collectInto(&r.SentFiles, q, r.ID, sentFileColumns+` FROM sent_files`, sentFileFields),
		collectInto(&r.Inbox, q, r.ID, `body, accepted_at, done_at, FALSE FROM inbox`, queued),
		collectInto(&r.Outbox, q, r.ID, `body, queued_at, done_at, failed FROM outbox`, queued),
		collectInto(&r.Pairings, q, r.ID, PairingColumns+` FROM (SELECT *, told_at AS id FROM pairings) AS asked`, PairingFields),
		collectInto(&r.Allowances, q, r.ID, allowanceColumns+` FROM allowances`, allowanceFields),
		collectInto(&r.Approvals, q, r.ID, `turn_id, call_id, tool, decision, decided_by, consent, scope FROM approvals`, func(a *approvalRecord) []any {
			return []any{&a.Turn, &a.CallID, &a.Tool, &a.Decision, &a.DecidedBy, AsJSON(&a.Consent), &a.Scope}
		}))
}

// collectInto collects a session's rows of "COLUMNS FROM TABLE", oldest first.
func collectInto[T any](into *[]T, q Queries, session agent.SessionID, columnsFrom string, fields func(*T) []any) (err error) {
	*into, err = Collect(q, fields, `SELECT `+columnsFrom+` WHERE session = $1 ORDER BY id`, session)
	return err
}
