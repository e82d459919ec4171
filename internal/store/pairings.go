package store

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"skillgate/agent"
)

const (
	// PairingLife is how long a code can be approved.
	PairingLife = time.Hour
	// tellEvery is the least time between two replies to one stranger.
	tellEvery = 10 * time.Minute
	// maxPendingPairings bounds what strangers can make the bot store and send.
	maxPendingPairings = 200
	codeLength         = 8
)

// Pairing is a person who asked to be admitted, or was.
type Pairing struct {
	// Session is the private chat in which they asked.
	Session    agent.SessionID `json:"session"`
	Person     agent.Speaker   `json:"person"`
	Code       string          `json:"code"`
	ExpiresAt  time.Time       `json:"expires_at"`
	ApprovedAt time.Time       `json:"approved_at,omitzero"`
}

const pairingColumns = `session, speaker, code, expires_at, approved_at`

func pairingFields(p *Pairing) []any {
	return []any{&p.Session, asJSON(&p.Person), &p.Code, asTime(&p.ExpiresAt), asTime(&p.ApprovedAt)}
}

// Paired reports whether an admin has admitted this user.
func (s *Store) Paired(ctx context.Context, platform agent.Platform, user string) (bool, error) {
	return found(s.read(ctx).row(
		`SELECT 1 FROM pairings WHERE platform = $1 AND user_id = $2 AND approved_at > 0`, platform, user).Scan(new(int)))
}

// RequestPairing sends a stranger their code, unless they were told a moment ago
// or too many are waiting.
func (s *Store) RequestPairing(ctx context.Context, session agent.SessionID, stranger agent.Speaker, reply func(code string) Outgoing) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.serialize("pairings"); err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM pairings WHERE approved_at = 0 AND expires_at <= $1`, t.now); err != nil {
			return err
		}
		var others int
		err := t.row(`SELECT COUNT(*) FROM pairings WHERE approved_at = 0 AND session <> $1`, session).Scan(&others)
		if err != nil || others >= maxPendingPairings {
			return err
		}
		var code string
		tell, err := found(t.row(`
			INSERT INTO pairings (platform, user_id, session, speaker, code, told_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (platform, user_id) DO UPDATE SET told_at = $6, expires_at = $7 WHERE pairings.told_at <= $8
			RETURNING code`,
			session.Platform(), stranger.ID, session, asJSON(stranger), rand.Text()[:codeLength],
			t.now, t.now.Add(PairingLife), t.now.Add(-tellEvery)).Scan(&code))
		if !tell {
			return err
		}
		return t.enqueue(reply(code))
	})
}

// Pairings lists the live codes and the people admitted.
func (s *Store) Pairings(ctx context.Context) ([]Pairing, error) {
	return collect(s.read(ctx), pairingFields,
		`SELECT `+pairingColumns+` FROM pairings WHERE approved_at > 0 OR expires_at > $1 ORDER BY told_at`, time.Now())
}

// ApprovePairing admits the holder of a live code and sends them the welcome.
// An empty platform is any.
func (s *Store) ApprovePairing(ctx context.Context, platform agent.Platform, code string, welcome func(language string) string) (p Pairing, ok bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		ok, err = found(t.row(`
			UPDATE pairings SET approved_at = $3
			WHERE ($1 = '' OR platform = $1) AND code = $2 AND approved_at = 0 AND expires_at > $3 RETURNING `+pairingColumns,
			platform, strings.ToUpper(code), t.now).Scan(pairingFields(&p)...))
		if !ok {
			return err
		}
		return t.enqueue(Outgoing{Session: p.Session, Markdown: welcome(p.Person.Language)})
	})
	return p, ok, err
}

// RevokePairing forgets a person, named by user id or code, and reports whether
// there was one. An empty platform is any.
func (s *Store) RevokePairing(ctx context.Context, platform agent.Platform, who string) (bool, error) {
	return s.writeOne(ctx, `DELETE FROM pairings WHERE ($1 = '' OR platform = $1) AND (user_id = $2 OR code = $3)`,
		platform, who, strings.ToUpper(who))
}
