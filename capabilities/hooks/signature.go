package hooks

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxClockGap is how long a signature with a time in it is good.
const maxClockGap = 5 * time.Minute

// signature is checked once the body has been written to its mac.
type signature struct {
	mac hash.Hash
	// claimed holds the sums that the sender gave. One right one is enough, so that a key can be changed.
	claimed [][]byte
	stale   bool
}

func (s signature) isRight() bool {
	sum := s.mac.Sum(nil)
	return slices.ContainsFunc(s.claimed, func(claimed []byte) bool { return hmac.Equal(claimed, sum) })
}

func gitHubSignatures(header http.Header, secret string) []signature {
	text, signed := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	claimed, err := hex.DecodeString(text)
	if !signed || err != nil {
		return nil
	}
	return []signature{{mac: hmac.New(sha256.New, []byte(secret)), claimed: [][]byte{claimed}}}
}

// standardHeader reads a header of Standard Webhooks, which Svix sends under its own name.
func standardHeader(header http.Header, name string) string {
	return cmp.Or(header.Get("Webhook-"+name), header.Get("Svix-"+name))
}

// standardSignatures follow Standard Webhooks. Its key is the base64 after whsec_, but some senders use the secret as it is.
func standardSignatures(header http.Header, secret string) (signatures []signature) {
	var claimed [][]byte
	for field := range strings.FieldsSeq(standardHeader(header, "Signature")) {
		text, known := strings.CutPrefix(field, "v1,")
		if sum, err := base64.StdEncoding.DecodeString(text); known && err == nil {
			claimed = append(claimed, sum)
		}
	}
	timestamp := standardHeader(header, "Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if claimed == nil || err != nil {
		return nil
	}
	keys := [][]byte{[]byte(secret)}
	if key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "=")); err == nil && len(key) > 0 {
		keys = append(keys, key)
	}
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(standardHeader(header, "Id") + "." + timestamp + "."))
		signatures = append(signatures, signature{mac, claimed, time.Since(time.Unix(seconds, 0)).Abs() > maxClockGap})
	}
	return signatures
}
