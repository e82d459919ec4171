package bots

import (
	"cmp"
	"context"
	"errors"

	"skillgate/agent"
)

// ModelOf returns the key in Settings.Models of the model that answers in a session, or "" for the common one.
// known is false if this process does not serve the session's platform.
func (r *Runtime) ModelOf(ctx context.Context, session agent.SessionID) (name string, known bool, err error) {
	p, settings := r.platforms[session.Platform()], r.settings.Load()
	if p == nil {
		return "", false, nil
	}
	profile, profileErr := p.profiles.profile(ctx, settings, session)
	chosen, chosenErr := p.profiles.chosenModel(ctx, settings, session)
	return cmp.Or(chosen, profile.Model), true, errors.Join(profileErr, chosenErr)
}

// IsMember asks the platform whether a user is in a session's group now. It fails where that cannot be told.
func (r *Runtime) IsMember(ctx context.Context, session agent.SessionID, user string) (bool, error) {
	p := r.platforms[session.Platform()]
	if p == nil {
		return false, ErrMembershipUnknown
	}
	group, _ := session.Chat()
	return p.admission.isMember(ctx, group, user)
}
