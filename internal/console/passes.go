package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
	"time"

	"skillgate/internal/store"
)

// PassKind says what a token of the web console is good for.
type PassKind string

// A link is exchanged, once, for a cookie.
const (
	LinkPass   PassKind = "link"
	CookiePass PassKind = "cookie"
	// redeemedLink is a link that has just been used. Its hash is that of the token and the form's id.
	redeemedLink PassKind = "redeemed"
)

// repeatWindow is how long the form that used a link may be sent again.
const repeatWindow = 10 * time.Second

// LinkParameter holds the token in the address of a link.
const LinkParameter = "console_token"

var linkPasses = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(LinkParameter + `=[A-Z2-7]{26,}`) })

// HideLinkPasses takes the tokens out of any links to the web console in a text.
func HideLinkPasses(text string) string {
	if !strings.Contains(text, LinkParameter) {
		return text
	}
	return linkPasses().ReplaceAllString(text, LinkParameter+"=[secret]")
}

func passHash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// IssuePass returns a new token for a person. Only its hash is stored.
func (s queries) IssuePass(ctx context.Context, kind PassKind, person string, life time.Duration) (token string, err error) {
	token = rand.Text()
	return token, s.Write(ctx, func(t *store.Tx) error {
		if err := t.Exec(`DELETE FROM console_passes WHERE expires_at <= $1`, t.Now); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO console_passes (hash, kind, person, expires_at) VALUES ($1, $2, $3, $4)`, passHash(token), kind, person, t.Now.Add(life))
	})
}

// PassHolder returns whose token this is, or nothing if it is unknown, used or expired.
func (s queries) PassHolder(ctx context.Context, kind PassKind, token string) (person string, err error) {
	_, err = store.Found(s.Browse(ctx).Row(`SELECT person FROM console_passes WHERE hash = $1 AND kind = $2 AND expires_at > $3`,
		passHash(token), kind, time.Now()).Scan(&person))
	return person, err
}

// RedeemLink returns the owner of a link, and uses the link up. form is a random id of the page that sent it.
// A double click sends that page's form twice, and the browser keeps only the second answer, so
// for a few seconds the same form gets the owner again, with repeated set. An empty form has no such right.
func (s queries) RedeemLink(ctx context.Context, token, form string) (person string, repeated bool, err error) {
	if form == "" {
		person, err = s.UsePass(ctx, LinkPass, token)
		return person, false, err
	}
	both := token + " " + form
	err = s.Write(ctx, func(t *store.Tx) error {
		_, err := store.Found(t.Row(`
			UPDATE console_passes SET hash = $4, kind = $5, expires_at = $6 WHERE hash = $1 AND kind = $2 AND expires_at > $3 RETURNING person`,
			passHash(token), LinkPass, t.Now, passHash(both), redeemedLink, t.Now.Add(repeatWindow)).Scan(&person))
		return err
	})
	if person != "" || err != nil {
		return person, false, err
	}
	person, err = s.PassHolder(ctx, redeemedLink, both)
	return person, true, err
}

// UsePass returns the token's owner and deletes the token. Of several callers, only one succeeds.
func (s queries) UsePass(ctx context.Context, kind PassKind, token string) (person string, err error) {
	err = s.Write(ctx, func(t *store.Tx) error {
		_, err := store.Found(t.Row(`DELETE FROM console_passes WHERE hash = $1 AND kind = $2 AND expires_at > $3 RETURNING person`,
			passHash(token), kind, t.Now).Scan(&person))
		return err
	})
	return person, err
}

// RevokePasses ends the tokens of everyone whom keep turns down.
func (s queries) RevokePasses(ctx context.Context, keep func(person string) bool) error {
	people, err := store.Column[string](s.Read(ctx), `SELECT DISTINCT person FROM console_passes`)
	for i := 0; err == nil && i < len(people); i++ {
		if !keep(people[i]) {
			_, err = s.WriteOne(ctx, `DELETE FROM console_passes WHERE person = $1`, people[i])
		}
	}
	return err
}
