// Package destination decides to which other chats the bot may post in a person's name.
package destination

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// A list has at most so many groups, topics and colleagues, those who were active last first.
	maxGroups     = 50
	maxTopics     = 100
	maxColleagues = 100
	checksAtOnce  = 8
)

// Their texts are fit for a model. ErrRefused does not tell whether the chat exists.
var (
	ErrRefused = errors.New("to must be the session id of another admitted group that the user is in now, " +
		"or of a colleague in such a group who has written to this bot in private: chat_list gives them, in the user's private chat")
	errUnknown = errors.New("it could not be checked whether the user may post there: try again in a moment")
)

var (
	groupNamed  = phrase.Phrase{En: "the group %s", Zh: "群 %s"}
	threadNamed = phrase.Phrase{En: "a thread of the group %s", Zh: "群内话题 %s"}
	personNamed = phrase.Phrase{En: "the private chat with %s", Zh: "与 %s 的私聊"}
)

// Chat is a group, or a colleague's private chat.
type Chat struct {
	Session agent.SessionID `json:"session_id"`
	Title   string          `json:"title,omitempty"`
	// Topic is the name of a forum's topic.
	Topic   string `json:"topic,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// In names the chat in Markdown. Anyone can choose a title, so the id goes with it.
func (c Chat) In(language string) string {
	name, sentence := string(c.Session), groupNamed
	if c.Topic != "" {
		name = bots.PlainName(c.Topic) + ", " + name
	}
	if c.Title != "" {
		name = bots.PlainName(c.Title) + ", " + name
	}
	if _, thread := c.Session.Chat(); c.Private {
		sentence = personNamed
	} else if thread != "" {
		sentence = threadNamed
	}
	return sentence.In(language, phrase.Code(phrase.Visible(name)))
}

// Finder asks the platform each time, so whoever leaves a group can no longer post to it.
type Finder struct {
	Store *store.Store
	// Runtime returns nil in a process that serves no chats.
	Runtime func() *bots.Runtime
}

// Find returns the chat with an id, or fails with ErrRefused or errUnknown. The operator reaches any chat that has had a turn.
func (f Finder) Find(ctx context.Context, caller agent.Caller, id string) (Chat, error) {
	session, err := agent.ParseSessionID(strings.TrimSpace(id))
	if err != nil {
		return Chat{}, ErrRefused
	}
	chat, allowed, err := f.find(ctx, caller, session)
	if err != nil {
		return Chat{}, unknown(caller, err)
	} else if !allowed {
		return Chat{}, ErrRefused
	}
	return chat, nil
}

func unknown(caller agent.Caller, cause error) error {
	slog.Warn("a post's destination could not be checked", "session", caller.Session, "error", cause)
	return errUnknown
}

func (f Finder) find(ctx context.Context, caller agent.Caller, session agent.SessionID) (chat Chat, allowed bool, err error) {
	if chat.Session, err = f.Store.Original(ctx, session); err != nil {
		return chat, false, err
	}
	known, err := store.Found(f.Store.Read(ctx).Row(`SELECT title, topic, private FROM chats WHERE session = $1`, chat.Session).Scan(&chat.Title, &chat.Topic, &chat.Private))
	if !known && err == nil { // a group may have talked only in threads
		known, err = store.Found(f.Store.Read(ctx).Row(`SELECT title FROM chats WHERE session LIKE $1 LIMIT 1`, string(chat.Session)+"::%").Scan(&chat.Title))
	}
	switch _, thread := chat.Session.Chat(); {
	case err != nil || chat.Session == caller.ChatSession():
		return chat, false, err
	case caller.Speaker.ID == agent.OperatorID:
		return chat, known, nil
	case f.Runtime() == nil || chat.Session.Platform() != caller.ChatSession().Platform() || thread != "" && !known:
		return chat, false, nil
	case !chat.Private:
		allowed, err = f.Runtime().InAdmittedGroup(ctx, chat.Session, caller.Speaker.ID)
		return chat, allowed, err
	}
	groups, _, err := f.groupsOf(ctx, caller)
	if err == nil {
		allowed, err = f.isColleague(ctx, chat, groups)
	}
	return chat, allowed, err
}

// List returns the groups, their topics, and then the colleagues. It fails only with errUnknown.
func (f Finder) List(ctx context.Context, caller agent.Caller) ([]Chat, error) {
	if f.Runtime() == nil {
		return nil, nil
	}
	groups, topics, groupsErr := f.groupsOf(ctx, caller)
	private, _, privateErr := f.chats(ctx, caller, `private AND session NOT IN (SELECT session FROM chat_members WHERE person = $2) AND EXISTS (
		SELECT 1 FROM chat_members AS own JOIN chat_members AS elsewhere ON elsewhere.person = own.person AND elsewhere.session <> own.session
		WHERE own.session = chats.session) ORDER BY last_turn_at DESC`, agent.PersonOf(caller.ChatSession(), caller.Speaker), maxColleagues)
	colleagues, err := keep(private, func(chat Chat) (bool, error) { return f.isColleague(ctx, chat, groups) })
	if err := cmp.Or(groupsErr, privateErr, err); err != nil {
		return nil, unknown(caller, err)
	}
	return slices.Concat(groups, topics, colleagues), nil
}

// groupsOf looks first at those in which the speaker has written. It asks the platform once for a group and all its topics.
func (f Finder) groupsOf(ctx context.Context, caller agent.Caller) (groups, topics []Chat, err error) {
	groups, topics, err = f.chats(ctx, caller, `NOT private ORDER BY session IN (SELECT session FROM chat_members WHERE person = $2) DESC, last_turn_at DESC`,
		agent.PersonOf(caller.ChatSession(), caller.Speaker), maxGroups)
	if err != nil {
		return nil, nil, err
	}
	groups, err = keep(groups, func(group Chat) (bool, error) {
		return f.Runtime().InAdmittedGroup(ctx, group.Session, caller.Speaker.ID)
	})
	topics = slices.DeleteFunc(topics, func(topic Chat) bool { return !slices.ContainsFunc(groups, topic.sharesChat) })
	return groups, topics[:min(len(topics), maxTopics)], err
}

// whole is the session of the chat itself, outside any thread.
func (c Chat) whole() agent.SessionID {
	id, _ := c.Session.Chat()
	return agent.NewSessionID(c.Session.Platform(), id, "")
}

func (c Chat) sharesChat(other Chat) bool { return c.whole() == other.whole() }

// errListFull ends the reading of chats.
var errListFull = errors.New("the list is full")

// chats returns each chat of the caller's platform once, and the groups' topics that have a name. arg is $2 in the rest of the query.
// A private chat that has talked only in threads is given by the first of those, since only they say whose it is.
func (f Finder) chats(ctx context.Context, caller agent.Caller, rest, arg string, limit int) (chats, topics []Chat, err error) {
	places := map[agent.SessionID]int{}
	err = f.Store.Read(ctx).Each(func(row store.Scanner) error {
		var found Chat
		if err := row.Scan(&found.Session, &found.Title, &found.Topic, &found.Private); err != nil {
			return err
		}
		whole := found.whole()
		if !found.Private {
			if found.Topic != "" {
				topics = append(topics, found)
			}
			found.Session, found.Topic = whole, ""
		}
		if place, listed := places[whole]; !listed {
			places[whole], chats = len(chats), append(chats, found)
		} else if found.Private && found.Session == whole {
			chats[place] = found
		}
		if len(chats) == limit {
			return errListFull
		}
		return nil
	}, `SELECT session, title, topic, private FROM chats WHERE session LIKE $1 AND `+rest, string(caller.ChatSession().Platform())+"::%", arg)
	if errors.Is(err, errListFull) {
		err = nil
	}
	return chats, topics, err
}

// isColleague reports whether the person of a private chat is still admitted there, and is in one of the groups.
func (f Finder) isColleague(ctx context.Context, private Chat, groups []Chat) (bool, error) {
	people, err := f.Store.Members(ctx, private.Session)
	people = slices.DeleteFunc(people, func(p agent.Speaker) bool { return p.IsOutsider() || p.ID == agent.OperatorID })
	if len(people) != 1 {
		return false, err
	}
	if _, admitted, err := f.Runtime().Standing(ctx, private.Session, true, people[0].ID); !admitted {
		return false, err
	}
	for _, group := range groups {
		if shared, err := f.Runtime().InAdmittedGroup(ctx, group.Session, people[0].ID); shared || err != nil {
			return shared, err
		}
	}
	return false, nil
}

// keep returns the chats that pass a slow test.
func keep(chats []Chat, test func(Chat) (bool, error)) ([]Chat, error) {
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for i := range chats {
		checks.Go(func() error {
			passes, err := test(chats[i])
			if !passes {
				chats[i] = Chat{}
			}
			return err
		})
	}
	err := checks.Wait()
	return slices.DeleteFunc(chats, func(chat Chat) bool { return chat.Session == "" }), err
}
