package store

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"skillgate/agent"
)

const (
	// pairingLife is how long a code can be approved.
	pairingLife = time.Hour
	// GroupPairingLife is longer, as nobody is waiting to pass the code on.
	GroupPairingLife = 7 * 24 * time.Hour
	// tellEvery is the least time between two replies to one stranger.
	tellEvery = 10 * time.Minute
	// maxPendingPairings bounds what strangers can make the bot store and send.
	maxPendingPairings = 200
	codeLength         = 8
)

// Pairing is a person or group that asked to be admitted, or was.
type Pairing struct {
	// Session is the private chat in which a person asked, or the group.
	Session agent.SessionID `json:"session"`
	// Person holds a group's id and title if Group is set.
	Person     agent.Speaker `json:"person"`
	Group      bool          `json:"group,omitempty"`
	Code       string        `json:"code"`
	ExpiresAt  time.Time     `json:"expires_at"`
	ApprovedAt time.Time     `json:"approved_at,omitzero"`
	// Blocked marks one who is given no code and no reply.
	Blocked bool `json:"blocked,omitempty"`
}

const PairingColumns = `session, speaker, is_group, code, expires_at, approved_at, blocked`

func PairingFields(p *Pairing) []any {
	return []any{&p.Session, AsJSON(&p.Person), &p.Group, &p.Code, AsTime(&p.ExpiresAt), AsTime(&p.ApprovedAt), &p.Blocked}
}

// Paired reports whether an admin has admitted this user.
func (s *Store) Paired(ctx context.Context, platform agent.Platform, user string) (bool, error) {
	return Found(s.Read(ctx).Row(
		`SELECT 1 FROM pairings WHERE platform = $1 AND user_id = $2 AND approved_at > 0 AND NOT is_group`, platform, user).Scan(new(int)))
}

// GroupPaired reports whether an admin has admitted this group.
func (s *Store) GroupPaired(ctx context.Context, platform agent.Platform, chat string) (bool, error) {
	return Found(s.Read(ctx).Row(
		`SELECT 1 FROM pairings WHERE platform = $1 AND user_id = $2 AND approved_at > 0 AND is_group`, platform, chat).Scan(new(int)))
}

// RequestPairing sends a stranger their code, unless they were told a moment ago
// or too many are waiting.
func (s *Store) RequestPairing(ctx context.Context, session agent.SessionID, stranger agent.Speaker, reply func(code string) Outgoing) error {
	request := Pairing{Session: session, Person: stranger}
	return s.requestPairing(ctx, request, pairingLife, 0, func(code string) []Outgoing { return []Outgoing{reply(code)} })
}

// RequestGroupPairing is RequestPairing for a group, whose code goes to the admins. The questions
// are held back for a delay, within which WithdrawGroupPairing can take them back.
func (s *Store) RequestGroupPairing(ctx context.Context, session agent.SessionID, group agent.Speaker, delay time.Duration, questions func(code string) []Outgoing) error {
	return s.requestPairing(ctx, Pairing{Session: session, Person: group, Group: true}, GroupPairingLife, delay, questions)
}

// AdmitGroup admits a group without a request.
func (s *Store) AdmitGroup(ctx context.Context, session agent.SessionID, group agent.Speaker) error {
	_, err := s.WriteOne(ctx, `
		INSERT INTO pairings (platform, user_id, session, speaker, code, told_at, expires_at, approved_at, is_group)
		VALUES ($1, $2, $3, $4, $5, $6, $6, $6, TRUE) ON CONFLICT (platform, user_id) DO UPDATE SET approved_at = $6, blocked = FALSE`,
		session.Platform(), group.ID, session, AsJSON(group), rand.Text()[:codeLength], time.Now())
	return err
}

func (s *Store) requestPairing(ctx context.Context, request Pairing, life, delay time.Duration, messages func(code string) []Outgoing) error {
	return s.Write(ctx, func(t *Tx) error {
		if err := t.Serialize("pairings"); err != nil {
			return err
		}
		if err := t.Exec(`DELETE FROM pairings WHERE approved_at = 0 AND expires_at <= $1 AND NOT blocked`, t.Now); err != nil {
			return err
		}
		var others int
		err := t.Row(`SELECT COUNT(*) FROM pairings WHERE approved_at = 0 AND session <> $1 AND is_group = $2 AND NOT blocked`, request.Session, request.Group).Scan(&others)
		if err != nil || others >= maxPendingPairings {
			return err
		}
		var code string
		tell, err := Found(t.Row(`
			INSERT INTO pairings (platform, user_id, session, speaker, code, told_at, expires_at, is_group) VALUES ($1, $2, $3, $4, $5, $6, $7, $9)
			ON CONFLICT (platform, user_id) DO UPDATE SET told_at = $6, expires_at = $7 WHERE pairings.told_at <= $8 AND NOT pairings.blocked
			RETURNING code`,
			request.Session.Platform(), request.Person.ID, request.Session, AsJSON(request.Person), rand.Text()[:codeLength],
			t.Now, t.Now.Add(life), t.Now.Add(-tellEvery), request.Group).Scan(&code))
		if !tell {
			return err
		}
		if delay == 0 {
			return t.Enqueue(messages(code)...)
		}
		for _, message := range messages(code) {
			key := code + ":" + rand.Text()
			if err := t.insertOutgoing(key, message, 0); err != nil {
				return err
			}
			if err := t.Exec(`UPDATE outbox SET retry_at = $3 WHERE session = $1 AND done_at = 0 AND key = $2`, message.Session, key, t.Now.Add(delay)); err != nil {
				return err
			}
		}
		return nil
	})
}

// WithdrawGroupPairing drops a group's open request, and those of its delayed questions that are not yet sent.
func (s *Store) WithdrawGroupPairing(ctx context.Context, group agent.SessionID) error {
	return s.Write(ctx, func(t *Tx) error {
		var code string
		open, err := Found(t.Row(`DELETE FROM pairings WHERE session = $1 AND is_group AND approved_at = 0 RETURNING code`, group).Scan(&code))
		if !open {
			return err
		}
		return t.Exec(`DELETE FROM outbox WHERE done_at = 0 AND attempts = 0 AND key LIKE $1`, code+":%")
	})
}

// Pairings lists the live codes, and the people and groups admitted.
func (s *Store) Pairings(ctx context.Context) ([]Pairing, error) {
	return Collect(s.Read(ctx), PairingFields,
		`SELECT `+PairingColumns+` FROM pairings WHERE approved_at > 0 OR expires_at > $1 ORDER BY told_at`, time.Now())
}

// ApprovePairing admits the holder of a live code and sends them the welcome.
// An empty platform is any.
func (s *Store) ApprovePairing(ctx context.Context, platform agent.Platform, code string, welcome func(Pairing) string) (p Pairing, ok bool, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		ok, err = Found(t.Row(`
			UPDATE pairings SET approved_at = $3
			WHERE ($1 = '' OR platform = $1) AND code = $2 AND approved_at = 0 AND expires_at > $3 RETURNING `+PairingColumns,
			platform, strings.ToUpper(code), t.Now).Scan(PairingFields(&p)...))
		if !ok {
			return err
		}
		return t.Enqueue(Outgoing{Session: p.Session, Markdown: welcome(p)})
	})
	return p, ok, err
}

// DenyPairing forgets a request that still waits, and reports whether there was one. An empty platform is any.
func (s *Store) DenyPairing(ctx context.Context, platform agent.Platform, code string) (bool, error) {
	return s.WriteOne(ctx, `DELETE FROM pairings WHERE ($1 = '' OR platform = $1) AND code = $2 AND approved_at = 0 AND NOT blocked`, platform, strings.ToUpper(code))
}

// RevokePairing forgets a person or group, named by id or code, and reports whether
// there was one. An empty platform is any.
func (s *Store) RevokePairing(ctx context.Context, platform agent.Platform, who string) (bool, error) {
	return s.WriteOne(ctx, `DELETE FROM pairings WHERE ($1 = '' OR platform = $1) AND (user_id = $2 OR code = $3)`,
		platform, who, strings.ToUpper(who))
}
