package accounts

import (
	"context"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Store has the queries of accounts and sign-ins.
type Store struct{ *store.Store }

// AccountRow is someone's account at another service. Its JSON, which exports use, has no secret.
type AccountRow struct {
	// ID changes when the account is connected anew, and not when it is refreshed.
	ID          int64           `json:"-"`
	Session     agent.SessionID `json:"-"`
	Service     string          `json:"service"`
	Owner       string          `json:"owner"`
	Sealed      string          `json:"-"`
	ConnectedAt time.Time       `json:"connected_at"`
}

const accountColumns = `id, session, service, owner, sealed, connected_at`

func accountFields(a *AccountRow) []any {
	return []any{&a.ID, &a.Session, &a.Service, &a.Owner, &a.Sealed, store.AsTime(&a.ConnectedAt)}
}

// Account returns an owner's account at a service, if there is one.
func (s Store) Account(ctx context.Context, service, owner string) (a AccountRow, exists bool, err error) {
	exists, err = store.Found(s.Read(ctx).Row(`SELECT `+accountColumns+` FROM accounts WHERE owner = $1 AND service = $2`, owner, service).Scan(accountFields(&a)...))
	return a, exists, err
}

// accounts lists all accounts, oldest first.
func (s Store) accounts(ctx context.Context) ([]AccountRow, error) {
	return store.Collect(s.Read(ctx), accountFields, `SELECT `+accountColumns+` FROM accounts ORDER BY id`)
}

// ConnectAccount stores an account in place of any former one, and runs then, if set, in the same commit.
func (s Store) ConnectAccount(ctx context.Context, a AccountRow, then func(*store.Tx) error) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := t.Serialize("account:" + a.Owner); err != nil {
			return err
		}
		if err := t.Exec(`DELETE FROM accounts WHERE owner = $1 AND service = $2`, a.Owner, a.Service); err != nil {
			return err
		}
		err := t.Exec(`INSERT INTO accounts (session, service, owner, sealed, connected_at) VALUES ($1, $2, $3, $4, $5)`,
			a.Session, a.Service, a.Owner, a.Sealed, t.Now)
		if err != nil || then == nil {
			return err
		}
		return then(t)
	})
}

// resealAccount stores refreshed tokens. It reports false if the account was removed or replaced meanwhile.
func (s Store) resealAccount(ctx context.Context, id int64, sealed string) (bool, error) {
	return s.WriteOne(ctx, `UPDATE accounts SET sealed = $2 WHERE id = $1`, id, sealed)
}

// removeAccount reports whether the account was still there.
func (s Store) removeAccount(ctx context.Context, id int64) (bool, error) {
	return s.WriteOne(ctx, `DELETE FROM accounts WHERE id = $1`, id)
}

// SignInRow is a link that was given out and not yet used.
type SignInRow struct {
	ID        int64           `json:"-"`
	Session   agent.SessionID `json:"-"`
	Service   string          `json:"service"`
	Person    string          `json:"person"`
	StateHash string          `json:"-"`
	Sealed    string          `json:"-"`
	ExpiresAt time.Time       `json:"expires_at"`
	// PollAt is when a device flow asks the service next. It is zero in any other.
	PollAt time.Time `json:"-"`
	// NeededBy is the person's latest request that needed the account, or 0.
	NeededBy int64 `json:"-"`
}

const signInColumns = `id, session, service, person, state_hash, sealed, expires_at, poll_at, needed_by`

func signInFields(i *SignInRow) []any {
	return []any{&i.ID, &i.Session, &i.Service, &i.Person, &i.StateHash, &i.Sealed, store.AsTime(&i.ExpiresAt), store.AsTime(&i.PollAt), &i.NeededBy}
}

// StartSignIn replaces the person's former link for the service, and keeps its NeededBy. If link is set, it is queued in the same commit.
func (s Store) StartSignIn(ctx context.Context, i SignInRow, link *store.Outgoing) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := t.Serialize("account:" + i.Person); err != nil {
			return err
		}
		var outboxID int64
		if link != nil {
			var err error
			if outboxID, err = t.EnqueueOne(*link); err != nil {
				return err
			}
		}
		if _, err := store.Found(t.Row(`DELETE FROM sign_ins WHERE person = $1 AND service = $2 RETURNING needed_by`, i.Person, i.Service).Scan(&i.NeededBy)); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO sign_ins (session, service, person, state_hash, sealed, expires_at, poll_at, outbox_id, needed_by)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			i.Session, i.Service, i.Person, i.StateHash, i.Sealed, i.ExpiresAt, i.PollAt, outboxID, i.NeededBy)
	})
}

// noteRequest makes the caller's request the one that goes on when their link for a service has been used.
func (s Store) noteRequest(ctx context.Context, service string, caller agent.Caller) error {
	var id int64 // of the newest message of the caller's turn
	err := s.Read(ctx).Row(`SELECT COALESCE(MAX(id), 0) FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = $2 AND turn_id > 0`, caller.Session, caller.Turn).Scan(&id)
	if err == nil {
		_, err = s.WriteOne(ctx, `UPDATE sign_ins SET needed_by = $3 WHERE person = $1 AND service = $2`, holderOf(caller), service, id)
	}
	return err
}

// SignInOf returns a person's latest unused link for a service, expired or not.
func (s Store) SignInOf(ctx context.Context, service, person string) (i SignInRow, exists bool, err error) {
	exists, err = store.Found(s.Read(ctx).Row(`SELECT `+signInColumns+` FROM sign_ins WHERE person = $1 AND service = $2`, person, service).Scan(signInFields(&i)...))
	return i, exists, err
}

// signInByState returns the link with this state, unless it has expired.
func (s Store) signInByState(ctx context.Context, stateHash string) (i SignInRow, exists bool, err error) {
	exists, err = store.Found(s.Read(ctx).Row(`SELECT `+signInColumns+` FROM sign_ins WHERE state_hash = $1 AND expires_at > $2`, stateHash, time.Now()).Scan(signInFields(&i)...))
	return i, exists, err
}

// endSignIn uses a link up. Of all who try, it reports true to one.
func (s Store) endSignIn(ctx context.Context, id int64) (bool, error) {
	return s.WriteOne(ctx, `DELETE FROM sign_ins WHERE id = $1`, id)
}

// signInsToPoll lists the device flows that are due.
func (s Store) signInsToPoll(ctx context.Context) ([]SignInRow, error) {
	return store.Collect(s.Read(ctx), signInFields, `SELECT `+signInColumns+` FROM sign_ins WHERE poll_at BETWEEN 1 AND $1 AND expires_at > $1`, time.Now())
}

// putOffPoll stores a device flow's next time and data. Of all nodes that read the same row, it reports true to one.
func (s Store) putOffPoll(ctx context.Context, i SignInRow, until time.Time) (bool, error) {
	return s.WriteOne(ctx, `UPDATE sign_ins SET poll_at = $3, sealed = $4 WHERE id = $1 AND poll_at = $2`, i.ID, i.PollAt, until, i.Sealed)
}

// signInsUndelivered lists the links whose message was given up, until reportUndelivered is called.
func (s Store) signInsUndelivered(ctx context.Context) ([]SignInRow, error) {
	return store.Collect(s.Read(ctx), signInFields, `SELECT `+signInColumns+` FROM sign_ins
		WHERE outbox_id > 0 AND EXISTS (SELECT 1 FROM outbox WHERE outbox.id = outbox_id AND failed AND done_at > 0)`)
}

// reportUndelivered queues the notices once, and removes the message that failed: the operator can do nothing about it.
func (s Store) reportUndelivered(ctx context.Context, id int64, notices ...store.Outgoing) error {
	return s.Write(ctx, func(t *store.Tx) error {
		removed, err := t.Changes(`DELETE FROM outbox WHERE id = (SELECT outbox_id FROM sign_ins WHERE id = $1)`, id)
		if !removed {
			return err
		}
		return t.Enqueue(notices...)
	})
}
