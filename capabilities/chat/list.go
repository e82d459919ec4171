package chat

import (
	"context"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature/destination"
)

const maxListedMembers = 200

type listing struct {
	Members []member `json:"members"`
	// Total counts also the members who are not listed. It is absent if the platform does not say.
	Total        int                `json:"member_count,omitempty"`
	Destinations []destination.Chat `json:"destinations,omitempty"`
	Note         string             `json:"note,omitempty"`
}

type member struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (s *service) list(ctx context.Context, caller agent.Caller, _ struct{}) (listing, error) {
	members, total, err := s.members(ctx, caller)
	if err != nil {
		return listing{}, capabilities.Unavailable("list the chats", err, "session", caller.Session)
	}
	l := listing{Members: []member{}, Total: total}
	for _, m := range members[:min(len(members), maxListedMembers)] {
		l.Members = append(l.Members, member{m.ID, bots.PlainName(m.Name)})
	}
	if !caller.OneToOne {
		l.Note = "Other chats are listed only in the user's private chat."
		return l, nil
	}
	l.Destinations, err = s.destinations.List(ctx, caller)
	for i, chat := range l.Destinations {
		if chat.Title != "" {
			l.Destinations[i].Title = bots.PlainName(chat.Title)
		}
		if chat.Topic != "" {
			l.Destinations[i].Topic = bots.PlainName(chat.Topic)
		}
	}
	l.Note = "Only chats that have talked to this bot are listed. /id in another group shows its session id."
	return l, err
}

// members returns the chat's known people, and how many it has in all, or zero if that is not known.
func (s *service) members(ctx context.Context, caller agent.Caller) (known []agent.Speaker, total int, err error) {
	switch runtime := s.host.Runtime(); {
	case caller.OneToOne && !caller.Operator:
		return []agent.Speaker{caller.Speaker}, 1, nil
	case runtime != nil:
		return runtime.Members(ctx, caller.Session)
	}
	known, err = s.host.Store.Members(ctx, caller.Session)
	return known, 0, err
}
