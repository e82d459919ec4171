package history

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// BotSpeaker is the name under which the history has the bot's own messages.
const BotSpeaker = "assistant"

// The errors of reading the history.
var (
	ErrNoWords = errors.New("there is no word to search for")
	ErrNoEntry = errors.New("the history has no such entry")
)

// parseEntryID reads what String wrote, or fails with ErrNoEntry.
func parseEntryID(text string) (store.EntryID, error) {
	for _, source := range []store.Source{store.SourceMessage, store.SourceTalk} {
		digits, ok := strings.CutPrefix(text, string(source))
		if id, err := strconv.ParseInt(digits, 10, 64); ok && err == nil {
			return store.EntryID{Source: source, ID: id}, nil
		}
	}
	return store.EntryID{}, ErrNoEntry
}

// Entry is something that was said in a session: by a person in a turn, by the bot, or as kept talk.
type Entry struct {
	ID     store.EntryID
	SaidAt time.Time
	// From has only a Name, BotSpeaker, for the bot.
	From agent.Speaker
	Text string
	// Attachments are those of talk, which are still with the platform.
	Attachments []store.Attachment

	// row is its id in history_entries, and follows that of the entry before it, where they have been read.
	row, follows int64
	// topic is set if it was found in a topic of the chat that was searched.
	topic agent.SessionID
}

// searched is the text with the names of its files.
func (e Entry) searched() string {
	text := e.Text
	for _, file := range e.Attachments {
		text += "\n" + file.Name
	}
	return text
}

func entryOf(k store.Talk) Entry {
	return Entry{ID: k.EntryID(), SaidAt: k.SaidAt, From: k.From, Text: k.Text, Attachments: k.Attachments}
}

// storedEntry is a row of messages or of talk, whose bodies share the key "text".
type storedEntry struct {
	row, follows int64
	id           store.EntryID
	saidAt       time.Time
	speaker      agent.Speaker // of the message's turn
	body         struct {
		store.Talk
		Role    agent.Role       `json:"role"`
		Calls   []agent.ToolCall `json:"calls"`
		DrawsOn []agent.Source   `json:"draws_on"`
	}
}

func storedEntryFields(e *storedEntry) []any {
	return []any{&e.id.Source, &e.id.ID, store.AsTime(&e.saidAt), store.AsJSON(&e.body), store.AsJSON(&e.speaker)}
}

// entry has no text for a tool's result, or for a remark on a private one.
func (e storedEntry) entry() Entry {
	entry := Entry{ID: e.id, SaidAt: e.saidAt, From: e.body.From, Text: e.body.Text, Attachments: e.body.Attachments, row: e.row, follows: e.follows}
	switch e.body.Role {
	case agent.RoleUser:
		entry.From, entry.Text = e.speaker, store.WithoutHeader(entry.Text)
	case agent.RoleAssistant:
		entry.From = agent.Speaker{Name: BotSpeaker}
		entry.Text = agent.Message{Text: entry.Text, Calls: e.body.Calls, DrawsOn: e.body.DrawsOn}.SharedText()
	case agent.RoleTool:
		entry.Text = ""
	}
	return entry
}

// Span is the time from Since to Until, both included. A zero time leaves that end open.
type Span struct {
	Since, Until time.Time
}

func (s Span) has(at time.Time) bool {
	since, until := s.millis()
	return since <= store.Millis(at) && store.Millis(at) <= until
}

func (s Span) millis() (since, until int64) {
	if s.Until.IsZero() {
		return store.Millis(s.Since), math.MaxInt64
	}
	return store.Millis(s.Since), store.Millis(s.Until)
}

// Page asks for the entries at one end of a span.
type Page struct {
	Span Span
	// From, if set, is the entry at which the page starts, or with Backward ends.
	From store.EntryID
	// Earliest hides all entries before it, From too.
	Earliest time.Time
	// Backward takes the newest entries, and not the oldest.
	Backward bool
	Limit    int
}

// ReadHistory returns a page of a session's entries, oldest first. It fails with ErrNoEntry if From is not the session's.
func (s Store) ReadHistory(ctx context.Context, session agent.SessionID, page Page) ([]Entry, error) {
	if err := s.catchUp(ctx, session); err != nil {
		return nil, err
	}
	q := s.Read(ctx)
	since, until := page.Span.millis()
	since = max(since, store.Millis(page.Earliest))
	startAt, startID, order := since, int64(0), `>= ($4, $5) ORDER BY said_at, id`
	if page.Backward {
		startAt, startID, order = until, math.MaxInt64, `<= ($4, $5) ORDER BY said_at DESC, id DESC`
	}
	if page.From != (store.EntryID{}) {
		known, err := store.Found(q.Row(`SELECT said_at, id FROM history_entries WHERE session = $1 AND source = $2 AND source_id = $3`,
			session, page.From.Source, page.From.ID).Scan(&startAt, &startID))
		if err != nil {
			return nil, err
		} else if !known || startAt < store.Millis(page.Earliest) {
			return nil, ErrNoEntry
		}
		if page.Backward {
			until = min(until, startAt)
		} else {
			since = max(since, startAt)
		}
	}
	return readEntries(q, `SELECT `+entryColumns+` FROM history_entries WHERE session = $1 AND said_at BETWEEN $2 AND $3 AND (said_at, id) `+order+indexedLimit("$6"),
		session, since, until, startAt, startID, page.Limit)
}

// indexedLimit hides a limit from PostgreSQL's planner, which then follows the index. With
// statistics from before a history was indexed, it would read and sort all of that.
func indexedLimit(placeholder string) string {
	return ` LIMIT (SELECT CAST(` + placeholder + ` AS BIGINT))`
}

const entryColumns = `id, source, source_id, said_at`

// readEntries returns, oldest first, the words of the rows that a query of entryColumns selects. $1 is the
// session, which is checked again here, so that no fault of the index can show another session's words.
func readEntries(q store.Queries, selection string, args ...any) ([]Entry, error) {
	stored, err := store.Collect(q, func(e *storedEntry) []any { return append(storedEntryFields(e), &e.row, &e.follows) }, `
		SELECT source, source_id, chosen.said_at, COALESCE(messages.body, talk.body), COALESCE(turns.speaker, '{}'), chosen.id, COALESCE((
			SELECT id FROM history_entries WHERE session = $1 AND (said_at, id) < (chosen.said_at, chosen.id) ORDER BY said_at DESC, id DESC LIMIT 1), 0)
		FROM (`+selection+`) AS chosen
		LEFT JOIN messages ON source = 'm' AND messages.id = source_id
		LEFT JOIN turns ON turns.id = messages.turn_id
		LEFT JOIN talk ON source = 't' AND talk.id = source_id
		WHERE COALESCE(messages.session, talk.session) = $1 AND `+store.TalkVisible+` AND `+store.MessageVisible+` ORDER BY chosen.said_at, chosen.id`, args...)
	entries := make([]Entry, len(stored))
	for i, row := range stored {
		entries[i] = row.entry()
	}
	return entries, err
}
