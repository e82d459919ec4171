package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"skillgate/internal/store"
	"skillgate/internal/text/lazyregexp"
)

// tokenKind says what a token of the web console is good for.
type tokenKind string

// A link is exchanged, once, for a cookie.
const (
	linkToken   tokenKind = "link"
	cookieToken tokenKind = "cookie"
	// redeemedLink is a link that has just been used. Its hash is that of the token and the form's id.
	redeemedLink tokenKind = "redeemed"
)

// repeatWindow is how long the form that used a link may be sent again.
const repeatWindow = 10 * time.Second

// linkParameter holds the token in the address of a link.
const linkParameter = "console_token"

var linkTokens = lazyregexp.New(linkParameter + `=[A-Z2-7]{26,}`)

// hideLinkTokens takes the tokens out of any links to the web console in a text.
func hideLinkTokens(text string) string {
	if !strings.Contains(text, linkParameter) {
		return text
	}
	return linkTokens().ReplaceAllString(text, linkParameter+"=[secret]")
}

func tokenHash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// issueToken returns a new token for a person. Only its hash is stored.
func (s queries) issueToken(ctx context.Context, kind tokenKind, person string, life time.Duration) (token string, err error) {
	token = rand.Text()
	return token, s.Write(ctx, func(t *store.Tx) error {
		if err := t.Exec(`DELETE FROM console_passes WHERE expires_at <= $1`, t.Now); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO console_passes (hash, kind, person, expires_at) VALUES ($1, $2, $3, $4)`, tokenHash(token), kind, person, t.Now.Add(life))
	})
}

// tokenOwner returns whose token this is, or nothing if it is unknown, used or expired.
func (s queries) tokenOwner(ctx context.Context, kind tokenKind, token string) (person string, err error) {
	_, err = store.Found(s.Browse(ctx).Row(`SELECT person FROM console_passes WHERE hash = $1 AND kind = $2 AND expires_at > $3`,
		tokenHash(token), kind, time.Now()).Scan(&person))
	return person, err
}

// redeemLink returns the owner of a link, and uses the link up. form is a random id of the page that sent it.
// A double click sends that page's form twice, and the browser keeps only the second answer, so
// for a few seconds the same form gets the owner again, with repeated set. An empty form has no such right.
func (s queries) redeemLink(ctx context.Context, token, form string) (person string, repeated bool, err error) {
	if form == "" {
		person, err = s.useToken(ctx, linkToken, token)
		return person, false, err
	}
	both := token + " " + form
	err = s.Write(ctx, func(t *store.Tx) error {
		_, err := store.Found(t.Row(`
			UPDATE console_passes SET hash = $4, kind = $5, expires_at = $6 WHERE hash = $1 AND kind = $2 AND expires_at > $3 RETURNING person`,
			tokenHash(token), linkToken, t.Now, tokenHash(both), redeemedLink, t.Now.Add(repeatWindow)).Scan(&person))
		return err
	})
	if person != "" || err != nil {
		return person, false, err
	}
	person, err = s.tokenOwner(ctx, redeemedLink, both)
	return person, true, err
}

// useToken returns the token's owner and deletes the token. Of several callers, only one succeeds.
func (s queries) useToken(ctx context.Context, kind tokenKind, token string) (person string, err error) {
	err = s.Write(ctx, func(t *store.Tx) error {
		_, err := store.Found(t.Row(`DELETE FROM console_passes WHERE hash = $1 AND kind = $2 AND expires_at > $3 RETURNING person`,
			tokenHash(token), kind, t.Now).Scan(&person))
		return err
	})
	return person, err
}

// revokeTokens ends the tokens of everyone whom keep turns down.
func (s queries) revokeTokens(ctx context.Context, keep func(person string) bool) error {
	people, err := store.Column[string](s.Read(ctx), `SELECT DISTINCT person FROM console_passes`)
	for i := 0; err == nil && i < len(people); i++ {
		if !keep(people[i]) {
			_, err = s.WriteOne(ctx, `DELETE FROM console_passes WHERE person = $1`, people[i])
		}
	}
	return err
}
