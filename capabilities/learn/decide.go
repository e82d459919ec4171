package learn

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/feature"
	"skillgate/internal/setup/install"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const actionPutBack agent.Action = "put_back"

// decision is what someone wants done with a proposal.
type decision struct {
	id int64
	to state
	// actor is for the audit trail. answeredIn is the session that gets the outcome as a reply, if any does.
	actor      string
	answeredIn agent.SessionID
}

// outcome is a proposal after a decision, with the change that it made, if any.
type outcome struct {
	proposal
	change change
}

// wideningError refuses a skill for all chats, as some would gain these groups.
type wideningError []string

func (e wideningError) Error() string { return "some chats would gain " + strings.Join(e, ", ") }

// decide ends a proposal. It gives feature.ErrNotWaiting, with the proposal as it is, if that has ended.
// After any other error the proposal still waits.
func (l *learner) decide(ctx context.Context, d decision) (o outcome, err error) {
	err = l.host.Store.WithLock(context.WithoutCancel(ctx), lockName, func(ctx context.Context) (err error) {
		if o.proposal, _, err = findProposal(l.host.Store.Read(ctx), d.id); err != nil {
			return err
		} else if o.State != waiting {
			return feature.ErrNotWaiting
		}
		if o, err = l.carryOut(ctx, o.proposal, d.to); err != nil {
			return err
		}
		if err := l.host.Store.Write(ctx, func(t *store.Tx) error { return record(t, o, d) }); err != nil {
			return err
		}
		l.settleCards(ctx, o.proposal, d.answeredIn)
		return nil
	})
	return o, err
}

// carryOut installs a proposal that is allowed, if the skill is still the one with which its review compared it.
func (l *learner) carryOut(ctx context.Context, p proposal, to state) (o outcome, err error) {
	key := fmt.Sprintf("%d-%d", p.CreatedAt.UnixMilli(), p.ID)
	inChat, forAll := change{Session: p.Session, SkillID: p.SkillID, Key: key}, change{SkillID: p.SkillID, Key: key}
	own, shared, err := l.versions(p.Session, p.SkillID)
	o.proposal = p
	switch { // A decision stands that was installed, but not recorded before a crash.
	case l.hasBegun(forAll) && shared.Digest() == p.Digest:
		to = allowedForAll
	case l.hasBegun(inChat) && own.Digest() == p.Digest:
		to = allowedInChat
	case to != allowedInChat && to != allowedForAll:
		o.State = to
		return o, nil
	case err != nil:
		return o, err
	case own.Digest() != p.OwnDigest || shared.Digest() != p.SharedDigest:
		o.State = outdated
		return o, nil
	}
	files, err := proposedFiles(l.host.Store.Read(ctx), p.ID)
	if err != nil {
		return o, err
	} else if files.Digest() != p.Digest { // it has just been erased
		return outcome{}, feature.ErrNotWaiting
	}
	if err := l.checkAgain(p, files, to); err != nil {
		return o, err
	}
	if o.State = to; to == allowedInChat {
		o.change, err = l.apply(ctx, inChat, files)
		return o, err
	}
	if o.change, err = l.apply(ctx, forAll, files); err == nil && len(own) > 0 {
		_, err = l.apply(ctx, inChat, nil) // it would hide later changes from its chat
	}
	return o, err
}

// checkAgain holds a proposal to the config and the catalog of the day on which it is allowed.
func (l *learner) checkAgain(p proposal, files install.Contents, to state) error {
	if p.OwnDigest == "" && !l.folder("").Has(p.SkillID) && l.isTaken(p.SkillID) {
		return skills.Refuse(idTaken, p.SkillID)
	}
	skill, err := l.preview(p.SkillID, files)
	if err != nil {
		return err
	}
	if unshown := notIn(skill.Groups, p.Groups); len(unshown) > 0 {
		return skills.Refuse(opensMore, unshown)
	}
	if kept := l.keptFromSome(skill); to == allowedForAll && len(kept) > 0 {
		return wideningError(kept)
	}
	return l.checkWidening(skill)
}

// record stores an outcome, and tells the proposer's chat of it.
func record(t *store.Tx, o outcome, d decision) error {
	entry := store.AuditEntry{Session: o.Session, Actor: d.actor, Action: agent.ActionDeny, Subject: o.SkillID, Detail: auditedStates[o.State]}
	switch o.State {
	case allowedInChat, allowedForAll:
		entry.Action = agent.ActionApprove
	case withdrawn, outdated:
		entry.Action = agent.ActionWithdraw
	}
	if err := errors.Join(setState(t, o.ID, o.State), t.Record(entry)); err != nil || d.answeredIn == o.Session {
		return err
	}
	language := o.Speaker.Language
	return t.Enqueue(store.Outgoing{Session: o.Session, Markdown: o.fate(language, phrase.Code), Origin: store.Origin{Speaker: o.Speaker.ID, Language: language}})
}

// settleCards shows the outcome in place of the admins' other cards. A failure is only logged, as a press on one says the same.
func (l *learner) settleCards(ctx context.Context, p proposal, spared agent.SessionID) {
	fate := func(language string) string { return p.fate(language, phrase.Code) }
	if err := l.host.Store.ReplaceButtons(ctx, button("", verbAllowAll, p.ID).Command, []agent.SessionID{spared}, fate); err != nil {
		slog.Warn("a card keeps its buttons", "session", p.Session, "error", err)
	}
}

// fate says what has become of a proposal that no longer waits. show words a name.
func (p proposal) fate(language string, show func(string) string) string {
	if p.ID == 0 {
		return noSuchProposal.In(language)
	}
	return fates[p.State].In(language, p.ID, show(p.SkillID))
}

// explain words an error that leaves a proposal waiting, and returns any other.
func explain(err error, language string, show func(string) string) (string, error) {
	if kept, ok := errors.AsType[wideningError](err); ok {
		return notForAll.In(language, show(strings.Join(kept, ", "))), nil
	}
	if refusal, ok := errors.AsType[skills.Refusal](err); ok {
		return cannotChange.In(language, show(refusal.Wording().In(language))), nil
	}
	return "", err
}

// putBack makes a skill what it was before a change. That is a change too, which it returns, with no
// id if the skill was so already. request is the same for each delivery of one message.
func (l *learner) putBack(ctx context.Context, undone change, actor, request string) (made change, err error) {
	err = l.host.Store.WithLock(context.WithoutCancel(ctx), lockName, func(ctx context.Context) error {
		key := fmt.Sprintf("%.8x", sha256.Sum256([]byte(request)))
		if undone.Session == "" { // The version of the proposer's chat that gave way to it comes back too, unless that chat has had a later one.
			displaced, err := readChanges(l.host.Store.Read(ctx), `key = $1 AND session <> '' AND NOT EXISTS (
				SELECT 1 FROM skill_changes AS later WHERE later.session = skill_changes.session AND later.skill_id = $2 AND later.id > skill_changes.id)`, undone.Key, undone.SkillID)
			if len(displaced) > 0 {
				_, err = l.restore(ctx, displaced[0], actor, key)
			}
			if err != nil {
				return err
			}
		}
		made, err = l.restore(ctx, undone, actor, key)
		return err
	})
	return made, err
}

// restore is putBack for one folder. Hold lockName.
func (l *learner) restore(ctx context.Context, undone change, actor, key string) (made change, err error) {
	files, formerErr := l.former(undone).Read(undone.SkillID)
	current, currentErr := l.folder(undone.Session).Read(undone.SkillID)
	switch err := errors.Join(formerErr, currentErr); {
	case err != nil:
		return made, err
	case len(files) == 0 && !undone.WasAbsent:
		return made, skills.Refuse(versionGone)
	case files.Digest() == current.Digest():
		return made, nil
	}
	if made, err = l.apply(ctx, change{Session: undone.Session, SkillID: undone.SkillID, Key: key}, files); err != nil {
		return made, err
	}
	return made, l.host.Store.Record(ctx, store.AuditEntry{Session: undone.Session, Actor: actor, Action: actionPutBack, Subject: undone.SkillID})
}
