package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
)

// SpeakerAdmitted reports whether the speaker of an unattended turn may still use the bot here. No message proves that they are still
// in the group, so the platform is asked if they are admitted only through it. It fails with ErrMembershipUnknown if the platform does
// not say.
func (turn Turn) SpeakerAdmitted(ctx context.Context) (bool, error) {
	t := turn.run
	p, speaker := t.platform, t.speaker
	admitted, err := p.admission.admittedIn(ctx, t.settings, t.turn.Session, t.turn.Chat.Private, speaker)
	allow := t.settings.Rosters[p.name].Allow
	anonymous := t.traits.isGroup(speaker.ID) // they wrote in the name of a group or channel
	if !admitted || err != nil || p.admission.checker == nil || t.turn.Chat.Private || anonymous || speaker.Admin || slices.Contains(allow, speaker.ID) {
		return admitted, err
	}
	if paired, err := p.store.Paired(ctx, p.name, speaker.ID); paired || err != nil {
		return paired, err
	}
	group, _ := t.turn.Session.Chat()
	member, err := p.admission.isMember(ctx, group, speaker.ID)
	if errors.Is(err, ErrChatGone) {
		// Only "members:" asks that the bot can see the members. Any other entry admits the chat as it is.
		slog.Warn("a group's members cannot be looked up for an unattended turn", "session", t.turn.Session, "error", err)
		return !slices.Contains(allow, membersPrefix+group), nil
	} else if err != nil {
		return false, fmt.Errorf("%w: %w", ErrMembershipUnknown, err)
	}
	return member, nil
}
