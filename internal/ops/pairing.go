package ops

import (
	"context"
	"fmt"
	"strings"

	"skillgate/bots"
	"skillgate/internal/store"
)

// Admit lets in whoever was given a code, and welcomes them in their chat.
func (o Operator) Admit(ctx context.Context, code string) (store.Pairing, error) {
	pairing, known, err := o.Store.ApprovePairing(ctx, "", strings.TrimSpace(code), bots.Welcome)
	if err == nil && !known {
		err = fmt.Errorf("the code %q is unknown, used or expired: see skillgate pair list", code)
	}
	return pairing, err
}

// Revoke takes back an admission or a code, by the user's or group's id or the code.
func (o Operator) Revoke(ctx context.Context, who string) error {
	known, err := o.Store.RevokePairing(ctx, "", strings.TrimSpace(who))
	if err == nil && !known {
		err = fmt.Errorf("no pairing has the id or code %q: see skillgate pair list (allow and admins are in the config)", who)
	}
	return err
}
