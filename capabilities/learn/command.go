package learn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/feature"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// maxListed is how many proposals or changes a list has.
const maxListed = 20

func (l *learner) learnCommand(ctx context.Context, in bots.Received, _ []string) (bots.Reply, error) {
	err := l.host.Gate.Activate(ctx, in.Caller(), groupName)
	if refusal, ok := errors.AsType[skills.Refusal](err); ok {
		return in.Say(cannotLearn, phrase.Literal(refusal.Wording().In(in.From.Language))), nil
	} else if err != nil {
		return bots.Reply{}, err
	}
	return in.PassToModel(ctx)
}

func (l *learner) proposalsCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	if len(args) == 0 {
		return l.listWaiting(ctx, in)
	}
	verb, rest := strings.ToLower(args[0]), strings.Join(args[1:], " ")
	if verb == verbChanges {
		return l.listChanges(ctx, in, rest)
	}
	id, err := strconv.ParseInt(rest, 10, 64)
	if err != nil || !slices.Contains([]string{verbShow, verbAllow, verbAllowAll, verbDeny, verbPutBack}, verb) {
		return in.Say(usage), nil
	}
	if verb == verbPutBack {
		return l.putBackCommand(ctx, in, id)
	}
	p, found, err := findProposal(l.host.Store.Read(ctx), id)
	switch {
	case !found || !reaches(in, p.Session):
		return in.Say(noSuchProposal), err
	case p.State != waiting:
		return in.Reply(p.fate(in.From.Language, phrase.Code)), nil
	case verb == verbShow:
		return l.show(ctx, in, p)
	case in.From.Admin:
		return l.decideCommand(ctx, in, id, states[verb])
	case verb == verbDeny && in.From.ID == p.Speaker.ID:
		return l.decideCommand(ctx, in, id, withdrawn)
	}
	return in.Say(bots.AdminsOnly), nil
}

// states are what the verbs make of a proposal.
var states = map[string]state{verbAllow: allowedInChat, verbAllowAll: allowedForAll, verbDeny: denied}

// reaches reports whether a command may deal with what a session has: in that session, and
// for an admin of its platform also in private, where nobody else reads the reply.
func reaches(in bots.Received, session agent.SessionID) bool {
	return session == in.Session || in.From.Admin && in.At.Private && (session.Platform() == in.Session.Platform() || in.Traits().Trusted)
}

// reachable is that rule as a condition, with its argument $2.
func reachable(in bots.Received) (where, argument string) {
	switch {
	case !in.From.Admin || !in.At.Private:
		return `session = $2`, string(in.Session)
	case in.Traits().Trusted:
		return `session LIKE $2`, "%"
	}
	return `session LIKE $2`, string(in.Session.Platform()) + "::%"
}

func (l *learner) listWaiting(ctx context.Context, in bots.Received) (bots.Reply, error) {
	where, argument := reachable(in)
	all, err := readProposals(l.host.Store.Read(ctx), stillWaits+` AND `+where+` ORDER BY id LIMIT $3`, time.Now(), argument, maxListed)
	language, reply := in.From.Language, in.Say(noneWaits)
	var lines []string
	for _, p := range all {
		lines = append(lines, "- "+p.heading(language))
		reply.Buttons = append(reply.Buttons, button(showLabel.In(language, p.ID), verbShow, p.ID))
	}
	if len(lines) > 0 {
		reply.Markdown, reply.Kind = strings.Join(lines, "\n"), kindFor(in, all...)
	}
	if in.From.Admin {
		reply.Buttons = append(reply.Buttons, store.Button{Label: changesLabel.In(language), Command: "/proposals " + verbChanges})
	}
	return reply, err
}

// kindFor makes a question of a reply that shows another chat's proposal, so that erasing that chat finds it.
func kindFor(in bots.Received, shown ...proposal) string {
	if !in.Traits().Trusted && slices.ContainsFunc(shown, func(p proposal) bool { return p.Session != in.Session }) {
		return string(bots.KindQuestion)
	}
	return string(bots.KindAnswer)
}

func (l *learner) show(ctx context.Context, in bots.Received, p proposal) (bots.Reply, error) {
	files, err := proposedFiles(l.host.Store.Read(ctx), p.ID)
	if err != nil {
		return bots.Reply{}, err
	}
	blank := in.Reply("")
	blank.Kind = string(bots.KindQuestion)
	if p.Session == in.Session || in.Traits().Trusted {
		blank.Kind = string(bots.KindNotice)
	}
	messages := l.card(p, files, blank, in.From.Admin || !in.At.Private)
	last := len(messages) - 1
	messages[last].Kind = kindFor(in, p)
	return messages[last], l.host.Store.Write(ctx, func(t *store.Tx) error { return t.Enqueue(messages[:last]...) })
}

func (l *learner) decideCommand(ctx context.Context, in bots.Received, id int64, to state) (bots.Reply, error) {
	o, err := l.decide(ctx, decision{id: id, to: to, actor: in.Person(), answeredIn: in.Session})
	if err != nil && !errors.Is(err, feature.ErrNotWaiting) {
		return failure(in, err), nil
	}
	reply := in.Reply(o.fate(in.From.Language, phrase.Code))
	reply.Replaces = string(in.Pressed)
	if o.change.ID != 0 {
		reply.Buttons = []store.Button{button(takeBackLabel.In(in.From.Language), verbPutBack, o.change.ID)}
	}
	return reply, nil
}

// failure answers any error. The platform would deliver the command again for ever if the skills folder cannot be written.
func failure(in bots.Received, err error) bots.Reply {
	sentence, err := explain(err, in.From.Language, phrase.Code)
	if err != nil {
		slog.Error("a skill could not be changed", "session", in.Session, "error", err)
		return in.Say(changeFailed)
	}
	return in.Reply(sentence)
}

func (l *learner) listChanges(ctx context.Context, in bots.Received, skillID string) (bots.Reply, error) {
	if !in.From.Admin {
		return in.Say(bots.AdminsOnly), nil
	}
	where, argument := reachable(in)
	all, err := readChanges(l.host.Store.Read(ctx), `($1 = '' OR skill_id = $1) AND (session = '' OR `+where+`) ORDER BY id DESC LIMIT $3`, skillID, argument, maxListed)
	if len(all) == 0 {
		return in.Say(noChanges), err
	}
	language, reply := in.From.Language, in.Say(changesHeading)
	for _, c := range all {
		reply.Markdown += "\n- " + l.describe(c, language, phrase.Code)
		reply.Buttons = append(reply.Buttons, button(fmt.Sprint(takeBackLabel.In(language), " ", c.ID), verbPutBack, c.ID))
	}
	return reply, err
}

// describe is a change's line in a list.
func (l *learner) describe(c change, language string, show func(string) string) string {
	sentence := wasChanged
	if c.WasAbsent {
		sentence = wasAdded
	}
	return sentence.In(language, c.ID, show(c.SkillID), c.place(language, show), c.CreatedAt.In(l.config.Load().Location()).Format("2006-01-02 15:04"))
}

// afterPutBack says what became of the skill once the change was taken back.
func (c change) afterPutBack(language string, show func(string) string) string {
	sentence := isPutBack
	if c.WasAbsent {
		sentence = isRemoved
	}
	return sentence.In(language, show(c.SkillID), c.place(language, show), c.ID)
}

// place names the chats that a change is for.
func (c change) place(language string, show func(string) string) string {
	if c.Session == "" {
		return allChats.In(language)
	}
	return show(string(c.Session))
}

func (l *learner) putBackCommand(ctx context.Context, in bots.Received, id int64) (bots.Reply, error) {
	if !in.From.Admin {
		return in.Say(bots.AdminsOnly), nil
	}
	found, err := readChanges(l.host.Store.Read(ctx), `id = $1`, id)
	if len(found) == 0 || found[0].Session != "" && !reaches(in, found[0].Session) {
		return in.Say(noSuchChange), err
	}
	made, err := l.putBack(ctx, found[0], in.Person(), in.Key())
	if err != nil {
		return failure(in, err), nil
	}
	reply := in.Reply(found[0].afterPutBack(in.From.Language, phrase.Code))
	if made.ID != 0 {
		reply.Buttons = []store.Button{button(takeBackLabel.In(in.From.Language), verbPutBack, made.ID)}
	}
	return reply, nil
}
