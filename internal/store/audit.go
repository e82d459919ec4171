package store

import (
	"context"
	"time"

	"skillgate/agent"
)

// AuditEntry says who did what, where and when.
type AuditEntry struct {
	Time    time.Time       `json:"time"`
	Session agent.SessionID `json:"session"`
	// Actor is "<platform>:<user id>", "console" for `cap call`, or "operator" for a web console that was opened from the shell.
	Actor   string        `json:"actor"`
	Action  agent.Action  `json:"action"`
	Subject string        `json:"subject"`
	Detail  agent.Wording `json:"detail,omitzero"`
}

// Audit adds to the trail.
func (s *Store) Audit(ctx context.Context, caller agent.Caller, action agent.Action, subject string, detail agent.Wording) error {
	return s.commit(ctx, lazy, func(t *Tx) error { return t.Audit(caller, action, subject, detail) })
}

func (t *Tx) Audit(caller agent.Caller, action agent.Action, subject string, detail agent.Wording) error {
	actor := agent.PersonOf(caller.ChatSession(), caller.Speaker)
	if caller.Operator {
		actor = "console"
	}
	return t.Record(AuditEntry{Session: caller.ChatSession(), Actor: actor, Action: action, Subject: subject, Detail: detail})
}

// Record adds what an operator did to the trail, at the present time. Its Session may be empty.
func (s *Store) Record(ctx context.Context, entry AuditEntry) error {
	return s.Write(ctx, func(t *Tx) error { return t.Record(entry) })
}

// Record is Store.Record in a transaction.
func (t *Tx) Record(e AuditEntry) error {
	return t.Exec(`INSERT INTO audit (session, actor, action, subject, detail, created_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		e.Session, e.Actor, e.Action, e.Subject, AsWording(&e.Detail), t.Now)
}

// AuditTrail returns the newest entries, oldest first; of all sessions, if session is empty.
func (s *Store) AuditTrail(ctx context.Context, session agent.SessionID, limit int) ([]AuditEntry, error) {
	return Collect(s.Read(ctx), func(e *AuditEntry) []any {
		return []any{AsTime(&e.Time), &e.Session, &e.Actor, &e.Action, &e.Subject, AsWording(&e.Detail)}
	}, `
		SELECT created_at, session, actor, action, subject, detail
		FROM (SELECT * FROM audit WHERE $1 = '' OR session = $1 ORDER BY id DESC LIMIT $2) AS newest ORDER BY id`,
		session, limit)
}
