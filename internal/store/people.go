package store

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// Person is a user of one platform.
type Person struct {
	Platform agent.Platform
	ID       string
}

// String returns an id such as "tg:42".
func (p Person) String() string { return string(p.Platform) + ":" + p.ID }

func (p Person) is(session agent.SessionID, speaker agent.Speaker) bool {
	return session.Platform() == p.Platform && speaker.ID == p.ID
}

// onPlatform is the SQL condition for the sessions of the platform $1.
const onPlatform = `substr(session, 1, length(CAST($1 AS TEXT)) + 2) = CAST($1 AS TEXT) || '::'`

// Scope is an SQL condition for the sessions in which a person is looked for, and its $1.
type Scope struct{ Sessions, Arg string }

// Everywhere is the scope of all sessions of the person's platform.
func (p Person) Everywhere() Scope { return Scope{onPlatform, string(p.Platform)} }

// Count is how many things of one feature's a person has.
type Count struct {
	Title phrase.Phrase
	Unit  string
	N     int
}

// PersonSummary is what an operator is told of before a person is erased.
type PersonSummary struct {
	Person Person
	// Name is one that they went by, if any is known.
	Name string
	// PrivateChats are wholly theirs.
	PrivateChats []agent.SessionID
	// Selections are their turns and talk, in those and in every group that they have written in.
	Selections []Selection
	Counts     []Count
	Pairings   int
	// OpenTurns counts their turns in groups that still run, which join the Selections once they have ended.
	OpenTurns int
	// Files are those that they sent.
	Files []SentFile
}

// Empty reports whether nothing was found.
func (h PersonSummary) Empty() bool {
	return len(h.PrivateChats)+len(h.Selections)+h.Pairings == 0 && !slices.ContainsFunc(h.Counts, func(c Count) bool { return c.N > 0 })
}

// PersonSummary looks only in a person's private chats and in the sessions that they have written in,
// so it takes no longer in a large store.
func (s *Store) PersonSummary(ctx context.Context, person Person) (PersonSummary, error) {
	h, q := PersonSummary{Person: person}, s.Browse(ctx)
	var own []SessionInfo
	session := agent.NewSessionID(person.Platform, person.ID, "")
	if exists, err := s.HasSession(ctx, session); err != nil {
		return h, err
	} else if exists {
		own = append(own, SessionInfo{ID: session})
	}
	err := h.find(q, s.data, own, Scope{`session IN (SELECT session FROM chat_members WHERE person = $1)`, person.String()})
	return h, err
}

// PersonData says where the store holds anything of a person's.
type PersonData struct {
	PersonSummary
	// Rows counts all else that names them.
	Rows int

	inbox, outbox []int64
}

// Empty reports whether the store knows nothing of the person.
func (f PersonData) Empty() bool {
	return f.PersonSummary.Empty() && len(f.inbox)+len(f.outbox)+f.Rows == 0
}

// PersonData finds a person in all sessions. It reads whole tables, and writes nothing.
func (s *Store) PersonData(ctx context.Context, person Person) (PersonData, error) {
	f, q := PersonData{PersonSummary: PersonSummary{Person: person}}, s.Browse(ctx)
	sessions, err := s.Sessions(ctx)
	if err != nil {
		return f, err
	}
	if err := f.find(q, s.data, sessions, person.Everywhere()); err != nil {
		return f, err
	}
	err = errors.Join(f.findQuoted(q), f.findQueued(q), f.countRows(q, s.tables(Table.hasPerson)))
	return f, err
}

func (h *PersonSummary) find(q Queries, features []Data, sessions []SessionInfo, in Scope) error {
	if err := h.findPrivateChats(q, sessions); err != nil {
		return err
	}
	return errors.Join(h.findSelections(q, in), h.findFiles(q), h.count(q, features, in))
}

// IsPrivate reports whether a session is one of the PrivateChats.
func (h *PersonSummary) IsPrivate(session agent.SessionID) bool {
	return slices.Contains(h.PrivateChats, session)
}

// findPrivateChats takes the chats that have the person's own id, and those known to be
// private in which they wrote or asked to be let in. One that someone else wrote in is never theirs.
func (h *PersonSummary) findPrivateChats(q Queries, sessions []SessionInfo) error {
	candidates, err := Column[agent.SessionID](q, `
		SELECT session FROM chat_members JOIN chats USING (session) WHERE person = $1 AND private
		UNION SELECT session FROM pairings WHERE platform = $2 AND user_id = $3 AND NOT is_group`, h.Person.String(), h.Person.Platform, h.Person.ID)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		// An anonymous admin may write under the group's id, which is then negative.
		if chat, _ := session.ID.Chat(); h.Person.is(session.ID, agent.Speaker{ID: chat}) && !strings.HasPrefix(chat, "-") {
			candidates = append(candidates, session.ID)
		}
	}
	slices.Sort(candidates)
	for _, session := range slices.Compact(candidates) {
		shared, err := Found(q.Row(`SELECT 1 FROM chat_members WHERE session = $1 AND person <> $2 LIMIT 1`, session, h.Person.String()).Scan(new(int)))
		if err != nil {
			return err
		} else if !shared {
			h.PrivateChats = append(h.PrivateChats, session)
		}
	}
	return nil
}

func (h *PersonSummary) findSelections(q Queries, in Scope) error {
	theirs := selections{}
	id, _ := json.Marshal(h.Person.ID) // a string always encodes
	// A stored speaker starts with its id.
	spoke, speaker := ` FROM turns WHERE `+in.Sessions+` AND substr(speaker, 1, length(CAST($2 AS TEXT))) = $2`, `{"id":`+string(id)
	running, err := Column[agent.SessionID](q, `SELECT session`+spoke+` AND ended_at = 0`, in.Arg, speaker)
	for _, session := range slices.DeleteFunc(running, h.IsPrivate) {
		theirs.of(session)
		h.OpenTurns++
	}
	err = errors.Join(err,
		q.Each(theirs.addTurn, `SELECT session, id`+spoke+` AND ended_at > 0 ORDER BY id`, in.Arg, speaker),
		q.Each(theirs.addTalk, `SELECT session, id FROM talk WHERE `+in.Sessions+` AND person = $2 ORDER BY id`, in.Arg, h.Person.String()))
	// Their turns may be gone from a chat that still has their files, name or other things.
	joined, joinedErr := Column[agent.SessionID](q, `SELECT session FROM chat_members WHERE person = $1 UNION SELECT session FROM sent_files WHERE person = $1`, h.Person.String())
	for _, session := range joined {
		theirs.of(session)
	}
	err = errors.Join(err, joinedErr)
	for _, session := range h.PrivateChats {
		whole, wholeErr := q.wholeSelection(session)
		theirs[session], err = &whole, errors.Join(err, wholeErr)
	}
	for _, session := range slices.Sorted(maps.Keys(theirs)) {
		h.Selections = append(h.Selections, *theirs[session])
	}
	return err
}

// findQueued finds the person's messages in the inbox, and in the outbox what answers them, or names them to an admin.
func (f *PersonData) findQueued(q Queries) error {
	asked := map[Address]bool{}
	err := q.Each(func(row Scanner) error {
		var id int64
		var m Incoming
		err := row.Scan(&id, &m.Session, AsJSON(&m))
		if f.Person.is(m.Session, m.From) || f.IsPrivate(m.Session) {
			f.inbox, asked[m.At] = append(f.inbox, id), m.At.Message != ""
		}
		return err
	}, `SELECT id, session, body FROM inbox WHERE `+onPlatform+` AND body <> '{}' ORDER BY id`, f.Person.Platform)
	if err != nil {
		return err
	}
	return q.Each(func(row Scanner) error {
		var id int64
		var m Outgoing
		err := row.Scan(&id, &m.Session, &m.Origin.Turn, &m.Origin.Speaker, AsJSON(&m))
		named := m.Origin.Turn == 0 && (strings.Contains(m.Markdown, "`"+f.Person.ID+"`") || strings.Contains(m.Markdown, " ("+f.Person.ID+")"))
		if named || m.Origin.Speaker == f.Person.ID || m.Commander == f.Person.ID || asked[m.To] || f.IsPrivate(m.Session) {
			f.outbox = append(f.outbox, id)
		}
		return err
	}, `SELECT id, session, turn_id, speaker, body FROM outbox WHERE `+onPlatform+` AND body <> '{}' ORDER BY id`, f.Person.Platform)
}

func (h *PersonSummary) findFiles(q Queries) (err error) {
	h.Files, err = Collect(q, sentFileFields, `SELECT `+sentFileColumns+` FROM sent_files WHERE person = $1 ORDER BY id`, h.Person.String())
	return err
}

func (h *PersonSummary) count(q Queries, features []Data, in Scope) error {
	err := q.Row(`SELECT
		(SELECT COUNT(*) FROM pairings WHERE platform = $2 AND user_id = $3 AND NOT is_group),
		COALESCE((SELECT MAX(name) FROM chat_members WHERE person = $1), '')`,
		h.Person.String(), h.Person.Platform, h.Person.ID).Scan(&h.Pairings, &h.Name)
	for _, data := range features {
		if data.Count != nil {
			n, countErr := data.Count(q, *h, in)
			h.Counts, err = append(h.Counts, Count{data.Title, data.Unit, n}), errors.Join(err, countErr)
		}
	}
	return err
}

func (f *PersonData) countRows(q Queries, tables []Table) error {
	query := `SELECT (SELECT COUNT(*) FROM usage WHERE person = $1) + (SELECT COUNT(*) FROM audit WHERE actor = $1)`
	for _, owned := range tables {
		query += ` + (SELECT COUNT(*) FROM ` + owned.Name + ` WHERE ` + owned.Person + ` = $1)`
	}
	return q.Row(query, f.Person.String()).Scan(&f.Rows)
}
