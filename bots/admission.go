package bots

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Roster says who may talk to the bot on one platform.
type Roster struct {
	// Allow holds user and chat ids, "members:" and a group's id, or "*" for everyone.
	// Admins are always allowed.
	Allow, Admins []string
}

// admission decides who may talk to the bot on one platform, and who is an admin there.
type admission struct {
	platform agent.Platform
	store    *store.Store
	traits   func() Traits
	// checker is nil if the platform cannot say who is in a group.
	checker   MemberChecker
	strangers strangers
}

// speaker completes what a platform says of a person with what the settings say.
func (a *admission) speaker(settings *Settings, person agent.Speaker) agent.Speaker {
	person.Admin = a.traits().Trusted || person.ID == agent.OperatorID ||
		slices.Contains(settings.Rosters[a.platform].Admins, person.ID)
	switch {
	case settings.Language == "en" || settings.Language == "zh":
		person.Language = settings.Language
	case strings.HasPrefix(strings.ToLower(person.Language), "zh"):
		person.Language = "zh"
	default:
		person.Language = "en"
	}
	return person
}

// admitted reports whether a person may talk in a session, by the config or by a pairing.
func (a *admission) admitted(ctx context.Context, settings *Settings, session agent.SessionID, speaker agent.Speaker) (bool, error) {
	if speaker.Admin || slices.Contains(settings.Rosters[a.platform].Allow, speaker.ID) {
		return true, nil
	}
	if admitted, err := a.chatAdmitted(ctx, settings, session); admitted || err != nil {
		return admitted, err
	}
	return a.store.Paired(ctx, a.platform, speaker.ID)
}

// admittedIn is admitted, and in a private chat also takes the members of the groups that the config names for that.
func (a *admission) admittedIn(ctx context.Context, settings *Settings, session agent.SessionID, private bool, speaker agent.Speaker) (bool, error) {
	if admitted, err := a.admitted(ctx, settings, session, speaker); admitted || err != nil || !private {
		return admitted, err
	}
	return a.memberOfAllowedGroup(ctx, settings, speaker)
}

// chatAdmitted reports whether everyone in a session's chat may talk there. A chat
// that has moved is admitted under its old id and its new one.
func (a *admission) chatAdmitted(ctx context.Context, settings *Settings, session agent.SessionID) (bool, error) {
	allow := settings.Rosters[a.platform].Allow
	named := func(id agent.SessionID) (bool, error) {
		chat, _ := id.Chat()
		if slices.Contains(allow, "*") || slices.Contains(allow, chat) || slices.Contains(allow, membersPrefix+chat) {
			return true, nil
		}
		return a.store.GroupPaired(ctx, a.platform, chat)
	}
	chat, _ := session.Chat()
	whole := agent.NewSessionID(a.platform, chat, "")
	admitted, err := named(whole)
	for _, otherName := range []func(context.Context, agent.SessionID) (agent.SessionID, error){a.store.Original, a.store.MovedTo} {
		if admitted || err != nil {
			break
		}
		var other agent.SessionID
		if other, err = otherName(ctx, whole); err == nil && other != whole {
			admitted, err = named(other)
		}
	}
	return admitted, err
}

// admits reports whether a message's sender is admitted, or may at least use its command.
func (p *platform) admits(ctx context.Context, in Received) (bool, error) {
	admitted, err := p.admission.admittedIn(ctx, in.settings, in.Session, in.At.Private, in.From)
	switch command, _ := p.options.Commands.find(in.Inbound); {
	case command == nil:
	case admitted && !in.At.Private: // a command starts no turn, which would record them
		return true, p.store.RecordMember(ctx, in.Session, in.From)
	case !admitted && in.At.Private && command.Admits != nil:
		if allowed, failure := command.Admits(ctx, in); allowed || err == nil {
			return allowed, failure
		}
	}
	return admitted, err
}

// AdmittedInSomeGroup looks at the chats in which the sender has written, and then asks the platform about the allowed groups.
func (in Received) AdmittedInSomeGroup(ctx context.Context) (bool, error) {
	p := in.platform
	sessions, err := p.store.SessionsOf(ctx, in.Person())
	if err != nil {
		return false, err
	}
	for _, session := range sessions {
		if admitted, err := p.admission.chatAdmitted(ctx, in.settings, session); admitted || err != nil {
			return admitted, err
		}
	}
	groups := slices.DeleteFunc(slices.Clone(in.settings.Rosters[p.name].Allow), func(id string) bool {
		return !p.traits().isGroup(id)
	})
	member, _ := p.admission.memberOfAny(ctx, groups, in.From) // it logs a failure, and they count as a stranger
	return member, nil
}
