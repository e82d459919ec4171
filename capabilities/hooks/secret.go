package hooks

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// maxSignedBytes is the most that GitHub sends. A signed body is hashed up to here, to tell a 413 from a 401.
const maxSignedBytes = 25 << 20

var (
	unauthorized = &refusal{status: http.StatusUnauthorized, text: "unknown hook or wrong secret"}
	outOfDate    = &refusal{status: http.StatusUnauthorized, text: fmt.Sprintf("the signature's time is more than %s from this server's: check both clocks", maxClockGap)}
	tooLarge     = &refusal{status: http.StatusRequestEntityTooLarge, text: fmt.Sprintf("an event has at most %d bytes", maxBodyBytes)}
	unreadable   = &refusal{status: http.StatusBadRequest, text: "the body could not be read to its end"}
)

// readAuthenticated returns the body of a request that shows the secret as a token or by a signature.
// Without a right token or a signature to check, it reads nothing.
func readAuthenticated(r *http.Request, secret string) ([]byte, *refusal) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasToken := strings.EqualFold(scheme, "Bearer") && equal(strings.TrimSpace(bearer), secret) || equal(r.Header.Get("X-Gitlab-Token"), secret)
	signed := slices.Concat(gitHubSignatures(r.Header, secret), standardSignatures(r.Header, secret))
	if !hasToken && len(signed) == 0 {
		return nil, unauthorized
	}
	var macs []io.Writer
	for _, s := range signed {
		macs = append(macs, s.mac)
	}
	body, err := io.ReadAll(io.TeeReader(io.LimitReader(r.Body, maxBodyBytes+1), io.MultiWriter(macs...)))
	if err == nil && !hasToken {
		_, err = io.Copy(io.MultiWriter(macs...), io.LimitReader(r.Body, maxSignedBytes-maxBodyBytes))
	}
	right := slices.IndexFunc(signed, signature.isRight)
	switch {
	case !hasToken && right < 0:
		return nil, unauthorized
	case !hasToken && signed[right].stale:
		return nil, outOfDate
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
