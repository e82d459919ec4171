package history

import (
	"cmp"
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
	// maxTopics is how many of a group's topics and threads are searched with it.
	maxTopics    = 50
	maxNameRunes = 40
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
	// topics are those of a group whose main chat is named, the latest first. moreTopics is set if it has others.
	topics     []knownGroup
	moreTopics bool
}

func (s source) note(v view) string {
	if s.other == "" {
		return ""
	}
	return " Nothing is shown from before " + s.earliest.In(v.zone).Format(time.RFC3339) + ", when the user was first seen there."
}

// topicsNote keeps a main chat from passing for the whole group.
func (s source) topicsNote() string {
	var names []string
	for _, topic := range s.topics[:min(len(s.topics), maxGroupsAsked)] {
		names = append(names, topic.label())
	}
	if len(names) == 0 {
		return ""
	}
	return " This is only the group's main chat. Call again with chat set to the id of each topic that may matter; the latest are: " + strings.Join(names, ", ") + "."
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
	if topic := (knownGroup{session: agent.SessionID(named)}); slices.ContainsFunc(known, topic.isTopicOf) && !slices.ContainsFunc(known, topic.is) {
		known = append(known, topic)
	}
	chosen, err := h.findGroup(ctx, caller, known, named)
	if err != nil {
		return source{}, err
	}
	if shares, err := h.Groups.Shares(ctx, chosen.session, caller); err != nil {
		return source{}, forModel(err)
	} else if !shares {
		return source{}, errClosed
	}
	from := source{session: chosen.session, other: chosen.session}
	if from.earliest, err = h.store.firstSeen(ctx, caller, chosen, known); err == nil {
		from.topics, from.moreTopics, err = h.topicsOf(ctx, caller, chosen)
	}
	return from, forModel(cmp.Or(err, h.store.noteReader(ctx, caller.Session, chosen.session)))
}

// topicsOf lists the latest topics and threads of a main chat that the caller's chat may read.
func (h history) topicsOf(ctx context.Context, caller agent.Caller, main knownGroup) (shared []knownGroup, more bool, err error) {
	if main.session != main.whole().session {
		return nil, false, nil
	}
	const inGroup = `substr(session, 1, length(CAST($1 AS TEXT))) = $1 OR substr(session, 1, length(CAST($2 AS TEXT))) = $2`
	topics, err := store.Collect(h.store.Browse(ctx), func(g *knownGroup) []any { return []any{&g.session, &g.topic} }, `
		SELECT session, COALESCE(topic, '') FROM (
			SELECT session, last_turn_at AS at FROM chats WHERE `+inGroup+` UNION ALL
			SELECT session, COALESCE((SELECT said_at FROM talk WHERE talk.session = listening.session ORDER BY id DESC LIMIT 1), 0) FROM listening WHERE `+inGroup+`
		) AS seen LEFT JOIN chats USING (session) GROUP BY session, topic ORDER BY MAX(at) DESC, session LIMIT $3`,
		main.session+"::", cmp.Or(main.movedTo, main.session)+"::", maxTopics+1)
	for i := 0; err == nil && i < min(len(topics), maxTopics); i++ {
		var shares bool
		if shares, err = h.Groups.Shares(ctx, topics[i].session, caller); shares {
			shared = append(shared, topics[i])
		}
	}
	return shared, len(topics) > maxTopics, err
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

// knownGroup is a session of a group in which a person has written.
type knownGroup struct {
	session agent.SessionID
	title   string
	// topic is the name of a topic, if that is known.
	topic string
	// movedTo is its id today, if that is another.
	movedTo agent.SessionID
	// wrote is set if they have written in this very session, first at firstSeen. That is zero for a member from an earlier release.
	wrote     bool
	firstSeen time.Time
}

func (g knownGroup) is(other knownGroup) bool { return other.hasID(string(g.session)) }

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

// groupsOf lists the groups, topics and threads in which the caller has written, latest first, and then the main chats of those topics.
func (s Store) groupsOf(ctx context.Context, caller agent.Caller) ([]knownGroup, error) {
	known, err := store.Collect(s.Read(ctx), func(g *knownGroup) []any {
		g.wrote = true
		return []any{&g.session, &g.title, &g.topic, &g.movedTo, store.AsTime(&g.firstSeen)}
	}, `
		SELECT member.session, COALESCE(NULLIF(listening.title, ''), chats.title, ''), COALESCE(chats.topic, ''), COALESCE(moved_to, ''), first_seen_at
		FROM chat_members AS member
		LEFT JOIN chats ON chats.session = member.session
		LEFT JOIN listening ON listening.session = member.session AND choice <> 'off'
		LEFT JOIN moves ON moves.session = member.session
		WHERE person = $1 AND NOT COALESCE(private, FALSE) ORDER BY member.seen_at DESC, member.session`, agent.PersonOf(caller.Session, caller.Speaker))
	for _, g := range known {
		if main := g.whole(); err == nil && !slices.ContainsFunc(known, main.is) {
			main.title, main.movedTo = g.title, main.session
			main.session, err = s.Original(ctx, main.session)
			known = append(known, main)
		}
	}
	return known, err
}

// firstSeen returns when the bot first saw the caller in a chat's group, in whichever topic.
func (s Store) firstSeen(ctx context.Context, caller agent.Caller, chat knownGroup, known []knownGroup) (first time.Time, err error) {
	main := known[slices.IndexFunc(known, chat.whole().is)] // groupsOf lists it
	person := agent.PersonOf(chat.session, caller.Speaker)
	for _, g := range known {
		if !g.wrote || !g.whole().is(main) {
			continue
		}
		if g.firstSeen.IsZero() {
			err := s.Browse(ctx).Row(`SELECT MIN(at) FROM (
				SELECT MIN(said_at) AS at FROM talk WHERE session = $1 AND person = $2 UNION ALL
				SELECT MIN(started_at) FROM turns WHERE session = $1 AND substr(speaker, 1, length($3)) = $3 UNION ALL
				SELECT CAST($4 AS BIGINT)) AS seen`,
				g.session, person, fmt.Sprintf(`{"id":%q`, caller.Speaker.ID), time.Now()).Scan(store.AsTime(&g.firstSeen))
			if err == nil {
				_, err = s.WriteOne(ctx, `UPDATE chat_members SET first_seen_at = $3 WHERE session = $1 AND person = $2`, g.session, person, g.firstSeen)
			}
			if err != nil {
				return first, err
			}
		}
		if first.IsZero() || g.firstSeen.Before(first) {
			first = g.firstSeen
		}
	}
	return first, nil
}

// noteReader records that one session reads another, so that erasing there reaches its results and files.
func (s Store) noteReader(ctx context.Context, reader, source agent.SessionID) error {
	noted, err := store.Found(s.Read(ctx).Row(`SELECT 1 FROM history_recalls WHERE session = $1 AND source = $2`, reader, source).Scan(new(int)))
	if !noted && err == nil {
		_, err = s.WriteOne(ctx, `INSERT INTO history_recalls (session, source) VALUES ($1, $2) ON CONFLICT DO NOTHING`, reader, source)
	}
	return err
}

func readers(q store.Queries, group agent.SessionID) ([]agent.SessionID, error) {
	return store.Column[agent.SessionID](q, `SELECT session FROM history_recalls WHERE source = $1`, group)
}
