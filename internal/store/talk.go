package store

import (
	"strconv"
	"strings"
	"time"

	"skillgate/agent"
)

// The store knows the rows of talk, since erasing follows their words and files into the turns. A feature writes them.

// Talk is a group's message that was not for the bot. Its JSON is a stored format.
type Talk struct {
	ID      int64           `json:"-"`
	Key     string          `json:"-"`
	Session agent.SessionID `json:"-"`
	SaidAt  time.Time       `json:"-"`
	// ChatTitle is set only as talk arrives.
	ChatTitle string `json:"-"`

	From        agent.Speaker `json:"from"`
	Text        string        `json:"text"`
	Attachments []Attachment  `json:"attachments,omitempty"`
}

// EntryID returns the id by which tools know the talk.
func (k Talk) EntryID() EntryID { return EntryID{Source: SourceTalk, ID: k.ID} }

// TalkColumns are those that TalkFields scans.
const TalkColumns = `id, key, session, said_at, body`

func TalkFields(k *Talk) []any {
	return []any{&k.ID, &k.Key, &k.Session, AsTime(&k.SaidAt), AsJSON(k)}
}

// LockHistory orders the changes to a session's talk, index and summary. The ids of its talk then rise in order of commit.
func (t *Tx) LockHistory(session agent.SessionID) error {
	return t.Serialize("history:" + string(session))
}

// talkRecord is talk as an export shows it.
type talkRecord struct {
	Talk
	Time time.Time `json:"time"`
}

func talkRecordFields(r *talkRecord) []any { return []any{AsJSON(&r.Talk), AsTime(&r.Time)} }

// Source says in which table an entry's words are. It is a stored format.
type Source string

// The sources.
const (
	SourceMessage Source = "m"
	SourceTalk    Source = "t"
)

// EntryID names an entry, such as "m12" or "t7".
type EntryID struct {
	Source Source
	ID     int64
}

func (id EntryID) String() string { return string(id.Source) + strconv.FormatInt(id.ID, 10) }

// WithoutHeader is a person's stored message without its line of time and speaker.
func WithoutHeader(text string) string {
	if header, rest, ok := strings.Cut(text, "]\n"); ok && strings.HasPrefix(header, "[") && !strings.Contains(header, "\n") {
		return rest
	}
	return text
}
