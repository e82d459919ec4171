package capabilities

import (
	"context"
	"encoding/json"

	"skillgate/agent"
)

// Effect is what one call does. After the model has read outside text, the gate decides
// from it whether the call runs or waits for the speaker's consent.
type Effect struct {
	Kind EffectKind
	// Address is what a call that Fetches will request.
	Address string
	// ShowsFragment is set if scripts will see what follows "#" in Address, which can then carry data.
	ShowsFragment bool
	// Kept is set if the call will answer from a cached copy, and request nothing.
	Kept bool
	// Undoable, if set, reports whether a change InChat could be taken back.
	Undoable func() bool
	Yields   Yield
	// Authentic, if set, is asked after the call whether what it read still came from outside,
	// and was not written by the model. If not, the result yields OutsideText.
	Authentic func() bool
	// Confirm, if set, makes the call wait for its speaker each time, with or without outside text,
	// whatever the config says. It changes nothing. An error refuses the call before anyone is asked.
	Confirm func(caller agent.Caller) (Confirmation, error)
}

// EffectKind says how far a call goes.
type EffectKind int

// The kinds of effect. The zero value is the least trusted.
const (
	// ActsElsewhere changes something outside the chat, or may.
	ActsElsewhere EffectKind = iota
	// LooksUp reads at another service, which may request an address that it is given.
	LooksUp
	// Searches reads at another service, to which an address is only a word or an id.
	Searches
	// Fetches requests Effect.Address. It asks MayRequest before that request, and before each redirect.
	Fetches
	// InChat reads or changes only what the chat keeps.
	InChat
)

// Yield says whose words a result holds.
type Yield int

// The yields. The zero value is the least trusted.
const (
	// OutsideText may hold anyone's words, the model's too, so its links do not become known.
	OutsideText Yield = iota
	// OutsideLinks is a page, ticket or document from elsewhere. Its links become known.
	OutsideLinks
	// OwnWords holds only the bot's own sentences and what the request had already.
	OwnWords
	// OperatorText is the operator's, such as a skill's file. Its links become known.
	OperatorText
)

// WithEffect returns the tool with the same Effect for every call.
func (t Tool) WithEffect(kind EffectKind, yields Yield) Tool {
	t.Effect = func(context.Context, agent.Caller, json.RawMessage) Effect { return Effect{Kind: kind, Yields: yields} }
	return t
}

// Trash knows whether a change to a session's files could be taken back.
type Trash interface {
	CanUndo(caller agent.Caller, paths ...string) bool
}

// Changing returns the tool with the Effect of changing the files that these arguments name.
func (t Tool) Changing(trash Trash, yields Yield, pathArguments ...string) Tool {
	t.Effect = func(_ context.Context, caller agent.Caller, arguments json.RawMessage) Effect {
		var paths []string
		for _, name := range pathArguments {
			if path := StringArgument(arguments, name); path != "" {
				paths = append(paths, path)
			}
		}
		return Effect{Kind: InChat, Yields: yields, Undoable: func() bool { return len(paths) == 0 || trash.CanUndo(caller, paths...) }}
	}
	return t
}

// StringArgument returns one of a call's arguments, or "" if it is no string.
func StringArgument(arguments json.RawMessage, name string) (value string) {
	var all map[string]json.RawMessage
	if json.Unmarshal(arguments, &all) == nil {
		_ = json.Unmarshal(all[name], &value) // it stays empty
	}
	return value
}

// effect falls back on what ReadOnly says, for a tool that declares no more.
func (t Tool) effect(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (effect Effect, err error) {
	defer recoverInto(&err, t.Name)
	switch {
	case t.Effect != nil:
		return t.Effect(ctx, caller, arguments), nil
	case t.ReadOnly:
		return Effect{Kind: LooksUp}, nil
	}
	return Effect{Kind: ActsElsewhere}, nil
}
