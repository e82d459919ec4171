package bots

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
)

// Roster says who may talk to the bot on one platform.
type Roster struct {
	// Allow holds user and chat ids, "members:" and a group's id, or "*" for everyone.
	// Admins are always allowed.
	Allow, Admins []string
}

// speaker completes what a platform says of a person with what the settings say.
func (p *platform) speaker(settings *Settings, person agent.Speaker) agent.Speaker {
	person.Admin = p.traits().Trusted || person.ID == agent.OperatorID ||
		slices.Contains(settings.Rosters[p.name].Admins, person.ID)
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
func (p *platform) admitted(ctx context.Context, settings *Settings, session agent.SessionID, speaker agent.Speaker) (bool, error) {
	if speaker.Admin || slices.Contains(settings.Rosters[p.name].Allow, speaker.ID) {
		return true, nil
	}
	if admitted, err := p.chatAdmitted(ctx, settings, session); admitted || err != nil {
		return admitted, err
	}
	return p.store.Paired(ctx, p.name, speaker.ID)
}

// admittedIn is admitted, and in a private chat also takes the members of the groups that the config names for that.
func (p *platform) admittedIn(ctx context.Context, settings *Settings, session agent.SessionID, private bool, speaker agent.Speaker) (bool, error) {
	if admitted, err := p.admitted(ctx, settings, session, speaker); admitted || err != nil || !private {
		return admitted, err
	}
	return p.memberOfAllowedGroup(ctx, settings, speaker)
}

// chatAdmitted reports whether everyone in a session's chat may talk there. A chat
// that has moved is admitted under its old id and its new one.
func (p *platform) chatAdmitted(ctx context.Context, settings *Settings, session agent.SessionID) (bool, error) {
	allow := settings.Rosters[p.name].Allow
	named := func(id agent.SessionID) (bool, error) {
		chat, _ := id.Chat()
		if slices.Contains(allow, "*") || slices.Contains(allow, chat) || slices.Contains(allow, membersPrefix+chat) {
			return true, nil
		}
		return p.store.GroupPaired(ctx, p.name, chat)
	}
	chat, _ := session.Chat()
	whole := agent.NewSessionID(p.name, chat, "")
	admitted, err := named(whole)
	for _, otherName := range []func(context.Context, agent.SessionID) (agent.SessionID, error){p.store.Original, p.store.MovedTo} {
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
	admitted, err := p.admittedIn(ctx, in.settings, in.Session, in.At.Private, in.From)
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
		if admitted, err := p.chatAdmitted(ctx, in.settings, session); admitted || err != nil {
			return admitted, err
		}
	}
	groups := slices.DeleteFunc(slices.Clone(in.settings.Rosters[p.name].Allow), func(id string) bool {
		return !p.traits().isGroup(id)
	})
	member, _ := p.memberOfAny(ctx, groups, in.From) // it logs a failure, and they count as a stranger
	return member, nil
}
