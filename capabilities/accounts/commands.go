package accounts

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// IsLandingAddress reports whether a word is the address that a browser lands on after a
// sign-in. It holds a code, so a message with it must be neither stored nor shown to a model.
func IsLandingAddress(word string) bool {
	_, query, found := strings.Cut(word, callbackPath+"?")
	return found && strings.Contains(query, "state=")
}

// HideLinks takes what may be a sign-in link, or the address that one led to, out of a quoted message.
func HideLinks(text string) string {
	for word := range strings.FieldsSeq(text) {
		isLink := strings.Contains(word, "state=") && strings.Contains(word, "redirect_uri=") || strings.Contains(word, "user_code=")
		if isLink || IsLandingAddress(word) {
			text = strings.ReplaceAll(text, word, "[a sign-in link]")
		}
	}
	return text
}

// Connect carries out /connect, and returns the reply in Markdown. With no argument it lists
// the accounts, with a name it gives a link, and with the address that a link led to it
// ends the sign-in. It may wait for the service. private says where it was sent.
func (m *Manager) Connect(ctx context.Context, caller agent.Caller, private bool, args []string) string {
	language := caller.Speaker.Language
	if holderOf(caller) == "" {
		return anonymous.In(language)
	}
	if i := slices.IndexFunc(args, func(word string) bool { return strings.Contains(word, "state=") }); i >= 0 {
		return m.finishPasted(ctx, caller, args[i])
	}
	s, refusal := m.choose(ctx, caller, args)
	if refusal != "" {
		return refusal
	}
	// One at a time, so that a flood of commands is no flood for the service.
	owned, release, err := m.store.Own(ctx, "invite:"+holderOf(caller))
	if errors.Is(err, store.ErrOwned) {
		return linkOnItsWay.In(language)
	}
	var message string
	if err = storeFailed(ctx, err); err == nil {
		defer release()
		message, err = m.begin(owned, s, caller, m.lastHint(ctx, s.Name, holderOf(caller)), private)
	}
	switch {
	case err != nil:
		slog.Warn("a sign-in link could not be made", "service", s.Name, "session", caller.Session, "error", err)
		return pick(errors.As(err, new(SetupError)), needsSetup, noLink).In(language, phrase.Code(s.Name), cause(err))
	case private:
		return message
	}
	return sentInPrivate.In(language)
}

// Disconnect carries out /disconnect, and returns the reply in Markdown. It also voids the person's open link.
func (m *Manager) Disconnect(ctx context.Context, caller agent.Caller, args []string) (string, error) {
	language := caller.Speaker.Language
	if holderOf(caller) == "" {
		return anonymous.In(language), nil
	}
	var name, owner string
	if s, refusal := m.choose(ctx, caller, args); refusal == "" {
		name, owner = s.Name, s.ownerFor(caller)
	} else if len(args) == 0 {
		return refusal, nil
	} else if _, kept, err := m.store.Account(ctx, args[0], holderOf(caller)); kept {
		name, owner = args[0], holderOf(caller) // people may remove their own also once they can no longer use it
	} else {
		return refusal, err
	}
	link, open, err := m.store.SignInOf(ctx, name, holderOf(caller))
	if open {
		_, err = m.store.endSignIn(ctx, link.ID)
	}
	if err != nil {
		return "", err
	}
	account, exists, err := m.store.Account(ctx, name, owner)
	if !exists {
		return wasNotConnected.In(language, phrase.Code(name)), err
	}
	if _, err = m.store.removeAccount(ctx, account.ID); err == nil {
		slog.Info("account disconnected", "service", name, "owner", owner, "by", holderOf(caller))
	}
	return disconnected.In(language, phrase.Code(name)), err
}

// choose finds the service that a command names and that the caller may change, or else words the reply.
func (m *Manager) choose(ctx context.Context, caller agent.Caller, args []string) (s Service, refusal string) {
	usable := m.usableBy(caller)
	if len(args) == 0 {
		return s, m.list(ctx, caller, usable)
	}
	i := slices.IndexFunc(usable, func(s Service) bool { return s.Name == args[0] })
	if i < 0 {
		i = slices.IndexFunc(usable, func(s Service) bool { return strings.EqualFold(s.Name, args[0]) || slices.Contains(s.Groups, args[0]) })
	}
	switch {
	case i < 0: // the word is not repeated: it may be a secret
		return s, noSuchService.In(caller.Speaker.Language) + "\n\n" + m.list(ctx, caller, usable)
	case usable[i].Shared && !caller.Speaker.Admin:
		return s, sharedNeedsAdmin.In(caller.Speaker.Language, phrase.Code(usable[i].Name))
	}
	return usable[i], ""
}

func (m *Manager) list(ctx context.Context, caller agent.Caller, usable []Service) string {
	language := caller.Speaker.Language
	if len(usable) == 0 {
		return nothingToConnect.In(language)
	}
	var lines []string
	for _, s := range usable {
		state := stateUnknown
		if _, _, err := m.load(ctx, s, s.ownerFor(caller)); err == nil {
			state = stateConnected
		} else if errors.Is(err, ErrNotConnected) {
			state = stateNotConnected
		}
		lines = append(lines, pick(s.Shared, sharedLine, ownLine).In(language, phrase.Code(s.Name), state.In(language)))
	}
	return strings.Join(lines, "\n") + "\n\n" + howToConnect.In(language)
}

// finishPasted needs no confirmation page, because only the one who asked for the link may send its address.
func (m *Manager) finishPasted(ctx context.Context, caller agent.Caller, address string) string {
	query := landingQuery(address)
	p, err := m.byState(ctx, query.Get("state"))
	switch {
	case errors.Is(err, errStore):
		return tryAgain.In(caller.Speaker.Language)
	case err != nil || p.row.Person != holderOf(caller) || p.Shared && !caller.Speaker.Admin:
		return linkVoid.In(caller.Speaker.Language)
	}
	token, err := m.exchange(ctx, p, query)
	var told string
	if err == nil {
		told, err = m.save(ctx, p, token, true)
	}
	if err != nil {
		return p.failed(err)
	}
	return told
}

// landingQuery reads an address as people paste it: in quotes or brackets, or as a Markdown link.
func landingQuery(address string) url.Values {
	address = address[strings.LastIndex(address, "?")+1:]
	address, _, _ = strings.Cut(strings.TrimRight(address, ">)]\"'`”。"), "#")
	query, _ := url.ParseQuery(strings.ReplaceAll(address, "&amp;", "&")) // what is malformed is left out
	return query
}
