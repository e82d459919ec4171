package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"skillgate/agent"
	"skillgate/internal/store"
)

const (
	// maxCheckedMembers is the most people that one call of Members asks the platform about, checksAtOnce at a time.
	maxCheckedMembers = 100
	checksAtOnce      = 8
)

// MemberLister is an adapter that can say how many people a group has.
type MemberLister interface {
	// ListMembers counts a group's members but for the bot, and names as many of them as the platform tells.
	ListMembers(ctx context.Context, group string) (named []agent.Speaker, total int, err error)
}

// InAdmittedGroup reports whether a session belongs to a group in which everyone may talk to the bot, and
// the platform says that the user is in it now. It fails with ErrMembershipUnknown if the platform does not say.
func (r *Runtime) InAdmittedGroup(ctx context.Context, session agent.SessionID, user string) (bool, error) {
	p := r.platforms[session.Platform()]
	if p == nil {
		return false, nil
	}
	group, _ := session.Chat()
	if p.admission.checker == nil || !p.traits().isGroup(group) || p.traits().isGroup(user) {
		return false, nil
	}
	if admitted, err := p.admission.chatAdmitted(ctx, r.settings.Load(), session); !admitted {
		return false, err
	}
	member, err := p.admission.isMember(ctx, group, user)
	if err != nil && !errors.Is(err, ErrChatGone) {
		return false, fmt.Errorf("%w: %w", ErrMembershipUnknown, err)
	}
	return member, nil
}

// Members returns the people of a session's group that the platform names, or else those who have written
// there and are not known to have left. total counts the others too, and is zero if the platform does not say.
func (r *Runtime) Members(ctx context.Context, session agent.SessionID) (known []agent.Speaker, total int, err error) {
	p := r.platforms[session.Platform()]
	group, _ := session.Chat()
	whole := agent.NewSessionID(session.Platform(), group, "")
	if known, err = writersIn(ctx, r.store, session); err != nil || p == nil {
		return known, 0, err
	}
	slices.SortStableFunc(known, func(a, b agent.Speaker) int { return strings.Compare(a.ID, b.ID) })
	known = slices.CompactFunc(known, func(a, b agent.Speaker) bool { return a.ID == b.ID })
	traits := p.traits()
	known = slices.DeleteFunc(known, func(m agent.Speaker) bool { return m.IsOutsider() || m.ID == agent.OperatorID || traits.isGroup(m.ID) })
	if lister, ok := p.adapter.(MemberLister); ok {
		current, err := r.store.MovedTo(ctx, whole)
		if err != nil {
			return nil, 0, err
		}
		chat, _ := current.Chat()
		named, count, err := lister.ListMembers(ctx, chat)
		if err != nil {
			slog.Warn("a group's members cannot be counted", "session", session, "error", err)
			return known, 0, nil
		}
		if total = count; len(named) >= total {
			return named, total, nil
		}
	}
	return p.admission.withoutLeavers(ctx, group, known), total, nil
}

func (a *admission) withoutLeavers(ctx context.Context, group string, people []agent.Speaker) []agent.Speaker {
	if a.checker == nil || len(people) > maxCheckedMembers {
		return people
	}
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for i := range people {
		checks.Go(func() error {
			if member, err := a.isMember(ctx, group, people[i].ID); !member && err == nil {
				people[i] = agent.Speaker{}
			}
			return nil
		})
	}
	_ = checks.Wait() // whoever could not be looked up stays
	return slices.DeleteFunc(people, func(person agent.Speaker) bool { return person.ID == "" })
}

// FinalAnswer is the model's last reply alone, under a heading, for another session's chat. ending must have an Answer.
func (t Turn) FinalAnswer(ending *store.Ending, to agent.SessionID, heading string) store.Outgoing {
	paragraphs := []string{heading, withoutNoReply(ending.Answer.Text)}
	if cut := answerCut.In(t.Speaker.Language); strings.HasSuffix(ending.Replies[0].Markdown, cut) {
		paragraphs = append(paragraphs, cut)
	}
	message := t.run.reply(KindNotice, paragraphs)
	message.Session, message.To = to, store.Address{}
	return message
}
