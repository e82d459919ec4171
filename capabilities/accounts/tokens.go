package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"skillgate/agent"
	"skillgate/internal/store"
)

// refreshAhead is how long before its end a token is refreshed, or a quarter of its life if that is less.
const refreshAhead = time.Minute

// errStore keeps the store's words, which may name a host, from the model.
var errStore = errors.New("the account could not be read or saved just now (the operator's log says why); try again")

// Account is a connected account, ready for a call.
type Account struct {
	// ID changes when the account is connected anew, and not when it is refreshed.
	ID int64
	Token
}

// record is what an account's row holds encrypted. Its JSON is a stored format.
type record struct {
	Token
	Audience  string    `json:"audience"`
	RefreshAt time.Time `json:"refresh_at,omitzero"`
}

func newRecord(s Service, token Token) record {
	r := record{Token: token, Audience: s.Audience}
	if !token.Expiry.IsZero() {
		r.RefreshAt = token.Expiry.Add(-min(refreshAhead, time.Until(token.Expiry)/4))
	}
	return r
}

func accountLabel(service, owner string) string { return "account:" + service + ":" + owner }

func isPast(t time.Time) bool { return !t.IsZero() && !t.After(time.Now()) }

// Account returns the account that a caller's calls use, refreshed if it is about to
// expire. It fails with ErrNotConnected, or with an error that a model may read.
func (m *Manager) Account(ctx context.Context, service string, caller agent.Caller) (Account, error) {
	s, _ := m.service(service)
	id, r, err := m.load(ctx, s, s.ownerFor(caller))
	if err != nil || !isPast(r.RefreshAt) || r.Refresh == "" && !isPast(r.Expiry) {
		return Account{id, r.Token}, err
	}
	account, err := m.Renew(ctx, service, caller, r.Access)
	if err != nil && !errors.Is(err, ErrNotConnected) && !isPast(r.Expiry) {
		return Account{id, r.Token}, nil // it is good for a little longer
	}
	return account, err
}

// Renew returns the account with another access token than stale, which a service has
// rejected. A refresh token may work only once, so this holds a lock across nodes, and
// stores the new tokens before anyone uses them. A revoked account is removed.
func (m *Manager) Renew(ctx context.Context, service string, caller agent.Caller, stale string) (account Account, err error) {
	s, _ := m.service(service)
	owner := s.ownerFor(caller)
	lockErr := m.store.WithLock(ctx, accountLabel(service, owner), func(ctx context.Context) error {
		var r record
		if account.ID, r, err = m.load(ctx, s, owner); err == nil && r.Access == stale {
			// A caller who gives up must not cut off the only copy of the new tokens.
			r, err = m.refresh(context.WithoutCancel(ctx), s, owner, account.ID, r)
		}
		account.Token = r.Token
		return nil
	})
	if lockErr != nil {
		return Account{}, storeFailed(ctx, lockErr)
	}
	return account, err
}

// Drop removes an account that its service rejects even after Renew.
func (m *Manager) Drop(ctx context.Context, account Account) error {
	_, err := m.store.removeAccount(ctx, account.ID)
	return storeFailed(ctx, err)
}

func (m *Manager) refresh(ctx context.Context, s Service, owner string, id int64, former record) (record, error) {
	token, err := Token{}, ErrRevoked
	if former.Refresh != "" {
		bounded, cancel := context.WithTimeout(ctx, flowTimeout)
		defer cancel()
		token, err = s.Flow.Refresh(bounded, former.Token)
	}
	if errors.Is(err, ErrRevoked) {
		slog.Warn("an account was revoked or has expired, and is removed", "service", s.Name, "owner", owner)
		return record{}, cmp.Or(m.Drop(ctx, Account{ID: id}), ErrNotConnected)
	} else if err != nil {
		slog.Warn("an account could not be refreshed", "service", s.Name, "owner", owner, "error", err)
		if errors.As(err, new(SetupError)) {
			return record{}, fmt.Errorf("the %s account cannot be refreshed: %w. Until the operator has done so, the speaker can sign in anew with /connect %[1]s", s.Name, err)
		}
		return record{}, fmt.Errorf("the %s account could not be refreshed just now (the operator's log says why); try again later", s.Name)
	}
	if token.Refresh = cmp.Or(token.Refresh, former.Refresh); token.Data == nil {
		token.Data = former.Data
	}
	next := newRecord(s, token)
	sealed, err := m.sealer.seal(accountLabel(s.Name, owner), next)
	if err != nil {
		return record{}, storeFailed(ctx, err)
	}
	kept, err := backoff.Retry(ctx, func() (bool, error) { return m.store.resealAccount(ctx, id, sealed) }, backoff.WithMaxElapsedTime(flowTimeout))
	if err == nil && !kept {
		return record{}, ErrNotConnected
	}
	return next, storeFailed(ctx, err)
}

// load reads an account. One that cannot be decrypted stays, since the right key may come back.
func (m *Manager) load(ctx context.Context, s Service, owner string) (id int64, r record, err error) {
	row, exists, err := m.store.Account(ctx, s.Name, owner)
	if err != nil || !exists {
		return 0, r, cmp.Or(storeFailed(ctx, err), ErrNotConnected)
	}
	switch err := m.sealer.open(accountLabel(s.Name, owner), row.Sealed, &r); {
	case errors.Is(err, errUnreadable):
		slog.Warn("an account cannot be read", "service", s.Name, "owner", owner, "error", err)
	case err != nil:
		return 0, record{}, storeFailed(ctx, err)
	case r.Audience == s.Audience:
		return row.ID, r, nil
	}
	return 0, record{}, ErrNotConnected
}

// save stores what a sign-in gave, and has the request that needed it go on. It returns what the
// asker is to be told, and queues that too unless they are here to be answered.
func (m *Manager) save(ctx context.Context, p pending, token Token, here bool) (told string, err error) {
	owner := p.row.Person
	if p.service.Shared {
		owner = botOwner
	}
	sealed, err := m.sealer.seal(accountLabel(p.service.Name, owner), newRecord(p.service, token))
	if err == nil {
		err = m.store.ConnectAccount(ctx, AccountRow{Session: p.row.Session, Service: p.service.Name, Owner: owner, Sealed: sealed}, func(t *store.Tx) error {
			goesOn, err := followUp(t, p.row.NeededBy, requestLifetime, fmt.Sprintf(goOn, p.service.Name))
			if told = p.connected(goesOn); err != nil || here {
				return err
			}
			return t.Enqueue(p.notice(told))
		})
	}
	if err == nil {
		slog.Info("account connected", "service", p.service.Name, "owner", owner, "by", p.row.Person)
	}
	return told, storeFailed(ctx, err)
}

// Census counts the stored accounts, and those among them that the key does not open.
func (m *Manager) Census(ctx context.Context) (all, unreadable int, err error) {
	rows, err := m.store.accounts(ctx)
	for _, row := range rows {
		if m.sealer.open(accountLabel(row.Service, row.Owner), row.Sealed, new(record)) != nil {
			unreadable++
		}
	}
	return len(rows), unreadable, err
}

// storeFailed logs an error of the store or the key, and returns one that is fit to show.
func storeFailed(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	slog.Warn("an account could not be read or saved", "error", err)
	return errStore
}
