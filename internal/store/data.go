package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plainjson"
)

// Data describes what one feature keeps in the store, so that it is exported, erased and
// copied with the rest. The tables are made by the central migrations. Any field may be left out.
type Data struct {
	Tables []Table

	// ExportSession adds to `sessions export`.
	ExportSession func(q Queries, session agent.SessionID) (Sections, error)
	// ExportPerson adds to `people export`, which has the person's private chats whole already.
	ExportPerson func(q Queries, h PersonSummary) (Sections, error)
	// ExportSelection adds to what `people export` has of one of their groups.
	ExportSelection func(q Queries, who Person, session agent.SessionID) (Sections, error)

	// Title is what its things are called on a page, and Unit after a number at the terminal, such as "note(s)".
	Title phrase.Phrase
	Unit  string
	// Count says how many of them a person has in some sessions, before they are erased.
	Count func(q Queries, h PersonSummary, in Scope) (int, error)
	// List shows an operator those of a chat, as its reader would see them. None is said if there are none.
	List func(ctx context.Context, s *Store, reader agent.Caller) ([]Item, error)
	None phrase.Phrase

	// Texts is called before part of a group's history is erased. It returns the feature's texts that the session's messages may
	// quote, with Goes set on those of person. person is like "tg:42", or empty if nobody is being erased.
	Texts func(q Queries, session agent.SessionID, person string) ([]Text, error)
	// Unquote takes a person's words out of the messages that the feature made for other people's turns. It runs
	// first of all, as those words would otherwise be spared as the others' own. It must be safe to repeat.
	Unquote func(ctx context.Context, s *Store, who Person) error
	// ErasePerson removes what is a person's but has no Table.Person. It runs after their words
	// have left the messages, and before their private chats are deleted. It must be safe to repeat.
	ErasePerson func(ctx context.Context, s *Store, f PersonData) error
	// EraseDerived empties what may have been made from a session's files since a time, as some of those
	// are being erased. On /forget the time is zero. It must be safe to repeat.
	EraseDerived func(ctx context.Context, s *Store, session agent.SessionID, since time.Time) error
	// Readers lists the other sessions in which a tool has read this one's history. Such a result names it as "chat".
	Readers func(q Queries, session agent.SessionID) ([]agent.SessionID, error)
	// Running names the locks held by a session's background work, which must stop once its rows are gone. Deleting the session waits
	// for those locks.
	Running func(q Queries, session agent.SessionID) (locks []string, err error)

	// The following keep a feature's rows in step with a session's history, each within the commit of its event. Shown is called for a
	// message that came with background, and Cleared on /new or when all kept talk is erased.
	Shown   func(t *Tx, session agent.SessionID, span agent.BackgroundSpan) error
	Cleared func(t *Tx, session agent.SessionID) error
	// Forgotten follows /forget.
	Forgotten func(t *Tx, session agent.SessionID) error
	// Stopped follows a turn that was stopped after it had waited, so that later turns may have passed it.
	Stopped func(t *Tx, session agent.SessionID, turn int64) error
	// Salvage follows a side turn that someone has stopped, unless by /new or an erasure. Its messages can still be read.
	Salvage func(t *Tx, turn *Turn) error
	// Removed follows an entry that has gone or is no longer shared, and Rewritten one whose words have changed.
	Removed, Rewritten func(t *Tx, session agent.SessionID, id EntryID) error

	// Prepare runs before any of a session's history or files are erased, and Quotes says what a result
	// quotes whose tool did not declare that. Both serve what earlier releases stored.
	Prepare func(ctx context.Context, s *Store, session agent.SessionID, folders Folders) error
	Quotes  func(call agent.ToolCall) agent.Quotes

	// Prune removes what has expired. It is called now and then while the bot serves.
	Prune func(ctx context.Context, s *Store, now time.Time) error
}

// Table is one of a feature's tables. Deleting a session deletes its rows, by the column session.
type Table struct {
	Name string
	// Person is a column with ids such as "tg:42". Erasing that person deletes the row.
	Person string
	// NoSession marks a table without the column session.
	NoSession bool
	// Large marks a table with an id, whose rows are deleted in many short commits.
	Large bool
	// Derived marks one that is made again when it is missing, so `store copy` leaves it out.
	Derived bool
	// MarksChat is set if a row means that the chat's messages are stored, though it may have had no turn.
	MarksChat bool
	// Outlives is the SQL condition for rows that stay, in a session that names nobody, when a private chat's person is erased.
	Outlives string
}

// Text is something that a feature keeps, and that a session's messages may quote.
type Text struct {
	Text string
	// Goes is set if the text is being erased. Otherwise quotations of it stay.
	Goes bool
	// Output marks what a background job printed, at Since or later. ID is what messages call the job.
	// Any other text is one that tools list.
	Output bool
	ID     string
	Since  time.Time
}

// Item is a line of a feature's list.
type Item struct {
	Text string
	// Detail, if any, is a line of plain text below it, in the reader's language.
	Detail string
	// Personal marks one that is the reader's own, and not the chat's.
	Personal bool
}

// Listing is what one feature lists of a chat.
type Listing struct {
	Title, None phrase.Phrase
	Items       []Item
}

// Listings asks each feature that has a List.
func (s *Store) Listings(ctx context.Context, reader agent.Caller) (listings []Listing, err error) {
	for _, data := range s.data {
		if data.List != nil {
			items, listErr := data.List(ctx, s, reader)
			listings, err = append(listings, Listing{data.Title, data.None, items}), errors.Join(err, listErr)
		}
	}
	return listings, err
}

// PruneExpired has each feature remove what has expired.
func (s *Store) PruneExpired(ctx context.Context, now time.Time) (err error) {
	for _, data := range s.data {
		if data.Prune != nil {
			err = errors.Join(err, data.Prune(ctx, s, now))
		}
	}
	return err
}

// Prepare lets the features read what they need of a session before part of it is erased.
func (s *Store) Prepare(ctx context.Context, session agent.SessionID, folders Folders) (err error) {
	for _, data := range s.data {
		if data.Prepare != nil && err == nil {
			err = data.Prepare(ctx, s, session, folders)
		}
	}
	return err
}

func (s *Store) tellShown(t *Tx, session agent.SessionID, span agent.BackgroundSpan) (err error) {
	for _, data := range s.data {
		if data.Shown != nil && err == nil {
			err = data.Shown(t, session, span)
		}
	}
	return err
}

func (s *Store) tellCleared(t *Tx, session agent.SessionID) (err error) {
	for _, data := range s.data {
		if data.Cleared != nil && err == nil {
			err = data.Cleared(t, session)
		}
	}
	return err
}

func (s *Store) tellForgotten(t *Tx, session agent.SessionID) (err error) {
	for _, data := range s.data {
		if data.Forgotten != nil && err == nil {
			err = data.Forgotten(t, session)
		}
	}
	return err
}

// TellChanged tells the features that an entry has been removed, or else rewritten. Hold LockHistory.
func (s *Store) TellChanged(t *Tx, session agent.SessionID, id EntryID, removed bool) (err error) {
	for _, data := range s.data {
		tell := data.Rewritten
		if removed {
			tell = data.Removed
		}
		if tell != nil && err == nil {
			err = tell(t, session, id)
		}
	}
	return err
}

// Sections are parts of an export, by their JSON keys.
type Sections map[string]any

// coreData lists the core's tables. Tests keep it and the features' lists complete.
var coreData = Data{Tables: []Table{
	{Name: "addresses"}, {Name: "turns"}, {Name: "messages"}, {Name: "summaries"}, {Name: "activations"}, {Name: "approvals"},
	{Name: "inbox", Outlives: "body = '{}'"}, {Name: "outbox", Outlives: "body = '{}'"}, {Name: "outbox_files"},
	{Name: "audit", Outlives: "TRUE", Large: true}, {Name: "usage", Outlives: "TRUE"},
	{Name: "allowances", Person: "person"}, {Name: "model_choices", Person: "chosen_by"}, {Name: "chat_members", Person: "person"},
	{Name: "chats"}, {Name: "pairings"}, {Name: "moves"}, {Name: "sent_files"}, {Name: "untraced_chats"}, {Name: "erasures"},
	{Name: "talk", Large: true},
	// These belong to no session, so deleting one gives no budget back.
	{Name: "spending", NoSession: true}, {Name: "budget_warnings", NoSession: true},
	{Name: "delivered_files", NoSession: true},
}}

func (t Table) hasSession() bool { return !t.NoSession }
func (t Table) hasPerson() bool  { return t.Person != "" }

// tables lists the core's tables and the features', if they meet a condition.
func (s *Store) tables(wanted func(Table) bool) (tables []Table) {
	for _, data := range s.data {
		for _, table := range data.Tables {
			if wanted(table) {
				tables = append(tables, table)
			}
		}
	}
	return tables
}

// sections gathers what each feature exports.
func (s *Store) sections(export func(Data) (Sections, error)) (Sections, error) {
	all := Sections{}
	for _, data := range s.data {
		some, err := export(data)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, some)
	}
	return all, nil
}

// JoinJSON encodes values that are JSON objects as one object with all their keys.
func JoinJSON(objects ...any) ([]byte, error) {
	var members [][]byte
	for _, object := range objects {
		text, err := plainjson.Marshal(object) // escaping is the outer encoder's choice
		if err != nil {
			return nil, err
		}
		switch {
		case string(text) == "null" || string(text) == "{}":
		case text[0] == '{':
			members = append(members, text[1:len(text)-1])
		default:
			return nil, errors.New("only objects can be joined")
		}
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}
