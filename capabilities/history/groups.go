package history

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const (
	// maxGroupsAsked is how many groups one call asks the platform about, and how many topics it names.
	maxGroupsAsked = 10
	maxNameRunes   = 40
)

var (
	errNotPrivate = errors.New("chat works only for a person in their own private chat with you: leave it out to read this chat")
	// errNoGroup is the same for a group that does not exist, so that it tells nothing of other people's.
	errNoGroup = errors.New("chat must be the title or id of a group in which the user has written and is a member now")
	errDoubt   = errors.New("the user's membership of that group could not be confirmed, so it cannot be read now")
	errClosed  = errors.New("that group's history cannot be read from another chat: ask in the group")
)

// Groups knows who may read a group from their private chat.
type Groups interface {
	// IsMember gives the platform's present answer.
	IsMember(ctx context.Context, group agent.SessionID, user string) (bool, error)
	// Shares reports whether the operator's rules let the group's history reach the caller's chat.
	Shares(ctx context.Context, group agent.SessionID, caller agent.Caller) (bool, error)
}

type hostGroups struct {
	*feature.Host
	// config follows reloads.
	config atomic.Pointer[config.Config]
}

func (h *hostGroups) IsMember(ctx context.Context, group agent.SessionID, user string) (bool, error) {
	runtime := h.Runtime()
	if runtime == nil {
		return false, errors.New("only the running bot can ask a platform")
	}
	return runtime.IsMember(ctx, group, user)
}

// Shares wants the person to have the history tools in the group itself. A group whose model has an address of its own stays at that address.
func (h *hostGroups) Shares(ctx context.Context, group agent.SessionID, caller agent.Caller) (bool, error) {
	speaker, admitted, standingErr := h.Runtime().Standing(ctx, group, false, caller.Speaker.ID)
	allowed := h.Gate.MaySee(agent.Caller{Session: group, Speaker: speaker}, agent.Source{Group: groupName})
	ids, idsErr := h.Store.Aliases(ctx, group)
	for _, id := range ids {
		_, listed := h.Gate.CatalogIn(id).Find(groupName)
		allowed = allowed && listed
	}
	theirs, theirsErr := h.ModelOf(ctx, group)
	own := h.config.Load().LLM.Endpoint
	if caller.Model != "" {
		own = h.config.Load().Models[caller.Model].Endpoint
	}
	return admitted && allowed && theirs.MaySend("", own), errors.Join(standingErr, idsErr, theirsErr)
}

// source is the history that one call reads.
type source struct {
	session agent.SessionID
	// other is session, unless that is the caller's own. Nothing before earliest is read there.
	other    agent.SessionID
	earliest time.Time
	// topics is a sentence that names the topics of a group whose main chat is read.
	topics string
}

func (s source) note(v view) string {
	if s.other == "" {
		return ""
	}
	return " Nothing is shown from before " + s.earliest.In(v.zone).Format(time.RFC3339) + ", when the user was first seen there." + s.topics
}

// source checks the speaker's right to the chat that they name, anew at each call. Its errors are for the model.
func (h history) source(ctx context.Context, caller agent.Caller, named string) (source, error) {
	if named = strings.TrimSpace(named); named == "" || named == string(caller.Session) {
		return source{session: caller.Session}, nil
	}
	if own, err := h.isOwnChat(ctx, caller); err != nil {
		return source{}, forModel(err)
	} else if !own || h.Groups == nil {
		return source{}, errNotPrivate
	}
	known, err := h.store.groupsOf(ctx, caller)
	if err != nil {
		return source{}, forModel(err)
	}
	chosen, err := h.findGroup(ctx, caller, known, named)
	group := chosen.session
	if err != nil {
		return source{}, err
	}
	if shares, err := h.Groups.Shares(ctx, group, caller); err != nil {
		return source{}, forModel(err)
	} else if !shares {
		return source{}, errClosed
	}
	topics, err := h.nameTopics(ctx, caller, chosen, known)
	if err != nil {
		return source{}, forModel(err)
	}
	earliest, err := h.store.beginRecall(ctx, caller, group)
	return source{group, group, earliest, topics}, forModel(err)
}

// nameTopics keeps a main chat from passing for the whole group.
func (h history) nameTopics(ctx context.Context, caller agent.Caller, main knownGroup, known []knownGroup) (string, error) {
	topics := slices.DeleteFunc(slices.Clone(known), func(g knownGroup) bool { return !g.isTopicOf(main) })
	var names []string
	for _, topic := range topics[:min(len(topics), maxGroupsAsked)] {
		if shares, err := h.Groups.Shares(ctx, topic.session, caller); err != nil {
			return "", err
		} else if topic.title = ""; shares {
			names = append(names, topic.label())
		}
	}
	if len(names) == 0 {
		return "", nil
	}
	return " This is only the group's main chat. Call again with chat set to the id of each topic that may matter; the user last wrote in: " + strings.Join(names, ", ") + ".", nil
}

// isOwnChat reports whether the turn is a person's, in a chat that only they read.
func (h history) isOwnChat(ctx context.Context, caller agent.Caller) (bool, error) {
	switch {
	case caller.AnswersIn != "" || caller.Operator || caller.Speaker.ID == agent.OperatorID:
		return false, nil
	case caller.Private || !caller.OneToOne:
		return caller.Private, nil
	}
	// A schedule is the person's own if nobody else but the operator has ever had a turn here.
	members, err := h.store.Members(ctx, caller.Session)
	return !slices.ContainsFunc(members, func(m agent.Speaker) bool { return m.ID != caller.Speaker.ID && m.ID != agent.OperatorID }), err
}

// knownGroup is a session in which a person has written.
type knownGroup struct {
	session agent.SessionID
	title   string
	// topic is the name of a topic, if that is known.
	topic string
	// movedTo is its id today, if that is another.
	movedTo agent.SessionID
}

func (g knownGroup) hasID(named string) bool {
	return slices.ContainsFunc([]agent.SessionID{g.session, g.movedTo}, func(id agent.SessionID) bool {
		return named == string(id) || string(id.Platform())+"::"+named == string(id)
	})
}

// whole is the group that a topic or thread lies in, and else the group itself.
func (g knownGroup) whole() knownGroup {
	chat, _ := g.session.Chat()
	return knownGroup{session: agent.NewSessionID(g.session.Platform(), chat, "")}
}

func (g knownGroup) isTopicOf(main knownGroup) bool {
	whole := g.whole().session
	return g.session != whole && main.hasID(string(whole))
}

func (g knownGroup) name() string { return strings.Trim(g.title+" / "+g.topic, " /") }

func (g knownGroup) label() string {
	g.title, g.topic = plaintext.Excerpt(g.title, maxNameRunes), plaintext.Excerpt(g.topic, maxNameRunes)
	return fmt.Sprintf("%q (%s)", g.name(), g.session)
}

// findGroup takes an id, else a whole title, else a topic's name, else part of either. Where a main chat fits, its topics do not.
func (h history) findGroup(ctx context.Context, caller agent.Caller, known []knownGroup, named string) (chosen knownGroup, err error) {
	var fitting []knownGroup
	for _, fits := range []func(knownGroup) bool{
		func(g knownGroup) bool { return g.hasID(named) },
		func(g knownGroup) bool { return g.whole().hasID(named) },
		func(g knownGroup) bool { return strings.EqualFold(g.title, named) },
		func(g knownGroup) bool { return strings.EqualFold(g.topic, named) },
		func(g knownGroup) bool { return strings.Contains(strings.ToLower(g.name()), strings.ToLower(named)) },
	} {
		if len(fitting) == 0 {
			fitting = slices.DeleteFunc(slices.Clone(known), func(g knownGroup) bool { return !fits(g) })
		}
	}
	fitting = slices.DeleteFunc(slices.Clone(fitting), func(g knownGroup) bool { return slices.ContainsFunc(fitting, g.isTopicOf) })
	var choices []string
	for _, group := range fitting[:min(len(fitting), maxGroupsAsked)] {
		member, err := h.Groups.IsMember(ctx, group.session, caller.Speaker.ID)
		if err != nil {
			slog.Warn("a group's members cannot be looked up", "group", group.session, "error", err)
			return chosen, errDoubt
		}
		if member {
			chosen, choices = group, append(choices, group.label())
		}
	}
	switch len(choices) {
	case 0:
		return chosen, errNoGroup
	case 1:
		return chosen, nil
	}
	return knownGroup{}, errors.New("several chats fit; pass the id of one: " + strings.Join(choices, ", "))
}

// groupsOf lists the groups, topics and threads in which the caller has written, latest first.
func (s Store) groupsOf(ctx context.Context, caller agent.Caller) ([]knownGroup, error) {
	return store.Collect(s.Read(ctx), func(g *knownGroup) []any { return []any{&g.session, &g.title, &g.topic, &g.movedTo} }, `
		SELECT member.session, COALESCE(NULLIF(listening.title, ''), chats.title, ''), COALESCE(chats.topic, ''), COALESCE(moved_to, '')
		FROM chat_members AS member
		LEFT JOIN chats ON chats.session = member.session
		LEFT JOIN listening ON listening.session = member.session AND choice <> 'off'
		LEFT JOIN moves ON moves.session = member.session
		WHERE person = $1 AND NOT COALESCE(private, FALSE) ORDER BY member.seen_at DESC, member.session`, store.PersonOf(caller.Session, caller.Speaker))
}

// beginRecall records that the caller's chat reads a group, and returns when the bot first saw them there.
func (s Store) beginRecall(ctx context.Context, caller agent.Caller, group agent.SessionID) (firstSeen time.Time, err error) {
	person, q := store.PersonOf(group, caller.Speaker), s.Browse(ctx)
	var recorded int
	err = q.Row(`
		SELECT first_seen_at, (SELECT COUNT(*) FROM history_recalls WHERE session = $3 AND source = $1) FROM chat_members WHERE session = $1 AND person = $2`,
		group, person, caller.Session).Scan(store.AsTime(&firstSeen), &recorded)
	if err != nil || recorded > 0 && !firstSeen.IsZero() {
		return firstSeen, err
	}
	if firstSeen.IsZero() { // a member from an earlier release
		err = q.Row(`SELECT MIN(at) FROM (
			SELECT MIN(said_at) AS at FROM talk WHERE session = $1 AND person = $2 UNION ALL
			SELECT MIN(started_at) FROM turns WHERE session = $1 AND substr(speaker, 1, length($3)) = $3 UNION ALL
			SELECT CAST($4 AS BIGINT)) AS seen`,
			group, person, fmt.Sprintf(`{"id":%q`, caller.Speaker.ID), time.Now()).Scan(store.AsTime(&firstSeen))
		if err != nil {
			return firstSeen, err
		}
	}
	return firstSeen, s.Write(ctx, func(t *store.Tx) error {
		if err := t.Exec(`UPDATE chat_members SET first_seen_at = $3 WHERE session = $1 AND person = $2`, group, person, firstSeen); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO history_recalls (session, source) VALUES ($1, $2) ON CONFLICT DO NOTHING`, caller.Session, group)
	})
}

func readers(q store.Queries, group agent.SessionID) ([]agent.SessionID, error) {
	return store.Column[agent.SessionID](q, `SELECT session FROM history_recalls WHERE source = $1`, group)
}
