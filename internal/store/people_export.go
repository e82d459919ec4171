package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"skillgate/agent"
)

// PersonRecord is what the store holds of a person, apart from their private chats, which Export gives whole.
type PersonRecord struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Chats are all the sessions that they have written in.
	Chats    []agent.SessionID `json:"chats"`
	Groups   []groupRecord     `json:"groups"`
	Pairings []Pairing         `json:"pairings"`
	Inbox    []json.RawMessage `json:"inbox"`
	Outbox   []json.RawMessage `json:"outbox"`
	Usage    []UsageRow        `json:"usage"`
	Audit    []AuditEntry      `json:"audit"`
	// Sections are the features'. Join them to the rest with JoinJSON.
	Sections Sections `json:"-"`
}

// groupRecord is a person's part of a group.
type groupRecord struct {
	ID    agent.SessionID `json:"id"`
	Turns []TurnRecord    `json:"turns"`
	Talk  []talkRecord    `json:"talk"`

	sections Sections
}

func (r groupRecord) MarshalJSON() ([]byte, error) {
	type fields groupRecord
	return JoinJSON(fields(r), r.sections)
}

// ExportPerson reads the rows that PersonData found.
func (s *Store) ExportPerson(ctx context.Context, f PersonData) (PersonRecord, error) {
	q, who := s.Browse(ctx), f.Person.String()
	r := PersonRecord{ID: who, Name: f.Name, Groups: []groupRecord{}}
	for _, selection := range f.Selections {
		if !f.IsPrivate(selection.Session) {
			group, err := s.exportSelection(ctx, f, selection)
			if err != nil {
				return r, err
			}
			r.Groups = append(r.Groups, group)
		}
	}
	var errs [7]error
	r.Chats, errs[0] = Column[agent.SessionID](q, `SELECT session FROM chat_members WHERE person = $1 ORDER BY session`, who)
	r.Pairings, errs[3] = Collect(q, PairingFields,
		`SELECT `+PairingColumns+` FROM pairings WHERE platform = $1 AND user_id = $2 AND NOT is_group`, f.Person.Platform, f.Person.ID)
	r.Inbox, errs[4] = q.bodies(`SELECT body FROM inbox WHERE id = $1`, f.inbox)
	// A message that only names them was for an admin, and may be about others too, so it is not exported.
	r.Outbox, errs[5] = Collect(q, func(body *json.RawMessage) []any { return []any{AsJSON(body)} },
		`SELECT body FROM outbox WHERE `+onPlatform+` AND speaker = $2 ORDER BY id`, f.Person.Platform, f.Person.ID)
	r.Audit, errs[2] = Collect(q, func(e *AuditEntry) []any {
		return []any{AsTime(&e.Time), &e.Session, &e.Actor, &e.Action, &e.Subject, AsWording(&e.Detail)}
	}, `SELECT created_at, session, actor, action, subject, detail FROM audit WHERE actor = $1 OR subject = $1 ORDER BY id`, who)
	r.Usage, errs[1] = s.Usage(ctx, MaxUsageDays, "")
	r.Usage = slices.DeleteFunc(r.Usage, func(row UsageRow) bool { return row.Person != who })
	r.Sections, errs[6] = s.sections(func(data Data) (Sections, error) {
		if data.ExportPerson == nil {
			return nil, nil
		}
		return data.ExportPerson(q, f.PersonSummary)
	})
	return r, errors.Join(errs[:]...)
}

func (s *Store) exportSelection(ctx context.Context, f PersonData, selection Selection) (groupRecord, error) {
	var talk []talkRecord
	turns, err := s.Transcript(ctx, selection.Session)
	if err = errors.Join(err, collectInto(&talk, s.Browse(ctx), selection.Session, `body, said_at FROM talk`, talkRecordFields)); err != nil {
		return groupRecord{}, err
	}
	sections, err := s.sections(func(data Data) (Sections, error) {
		if data.ExportSelection == nil {
			return nil, nil
		}
		return data.ExportSelection(s.Browse(ctx), f.Person, selection.Session)
	})
	return groupRecord{
		ID:       selection.Session,
		Turns:    slices.DeleteFunc(turns, func(turn TurnRecord) bool { return turn.Speaker.ID != f.Person.ID }),
		Talk:     slices.DeleteFunc(talk, func(talk talkRecord) bool { return talk.From.ID != f.Person.ID }),
		sections: sections,
	}, err
}

// bodies runs a query of one JSON column for each id.
func (q Queries) bodies(query string, ids []int64) ([]json.RawMessage, error) {
	bodies := []json.RawMessage{}
	for _, id := range ids {
		var body json.RawMessage
		if exists, err := Found(q.Row(query, id).Scan(AsJSON(&body))); err != nil {
			return nil, err
		} else if exists {
			bodies = append(bodies, body)
		}
	}
	return bodies, nil
}
