package hooks

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxSignedBytes is the most that GitHub sends. A signed body is hashed up to here, to tell a 413 from a 401.
const maxSignedBytes = 25 << 20

var (
	unauthorized = &refusal{status: http.StatusUnauthorized, text: "unknown hook or wrong secret"}
	tooLarge     = &refusal{status: http.StatusRequestEntityTooLarge, text: fmt.Sprintf("an event has at most %d bytes", maxBodyBytes)}
	unreadable   = &refusal{status: http.StatusBadRequest, text: "the body could not be read to its end"}
)

// readAuthenticated returns the body of a request that shows the secret in any of the three
// ways. Without a right token or a signature to check, it reads nothing.
func readAuthenticated(r *http.Request, secret string) ([]byte, *refusal) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasToken := strings.EqualFold(scheme, "Bearer") && equal(strings.TrimSpace(bearer), secret) || equal(r.Header.Get("X-Gitlab-Token"), secret)
	signature, signed := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	if !hasToken && !signed {
		return nil, unauthorized
	}
	mac := hmac.New(sha256.New, []byte(secret))
	body, err := io.ReadAll(io.TeeReader(io.LimitReader(r.Body, maxBodyBytes+1), mac))
	if err == nil && !hasToken {
		_, err = io.Copy(mac, io.LimitReader(r.Body, maxSignedBytes-maxBodyBytes))
	}
	switch {
	case !hasToken && !equal(strings.ToLower(signature), hex.EncodeToString(mac.Sum(nil))):
		return nil, unauthorized
	case err != nil:
		return nil, unreadable
	case len(body) > maxBodyBytes:
		return nil, tooLarge
	}
	return body, nil
}

// equal compares hashes, so that its time shows neither the secret's bytes nor its length.
func equal(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return hmac.Equal(a[:], b[:])
}
