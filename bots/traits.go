package bots

import (
	"strings"
	"time"

	"skillgate/agent"
)

// Traits are the facts about a platform. The zero value is a plain chat service that knows no limits of its own.
type Traits struct {
	// Name and BotName tell the model where and who it is. Either may be empty.
	Name, BotName string
	// Place, if set, is all that the model is told of that.
	Place string
	// Trusted makes whoever writes there an admin, and the operator a person who is present in the chat.
	Trusted bool
	// NoGroups says that a chat has one reader, so no other talk is listened to, and no card moves to a private chat.
	NoGroups bool
	// NoMentions says that it cannot notify a person by name. No message then has Mentions, and the model is not told of them.
	NoMentions bool
	// NoButtons says that it shows none under a command's reply, which then says what to type instead.
	// An approval's card always says that, and keeps its Buttons.
	NoButtons bool
	// NoToasts says that every command needs a message as its answer.
	NoToasts bool
	// FlatThreads says that each message of a thread replies to its first, and none to another.
	FlatThreads bool
	// GroupPrefix starts the id of every group, and of no person.
	GroupPrefix string
	// MaxFileBytes is the largest file that it sends. Tools refuse a larger one at once, while
	// the model can still do something about it. Zero is not known.
	MaxFileBytes int64
	// AnyLength says that it shows a text of any length, so no answer or card becomes a file.
	AnyLength bool
	// NoSteering says that it sends nothing while a turn runs, so what waits is meant for a turn of its own.
	NoSteering bool
	// ShowsAllText says that its Watcher has shown what the model wrote beside its calls, so the answer leaves that out.
	ShowsAllText bool
	// Previews hold in private chats, and GroupPreviews in groups.
	Previews, GroupPreviews PreviewRules
}

// PreviewRules says how a platform's previews behave in one chat.
type PreviewRules struct {
	// Sequenced means that an UpdatePreview which arrives late cannot overwrite the
	// answer. The answer then waits for no update, and always replaces the preview.
	// It does wait for an OpenPreview under way, whose ctx ends with the turn: that
	// should return at once if it has posted nothing yet, and otherwise finish.
	Sequenced bool
	// RenewEvery repeats an unchanged preview that would otherwise lapse. Zero is never.
	RenewEvery time.Duration
}

// Describer is an adapter whose Traits are not the zero value.
type Describer interface {
	// Traits makes no request. It is asked anew for each message and turn.
	Traits() Traits
}

func (p *platform) traits() Traits { return traitsOf(p.adapter) }

// TakesReplies reports whether people can reply to a message that the bot posts in a session.
func (r *Runtime) TakesReplies(session agent.SessionID) bool {
	p := r.platforms[session.Platform()]
	_, thread := session.Chat()
	return p == nil || thread == "" || !p.traits().FlatThreads
}

func traitsOf(adapter Adapter) Traits {
	if describer, ok := adapter.(Describer); ok {
		return describer.Traits()
	}
	return Traits{}
}

func (t Traits) isGroup(id string) bool {
	return t.GroupPrefix != "" && strings.HasPrefix(id, t.GroupPrefix)
}

func (t Traits) previewsIn(chat string) PreviewRules {
	if t.isGroup(chat) {
		return t.GroupPreviews
	}
	return t.Previews
}
