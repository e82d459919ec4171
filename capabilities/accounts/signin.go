package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	linkLifetime = 10 * time.Minute
	// scheduleQuiet is how long a schedule waits before it has another link sent.
	scheduleQuiet = 24 * time.Hour
	// requestLifetime is how old a request may be and still go on by itself.
	requestLifetime = time.Hour
	maxLinkBytes    = 3500 // fits one message on every platform
	maxCauseRunes   = 300
)

var errNoSuchLink = errors.New("the link has expired or was used")

// details is what a sign-in's row holds encrypted. Its JSON is a stored format.
type details struct {
	Asker agent.Speaker `json:"asker"`
	// Origin is the chat in which the account was needed.
	Origin    agent.SessionID `json:"origin"`
	Audience  string          `json:"audience"`
	Shared    bool            `json:"shared,omitempty"`
	Hint      string          `json:"hint,omitempty"`
	Data      json.RawMessage `json:"data,omitempty"`
	PollEvery time.Duration   `json:"poll_every,omitempty"`
}

// pending is a sign-in that has begun.
type pending struct {
	details
	row     SignInRow
	service Service
}

func signInLabel(row SignInRow) string { return "sign-in:" + row.Service + ":" + row.Person }

func hashState(state string) string {
	sum := sha256.Sum256([]byte(state))
	return hex.EncodeToString(sum[:])
}

// Missing tells a model that a caller has no account at a service, and what to do.
// skill is the one whose activation calls Invite.
func (m *Manager) Missing(service string, caller agent.Caller, skill string) string {
	s, _ := m.service(service)
	if why := s.whyNoLink(caller); why != "" {
		return why
	}
	return fmt.Sprintf("%s needs an account, and the speaker has connected none. Activating %s, also a second time, sends them a sign-in link in their private chat; "+
		"or they can send /connect %[1]s there. After an activation their request goes on by itself once they have connected. Tell them so", service, skill)
}

// whyNoLink explains to a model why a caller cannot be sent a link, or is empty.
func (s Service) whyNoLink(caller agent.Caller) string {
	switch {
	case s.Shared && (!caller.Speaker.Admin || holderOf(caller) == ""):
		return fmt.Sprintf("the bot's %s account is not connected: an admin must send /connect %[1]s to the bot", s.Name)
	case holderOf(caller) == "":
		return fmt.Sprintf("%s needs the speaker's own account, and an anonymous speaker has none: they must write under their own name", s.Name)
	case caller.Operator || caller.Speaker.ID == agent.OperatorID && caller.Session.Platform() != known.Terminal:
		return fmt.Sprintf("no %s account is connected for `cap call`: run `skillgate chat` and enter /connect %[1]s", s.Name)
	}
	return ""
}

// Invite sends the caller a link in private, unless one still waits to be used. It
// returns what the model should know, which never holds the link. hint goes to Flow.Begin.
func (m *Manager) Invite(ctx context.Context, service string, caller agent.Caller, hint string) string {
	s, known := m.service(service)
	if !known {
		return service + " is no longer configured"
	}
	if why := s.whyNoLink(caller); why != "" {
		return why
	}
	err := m.store.WithLock(ctx, "invite:"+holderOf(caller), func(ctx context.Context) error {
		former, exists, err := m.store.SignInOf(ctx, service, holderOf(caller))
		if caller.Origin.Unattended {
			former.ExpiresAt = former.ExpiresAt.Add(scheduleQuiet)
		}
		if err == nil && (!exists || isPast(former.ExpiresAt) || !m.serves(former, hint)) {
			_, err = m.begin(ctx, s, caller, hint, false)
		}
		if err != nil || !isRequest(caller) {
			return err
		}
		return m.store.noteRequest(ctx, service, caller)
	})
	if err != nil {
		slog.Warn("a sign-in link could not be made", "service", service, "session", caller.Session, "error", err)
		if errors.As(err, new(SetupError)) {
			return fmt.Sprintf("%s needs an account, but nobody can sign in until the operator changes its settings: %v", service, err)
		}
		return fmt.Sprintf("%s needs an account, but no sign-in link could be made (the operator's log says why); the speaker can try /connect %[1]s later", service)
	}
	next := "Tell them so"
	if isRequest(caller) {
		next += ", and that their request goes on by itself once it is connected"
	}
	return fmt.Sprintf("the speaker must connect their %s account first. A sign-in link was sent to their private chat with the bot; "+
		"if they have none, they can send /connect %[1]s there. %s", service, next)
}

// isRequest reports whether a person has asked for the turn. A schedule just runs again at its time.
func isRequest(caller agent.Caller) bool { return caller.Turn != 0 && !caller.Origin.Unattended }

// serves reports whether a link is still good, and asks for what a hint wants.
func (m *Manager) serves(row SignInRow, hint string) bool {
	p, err := m.open(row)
	return err == nil && (hint == "" || hint == p.Hint)
}

// lastHint is that of a person's unused link. A link that replaces it asks for the same.
func (m *Manager) lastHint(ctx context.Context, service, person string) string {
	row, exists, _ := m.store.SignInOf(ctx, service, person) // if the store is away, the next step says so
	if !exists {
		return ""
	}
	p, _ := m.open(row) // a void link has no hint
	return p.Hint
}

// begin makes and stores a link, and returns the message that holds it. Unless
// the caller is here in private to be answered, that is queued for their private chat.
func (m *Manager) begin(ctx context.Context, s Service, caller agent.Caller, hint string, here bool) (string, error) {
	start := Start{State: rand.Text(), RedirectURL: m.redirectURL(), Hint: hint}
	if _, former, err := m.load(ctx, s, s.ownerFor(caller)); err == nil {
		start.Former = former.Data
	}
	bounded, cancel := context.WithTimeout(ctx, flowTimeout)
	defer cancel()
	link, err := s.Flow.Begin(bounded, start)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(link.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || len(link.URL) > maxLinkBytes {
		return "", errors.New("the service's sign-in address is not a usable web address")
	}
	lifetime := min(cmp.Or(link.Lifetime, linkLifetime), linkLifetime)
	p := pending{
		service: s,
		details: details{Asker: caller.Speaker, Origin: caller.Session, Audience: s.Audience, Shared: s.Shared, Hint: hint, Data: link.Data},
		row: SignInRow{
			Session: caller.Session, Service: s.Name, Person: holderOf(caller), StateHash: hashState(start.State), ExpiresAt: time.Now().Add(lifetime),
		},
	}
	if platform := caller.Session.Platform(); !here && platform != known.Terminal {
		p.row.Session = agent.NewSessionID(platform, caller.Speaker.ID, "")
	}
	language := caller.Speaker.Language
	text := pick(s.Shared, linkForBot, linkForYou).In(language, phrase.Code(s.Name), markdownLink(address), int(lifetime.Round(time.Minute).Minutes()))
	if _, polled := s.Flow.(DeviceFlow); polled {
		p.PollEvery = cmp.Or(link.PollEvery, usualPollEvery)
		p.row.PollAt = time.Now().Add(p.PollEvery)
	} else if m.options.PublicURL == "" {
		text += "\n\n" + pasteAddress.In(language)
	}
	if p.row.Sealed, err = m.sealer.seal(signInLabel(p.row), p.details); err != nil {
		return "", storeFailed(ctx, err)
	}
	var message *store.Outgoing
	if !here {
		message = new(p.notice(text))
	}
	return text, storeFailed(ctx, m.store.StartSignIn(ctx, p.row, message))
}

// markdownLink shows the whole address, so that the person sees where it leads.
func markdownLink(address *url.URL) string {
	return "<" + strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20").Replace(address.String()) + ">"
}

// notice is a message for the asker's private chat.
func (p pending) notice(markdown string) store.Outgoing {
	chat, thread := p.row.Session.Chat()
	return store.Outgoing{Session: p.row.Session, To: store.Address{Chat: chat, Thread: thread, Private: true}, Markdown: markdown}
}

// open decrypts a sign-in. One whose service has changed since is void.
func (m *Manager) open(row SignInRow) (pending, error) {
	s, known := m.service(row.Service)
	p := pending{row: row, service: s}
	if err := m.sealer.open(signInLabel(row), row.Sealed, &p.details); err != nil || !known || p.Audience != s.Audience || p.Shared != s.Shared {
		return pending{}, errNoSuchLink
	}
	return p, nil
}

// byState finds the code flow that a callback belongs to.
func (m *Manager) byState(ctx context.Context, state string) (pending, error) {
	row, exists, err := m.store.signInByState(ctx, hashState(state))
	if err != nil || !exists || !row.PollAt.IsZero() {
		return pending{}, cmp.Or(storeFailed(ctx, err), errNoSuchLink)
	}
	return m.open(row)
}

// exchange uses the link up, and trades the callback's code.
func (m *Manager) exchange(ctx context.Context, p pending, query url.Values) (Token, error) {
	flow, isCode := p.service.Flow.(codeFlow)
	if first, err := m.store.endSignIn(ctx, p.row.ID); !first || !isCode {
		return Token{}, cmp.Or(storeFailed(ctx, err), errNoSuchLink)
	}
	if refusal := query.Get("error"); refusal != "" {
		return Token{}, fmt.Errorf("the service answered %.60q", refusal)
	}
	ctx, cancel := context.WithTimeout(ctx, flowTimeout)
	defer cancel()
	return flow.Exchange(ctx, p.Data, query)
}

// goOn is what the model is told, as the asker's next message.
const goOn = "[my %s account is connected now: go on with the request that needed it, unless I have dropped it since, and repeat nothing that is done]"

func (p pending) connected(goesOn bool) string {
	if goesOn {
		return connectedAndGoingOn.In(p.Asker.Language, phrase.Code(p.service.Name))
	}
	return pick(p.Shared, connectedForBot, connectedForYou).In(p.Asker.Language, phrase.Code(p.service.Name))
}

// failed logs why a sign-in ended without an account, and words it for the asker.
func (p pending) failed(err error) string {
	slog.Warn("a sign-in failed", "service", p.service.Name, "person", p.row.Person, "error", err)
	return signInFailed.In(p.Asker.Language, phrase.Code(p.service.Name), cause(err), phrase.Code("/connect "+p.service.Name))
}

func cause(err error) string { return phrase.Code(plaintext.Cut(err.Error(), maxCauseRunes)) }

func pick(condition bool, yes, no phrase.Phrase) phrase.Phrase {
	if condition {
		return yes
	}
	return no
}
