package capabilities

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"skillgate/agent"
)

// Confirmation is what a speaker reads before a call that always asks. Their press covers this, and nothing else.
type Confirmation struct {
	// Shows is Markdown in the speaker's language that says all that the call will do.
	Shows string
	// Contents identifies what Shows only names, such as the bytes of files.
	Contents string
}

type confirmedKey struct{}

var errChangedSinceShown = errors.New("nothing was done, because something has changed since the user confirmed it: make the call again to ask anew")

func (c Confirmation) digest() string {
	sum := sha256.Sum256([]byte(c.Shows + "\x00" + c.Contents))
	return hex.EncodeToString(sum[:])
}

// Check takes the context of a running call. It fails unless this is the same Confirmation that the speaker allowed.
func (c Confirmation) Check(ctx context.Context) error {
	if ctx.Value(confirmedKey{}) != c.digest() {
		return errChangedSinceShown
	}
	return nil
}

// confirmation is nil for a call that has no Confirm.
func (e Effect) confirmation(caller agent.Caller, tool string) (consent *agent.Consent, err error) {
	if e.Confirm == nil {
		return nil, nil
	}
	defer recoverInto(&err, tool)
	shown, err := e.Confirm(caller)
	return &agent.Consent{Reason: agent.ActsElsewhere, EachTime: true, Shows: shown.Shows, Digest: shown.digest()}, err
}
