package bots

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/store"
)

// lookupTimeout leaves time to acknowledge the message.
const lookupTimeout = time.Second

// Background is a feature that takes the messages of a group which start no turn, and shows them to later turns.
// Its words are loaded before each model call, so they never become part of the stored history.
type Background interface {
	// Receive gets such a message, or its edit. It holds up the platform's other messages.
	Receive(ctx context.Context, in Received, message store.Incoming) error
	// Describe returns the prompt's sentence about what the bot hears in a group. It is empty where the feature is off.
	Describe(ctx context.Context, room Room) (string, error)
	// Choose returns what goes with a person's message, which may be nothing.
	Choose(ctx context.Context, room Room) agent.BackgroundSpan
	// Load returns the text of each span. The spans are in order, and the same messages must give the same bytes.
	Load(ctx context.Context, room Room, spans []agent.BackgroundSpan) ([]string, error)
}

// Overhearer is an adapter that can tell whether it gets a group's unaddressed messages.
type Overhearer interface {
	// OverhearingAdvice is empty unless the platform is known to withhold them where a
	// command was given. It then says how to mend that, as Markdown in "en" or "zh".
	OverhearingAdvice(ctx context.Context, at Address, language string) string
}

// Namer is an adapter that looks names up only for messages that are addressed to the bot.
type Namer interface {
	// NameOf returns "" if the name cannot be had.
	NameOf(ctx context.Context, user string) string
}

// Room is a session, with the settings that apply to it.
type Room struct {
	Session  agent.SessionID
	platform *platform
	settings *Settings
}

// Room returns the message's session.
func (in Received) Room() Room { return Room{in.Session, in.platform, in.settings} }

func (t *turnRun) room() Room { return Room{t.turn.Session, t.platform, t.settings} }

// Profile returns what the config says of the chat.
func (r Room) Profile(ctx context.Context) (Profile, error) {
	return r.platform.profiles.profile(ctx, r.settings, r.Session)
}

// Zone is that of the times that a turn is told.
func (r Room) Zone() *time.Location { return cmp.Or(r.settings.zone, r.platform.options.Zone) }

// ContextTokens is the model's window.
func (r Room) ContextTokens() int { return r.settings.Agent.ContextTokens }

// Admitted reports whether everyone in the chat may use the bot there.
func (r Room) Admitted(ctx context.Context) (bool, error) {
	return r.platform.admission.chatAdmitted(ctx, r.settings, r.Session)
}

// SenderName asks the platform for a name that did not come with the message. It may be empty.
func (in Received) SenderName(ctx context.Context) string {
	namer, ok := in.platform.adapter.(Namer)
	if !ok || in.From.Name != "" {
		return in.From.Name
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return namer.NameOf(ctx, in.From.ID)
}

// OverhearingAdvice is the Overhearer's, for the chat of a command.
func (in Received) OverhearingAdvice(ctx context.Context) string {
	overhearer, ok := in.platform.adapter.(Overhearer)
	if !ok {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 2*lookupTimeout)
	defer cancel()
	return overhearer.OverhearingAdvice(ctx, in.At, in.From.Language)
}

// passOn gives the Background a group's message that starts no turn.
func (p *platform) passOn(ctx context.Context, in Received) error {
	if p.options.Background == nil {
		return nil
	}
	return p.options.Background.Receive(ctx, in, incoming(in))
}

func (t *turnRun) describeBackground(ctx context.Context) (string, error) {
	if t.options.Background == nil {
		return "", nil
	}
	return t.options.Background.Describe(ctx, t.room())
}

func (t *turnRun) chooseBackground(ctx context.Context) agent.BackgroundSpan {
	if t.hearing == "" || t.origin.Unattended {
		return agent.BackgroundSpan{}
	}
	return t.options.Background.Choose(ctx, t.room())
}

func (t *turnRun) loadBackground(ctx context.Context, spans []agent.BackgroundSpan) ([]string, error) {
	if t.options.Background == nil {
		return nil, nil
	}
	return t.options.Background.Load(ctx, t.room(), spans)
}

// SaveFiles downloads the files of a stored message as if they had been sent to the bot. It says
// what became of each, and returns those that the model can see.
func (r *Runtime) SaveFiles(ctx context.Context, caller agent.Caller, owner attachments.Owner, files []store.Attachment) (outcomes []string, pictures []agent.Image, err error) {
	p := r.platforms[caller.Session.Platform()]
	if p == nil {
		return nil, nil, errors.New("this chat's platform is not connected, so nothing can be downloaded")
	}
	settings, err := p.profiles.sessionSettings(ctx, r.settings.Load(), caller.Session)
	if err != nil {
		slog.Error("a chat's model cannot be looked up", "session", caller.Session, "error", err)
		return nil, nil, errors.New("the files cannot be downloaded for now; try again later")
	}
	saver := p.newSaver(settings, caller, owner)
	var input agent.Message
	for i, file := range files {
		outcomes = append(outcomes, saver.attach(ctx, file, i+1, &input))
	}
	return outcomes, input.Images, nil
}
