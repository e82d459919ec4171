package bots

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/phrase"
	"skillgate/internal/store"
)

// Roster says who may talk to the bot on one platform.
type Roster struct {
	// Allow holds user and chat ids, or "*" for everyone. Admins are always allowed.
	Allow, Admins []string
}

// speaker completes what a platform says of a person with what the settings say.
func (p *platform) speaker(settings *Settings, person agent.Speaker) agent.Speaker {
	person.Admin = p.name == agent.Terminal || person.ID == agent.ConsoleID ||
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

// admitted reports whether a person may talk in a session. A chat that has
// moved is allowed under its old id and its new one.
func (p *platform) admitted(ctx context.Context, settings *Settings, session agent.SessionID, speaker agent.Speaker) (bool, error) {
	allowed := func(id string) bool { return slices.Contains(settings.Rosters[p.name].Allow, id) }
	chat, _ := session.Chat()
	if speaker.Admin || allowed("*") || allowed(speaker.ID) || allowed(chat) {
		return true, nil
	}
	for _, otherName := range []func(context.Context, agent.SessionID) (agent.SessionID, error){p.store.Original, p.store.MovedTo} {
		other, err := otherName(ctx, agent.NewSessionID(p.name, chat, ""))
		if otherChat, _ := other.Chat(); err != nil || allowed(otherChat) {
			return err == nil, err
		}
	}
	return p.store.Paired(ctx, p.name, speaker.ID)
}

// turnAway tells a stranger, in private and seldom, how to be admitted.
func (p *platform) turnAway(ctx context.Context, in received) error {
	if !in.At.Private {
		return nil
	}
	return p.store.RequestPairing(ctx, in.session, in.From, func(code string) store.Outgoing {
		return in.reply(notAdmitted.In(in.From.Language, phrase.Code(in.From.ID), phrase.Code("/pair "+code)))
	})
}

// Welcome is what a person is told once an admin has admitted them.
func Welcome(language string) string { return welcome.In(language) }

// pairCommand is "/pair", "/pair [approve] CODE" or "/pair revoke ID".
func (p *platform) pairCommand(ctx context.Context, in received, args []string) (store.Outgoing, error) {
	switch {
	case !in.From.Admin:
		return in.say(adminsOnly), nil
	case len(args) == 0 || strings.EqualFold(args[0], "list"):
		return p.listPairings(ctx, in)
	case len(args) == 2 && strings.EqualFold(args[0], "revoke"):
		known, err := p.store.RevokePairing(ctx, p.name, args[1])
		if !known {
			return in.say(pairingUnknown), err
		}
		return in.say(pairingRevoked, phrase.Code(args[1])), err
	}
	pairing, known, err := p.store.ApprovePairing(ctx, p.name, args[len(args)-1], Welcome)
	if !known {
		return in.say(pairingUnknown), err
	}
	return in.say(pairingApproved, phrase.Code(label(pairing.Person))), err
}

func (p *platform) listPairings(ctx context.Context, in received) (store.Outgoing, error) {
	pairings, err := p.store.Pairings(ctx)
	var lines []string
	for _, pairing := range pairings {
		if pairing.Session.Platform() == p.name && pairing.ApprovedAt.IsZero() {
			lines = append(lines, "- "+phrase.Code(label(pairing.Person))+": "+phrase.Code("/pair "+pairing.Code))
		}
	}
	if len(lines) == 0 {
		return in.say(nobodyWaits), err
	}
	return in.reply(strings.Join(lines, "\n")), err
}
