package learn

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"skillgate/agent"
	"skillgate/feature"
)

func choices(language string) []feature.Choice {
	return []feature.Choice{
		{Name: verbAllow, Label: allowLabel.In(language)},
		{Name: verbAllowAll, Label: allowAllLabel.In(language)},
		{Name: verbDeny, Label: denyLabel.In(language), Refuses: true},
	}
}

func plain(name string) string { return name }

// reviews are the waiting proposals, for the web console.
func (l *learner) reviews() feature.Reviews {
	return feature.Reviews{Name: "skills", Title: data.Title, Count: l.countWaiting, List: l.listReviews, Undoable: l.listUndoable, File: l.reviewedFile, Decide: l.decideReview}
}

func (l *learner) countWaiting(ctx context.Context) (n int, err error) {
	err = l.host.Store.Read(ctx).Row(`SELECT COUNT(*) FROM skill_proposals WHERE `+stillWaits, time.Now()).Scan(&n)
	return n, err
}

func (l *learner) listReviews(ctx context.Context, language string, limit int) (reviews []feature.Review, err error) {
	all, err := readProposals(l.host.Store.Browse(ctx), stillWaits+` ORDER BY id LIMIT $2`, time.Now(), limit)
	for _, p := range all {
		reviews = append(reviews, feature.Review{
			ID: p.ID, Subject: p.SkillID, Session: p.Session, Speaker: p.Speaker, ExpiresAt: p.ExpiresAt,
			Remarks: append(p.remarks(language, plain), whatAllowMeans.In(language)), Passages: p.passages(language), Files: p.attached(), Choices: choices(language),
		})
	}
	return reviews, err
}

func (l *learner) listUndoable(ctx context.Context, language string, limit int) (reviews []feature.Review, err error) {
	all, err := readChanges(l.host.Store.Browse(ctx), `TRUE ORDER BY id DESC LIMIT $1`, min(limit, maxListed))
	for _, c := range all {
		reviews = append(reviews, feature.Review{
			ID: c.ID, Subject: l.describe(c, language, plain), Session: c.Session, Choices: []feature.Choice{{Name: verbPutBack, Label: takeBackLabel.In(language)}},
		})
	}
	return reviews, err
}

func (l *learner) putBackInConsole(ctx context.Context, id int64, operator, language string) (string, error) {
	found, err := readChanges(l.host.Store.Read(ctx), `id = $1`, id)
	if len(found) == 0 {
		return "", cmp.Or(err, feature.ErrNotWaiting)
	}
	if _, err := l.putBack(ctx, found[0], operator, rand.Text()); err != nil {
		return explain(err, language, plain)
	}
	return found[0].afterPutBack(language, plain), nil
}

func (l *learner) reviewedFile(ctx context.Context, id int64, name string) (agent.SessionID, []byte, error) {
	p, _, findErr := findProposal(l.host.Store.Read(ctx), id)
	files, filesErr := proposedFiles(l.host.Store.Read(ctx), id)
	file, found := files.Find(name)
	if !found || p.State != waiting {
		return "", nil, cmp.Or(findErr, filesErr, feature.ErrNotWaiting)
	}
	return p.Session, file.Content, nil
}

func (l *learner) decideReview(ctx context.Context, id int64, choice, operator, language string) (string, error) {
	if choice == verbPutBack {
		return l.putBackInConsole(ctx, id, operator, language)
	} else if states[choice] == "" {
		return "", errors.New("no such choice")
	}
	o, err := l.decide(ctx, decision{id: id, to: states[choice], actor: operator})
	if err != nil {
		return explain(err, language, plain)
	}
	return o.fate(language, plain), nil
}
