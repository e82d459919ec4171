// Package results is the group cap_results, whose one tool gives back what has shrunk in a conversation.
package results

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/store"
)

const (
	// listedMessages is how far back one listing looks.
	listedMessages = 200

	description = `Get back what a line with "shrunk" stands for: never guess it. With no id, list older results.`
)

var errUnknownID = errors.New("no result that this speaker may see has this id; call without an id for a list, or make the original call again")

// Feature is the tool result_read.
func Feature() feature.Feature {
	return feature.Feature{Name: "results", Open: func(host *feature.Host) (feature.Parts, error) {
		return feature.Parts{Groups: []capabilities.Group{Group(host.Store, host.Gate)}}, nil
	}}
}

type reader struct {
	store  *store.Store
	screen agent.Screen
}

type readArgs struct {
	ID     string `json:"id,omitempty"`
	Before string `json:"before,omitempty" jsonschema:"a list's next_before"`
}

type listing struct {
	Results    []json.RawMessage `json:"results"`
	NextBefore string            `json:"next_before,omitempty"`
}

// Group returns the group, which is open once something has shrunk.
func Group(db *store.Store, screen agent.Screen) capabilities.Group {
	r := reader{db, screen}
	tool := capabilities.Define(agent.ResultReader, description, r.list).
		WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesAnyFile).OnlyReads().SafeToRepeat()
	list := tool.Run
	tool.Run = func(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (agent.Result, error) {
		if id := capabilities.StringArgument(arguments, "id"); id != "" {
			return r.read(ctx, caller, id)
		}
		return list(ctx, caller, arguments)
	}
	return capabilities.Group{Name: "cap_results", OpensFor: capabilities.ShrunkResults, OpenToOutsiders: true, Tools: []capabilities.Tool{tool}}
}

func (r reader) read(ctx context.Context, caller agent.Caller, id string) (agent.Result, error) {
	piece, ok := agent.ParsePiece(id)
	if !ok {
		return agent.Result{}, errUnknownID
	}
	message, err := r.store.ShrunkMessage(ctx, caller, piece.Message)
	if err == nil && message.Repeats != (agent.Piece{}) {
		piece = message.Repeats
		message, err = r.store.ShrunkMessage(ctx, caller, piece.Message)
	}
	if err != nil {
		return agent.Result{}, capabilities.Unavailable("read the stored results", err)
	}
	result, ok := message.ReadBack(piece)
	if !ok || !message.VisibleTo(r.screen, caller) {
		return agent.Result{}, errUnknownID
	}
	return result, nil
}

// list gives the newest first. Each line quotes its call, so the caller must be allowed to see both.
func (r reader) list(ctx context.Context, caller agent.Caller, args readArgs) (listing, error) {
	before, ok := agent.ParsePiece(args.Before)
	if !ok && args.Before != "" {
		return listing{}, errors.New("before must be the next_before of a list")
	}
	messages, err := r.store.ShrunkMessages(ctx, caller, before.Message, listedMessages)
	if err != nil {
		return listing{}, capabilities.Unavailable("read the stored results", err)
	}
	list := listing{Results: []json.RawMessage{}}
	if len(messages) == listedMessages {
		// The next page begins with the results whose call is not on this one.
		if first := slices.IndexFunc(messages, func(m agent.Message) bool { return m.Role != agent.RoleTool }); first >= 0 {
			messages = messages[first:]
		}
		list.NextBefore = agent.Piece{Message: messages[0].ID}.String()
	}
	for i, message := range messages {
		if !message.VisibleTo(r.screen, caller) {
			messages[i] = agent.Message{Role: message.Role}
		} else if caller.Reach != nil {
			for _, source := range slices.Concat(message.DrawsOn, []agent.Source{message.Source}) {
				caller.Reach.Open(source) // the list draws on it
			}
		}
	}
	for _, line := range slices.Backward(agent.ResultLines(messages)) {
		list.Results = append(list.Results, json.RawMessage(line))
	}
	return list, nil
}
