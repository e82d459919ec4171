package learn

import (
	"context"
	"time"

	"skillgate/agent"
	"skillgate/internal/setup/install"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// lifetime is how long a proposal waits, and keptFor how long its row stays after that.
	lifetime = 14 * 24 * time.Hour
	keptFor  = 30 * 24 * time.Hour
)

// state is what has become of a proposal. The values are a stored format.
type state string

const (
	waiting       state = "waiting"
	allowedInChat state = "allowed"
	allowedForAll state = "allowed_for_all"
	denied        state = "denied"
	withdrawn     state = "withdrawn"
	superseded    state = "superseded"
	// outdated means that the skill was changed by other means while the proposal waited.
	outdated state = "outdated"
	expired  state = "expired"
)

// proposal is a row of skill_proposals, without its files.
type proposal struct {
	ID        int64           `json:"id"`
	Session   agent.SessionID `json:"session"`
	SkillID   string          `json:"skill_id"`
	State     state           `json:"state"`
	CreatedAt time.Time       `json:"created_at"`
	ExpiresAt time.Time       `json:"expires_at"`
	details
}

// details never change. Their JSON is a stored format.
type details struct {
	Speaker agent.Speaker `json:"speaker"`
	// Digest is that of the proposed folder. OwnDigest and SharedDigest are those of the chat's
	// version and of the one for all chats, with which it was compared.
	Digest       string `json:"digest"`
	OwnDigest    string `json:"own_digest,omitempty"`
	SharedDigest string `json:"shared_digest,omitempty"`
	review
}

// readProposals takes a condition, and whatever follows it.
func readProposals(q store.Queries, where string, args ...any) ([]proposal, error) {
	all, err := store.Collect(q, func(p *proposal) []any {
		return []any{&p.ID, &p.Session, &p.SkillID, &p.State, store.AsTime(&p.CreatedAt), store.AsTime(&p.ExpiresAt), store.AsJSON(&p.details)}
	}, `SELECT id, session, skill_id, state, created_at, expires_at, body FROM skill_proposals WHERE `+where, args...)
	for i, p := range all {
		if p.State == waiting && !p.ExpiresAt.After(time.Now()) {
			all[i].State = expired
		}
	}
	return all, err
}

// stillWaits is a condition whose $1 is the present time.
const stillWaits = `state = 'waiting' AND expires_at > $1`

func findProposal(q store.Queries, id int64) (p proposal, found bool, err error) {
	all, err := readProposals(q, `id = $1`, id)
	if len(all) == 0 {
		return p, false, err
	}
	return all[0], true, err
}

func proposedFiles(q store.Queries, id int64) (files install.Contents, err error) {
	_, err = store.Found(q.Row(`SELECT files FROM skill_proposals WHERE id = $1`, id).Scan(store.AsJSON(&files)))
	return files, err
}

// change is a row of skill_changes. Session is empty for a skill of all chats.
type change struct {
	ID        int64           `json:"id"`
	Session   agent.SessionID `json:"-"`
	SkillID   string          `json:"skill_id"`
	Key       string          `json:"-"`
	WasAbsent bool            `json:"was_absent"`
	CreatedAt time.Time       `json:"created_at"`
}

func readChanges(q store.Queries, where string, args ...any) ([]change, error) {
	return store.Collect(q, func(c *change) []any {
		return []any{&c.ID, &c.Session, &c.SkillID, &c.Key, &c.WasAbsent, store.AsTime(&c.CreatedAt)}
	}, `SELECT id, session, skill_id, key, was_absent, created_at FROM skill_changes WHERE `+where, args...)
}

var data = store.Data{
	Tables: []store.Table{{Name: "skill_proposals", Person: "person"}, {Name: "skill_changes"}},
	Title:  phrase.Phrase{En: "Proposed skills", Zh: "技能提案"}, Unit: "proposed skill(s)",
	ExportSession: func(q store.Queries, session agent.SessionID) (store.Sections, error) {
		sections, err := export(q, `session = $1`, session)
		if err != nil {
			return nil, err
		}
		changes, err := readChanges(q, `session = $1 ORDER BY id`, session)
		if len(changes) > 0 {
			sections["skill_changes"] = changes
		}
		return sections, err
	},
	ExportSelection: func(q store.Queries, who store.Person, session agent.SessionID) (store.Sections, error) {
		return export(q, `session = $1 AND person = $2`, session, who.String())
	},
	Count: func(q store.Queries, h store.PersonSummary, _ store.Scope) (n int, err error) {
		err = q.Row(`SELECT COUNT(*) FROM skill_proposals WHERE person = $1`, h.Person.String()).Scan(&n)
		return n, err
	},
	EraseDerived: func(ctx context.Context, s *store.Store, session agent.SessionID, since time.Time) error {
		return s.Write(ctx, func(t *store.Tx) error {
			return t.Exec(`DELETE FROM skill_proposals WHERE session = $1 AND created_at >= $2`, session, since)
		})
	},
	Running: func(q store.Queries, session agent.SessionID) ([]string, error) {
		// A decision under way would write the chat's skills again after they were removed.
		if found, err := store.Found(q.Row(`SELECT 1 FROM skill_proposals WHERE session = $1 LIMIT 1`, session).Scan(new(int))); !found {
			return nil, err
		}
		return []string{lockName}, nil
	},
	Prune: func(ctx context.Context, s *store.Store, now time.Time) error {
		return s.WriteLazily(ctx, func(t *store.Tx) error {
			return t.Exec(`DELETE FROM skill_proposals WHERE expires_at < $1`, now.Add(-keptFor))
		})
	},
}

func export(q store.Queries, where string, args ...any) (store.Sections, error) {
	proposals, err := readProposals(q, where+` ORDER BY id`, args...)
	if len(proposals) == 0 {
		return store.Sections{}, err
	}
	return store.Sections{"skill_proposals": proposals}, err
}
