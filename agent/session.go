package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	idSeparator  = "::"
	maxSessionID = 128
)

// Platform is the first part of a session id.
type Platform string

// SessionID names one conversation: "<platform>::<chat>", or
// "<platform>::<chat>::<thread>" for a forum topic or thread.
type SessionID string

// NewSessionID joins the parts of an id. thread may be empty.
func NewSessionID(platform Platform, chat, thread string) SessionID {
	id := string(platform) + idSeparator + chat
	if thread != "" {
		id += idSeparator + thread
	}
	return SessionID(id)
}

// ParseSessionID checks an id that a person typed.
func ParseSessionID(text string) (SessionID, error) {
	if len(text) > maxSessionID {
		return "", fmt.Errorf("a session id has at most %d bytes", maxSessionID)
	}
	parts := strings.Split(text, idSeparator)
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") ||
		!utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("%q is not a session id: write it as PLATFORM::CHAT, like cli::notes; /id in a chat shows its own", text)
	}
	return SessionID(text), nil
}

// Platform returns the first part of the id.
func (id SessionID) Platform() Platform {
	platform, _, _ := strings.Cut(string(id), idSeparator)
	return Platform(platform)
}

// Chat returns the platform's chat id and, if there is one, the thread's.
func (id SessionID) Chat() (chat, thread string) {
	_, rest, _ := strings.Cut(string(id), idSeparator)
	chat, thread, _ = strings.Cut(rest, idSeparator)
	return chat, thread
}

// OperatorID is the Speaker.ID of the operator, which is an admin everywhere.
const OperatorID = "@console"

// Speaker is the person whose rights a turn has.
type Speaker struct {
	// ID is the platform's user id, as written in allow and admins.
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Username has no @. Only operators are shown it, to find the person by.
	Username string `json:"username,omitempty"`
	// Language is "en" or "zh": that of the bot's own sentences.
	Language string `json:"language,omitempty"`
	// Admin is worked out anew for each turn, and so never stored.
	Admin bool `json:"-"`
}

// PersonOf names a speaker by platform and id, such as "tg:42". Users of different platforms may have the same id.
func PersonOf(session SessionID, speaker Speaker) string {
	return string(session.Platform()) + ":" + speaker.ID
}

// Caller says for whom a tool runs. It is a parameter of every call, so a
// model's arguments cannot choose it.
type Caller struct {
	Session SessionID
	Speaker Speaker
	// Turn is the id of the stored turn that makes the call. It is zero outside a turn, as for `cap call`.
	Turn int64
	// Operator marks the operator's `cap call`: it passes the gate, and its
	// process ends with the call.
	Operator bool
	// Private marks what the speaker wrote in their own one-to-one chat.
	Private bool
	// OneToOne marks any turn in a one-to-one chat, also an unattended one.
	OneToOne bool
	// Model is the operator's name for the chat's model, or empty for the common one. It decides which other providers may get the chat.
	Model string
	// Zone is the chat's own time zone. Nil is the bot's.
	Zone *time.Location
	// OperatorsChat marks a chat in which the operator is the person who writes.
	OperatorsChat bool
	// Origin is what began the turn.
	Origin Origin
	// Pinned skills count as active for this turn, on top of the session's own.
	Pinned []string
	// CallID is set for a call that the model made.
	CallID string
	// HasShrunk marks a turn whose requests leave out a result that can be read back.
	HasShrunk bool
	// Outside marks a call that the model wrote after it had read outside text.
	Outside bool
	// FollowedLinks counts the links from outside text that the turn has requested before this call.
	FollowedLinks int
	// Instructions are the operator's for this turn. The addresses in them are known.
	Instructions string
	// ResultBytes is the largest result that reaches the model uncut; tools that
	// page size their pages by it. Zero is no limit.
	ResultBytes int
	// MaxSendBytes is the largest file that the chat's platform takes. Zero is not known.
	MaxSendBytes int64
	// AnswersIn is set, to the session that gets the answer, in a turn that has files of its own.
	// Session is then the turn's own, so no tool reaches what that chat keeps.
	AnswersIn SessionID
	// Reach is set for each call of a tool. Nil, as in the bot's own work, allows every file.
	Reach *Reach
}

// ChatSession returns the session whose chat gets what the turn sends.
func (c Caller) ChatSession() SessionID { return cmp.Or(c.AnswersIn, c.Session) }

// ResultLimit is the size that a result should stay within, for a tool whose own limit is most bytes.
func (c Caller) ResultLimit(most int) int { return min(most, cmp.Or(c.ResultBytes, most)) }
