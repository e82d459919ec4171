package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"skillgate/agent"
	"skillgate/internal/text/plaintext"
)

// A reply brings the words and files of another message along, also of one that was never stored.
// A reply that opens a thread takes them into another session.

// inChat is the SQL condition for the session $1 of a chat, and those of its threads.
const inChat = `(session = $1 OR substr(session, 1, length(CAST($1 AS TEXT)) + 2) = CAST($1 AS TEXT) || '::')`

// reply is an inbox message that quotes another.
type reply struct {
	Incoming
	id int64
}

// repliesTo lists the stored replies to a message, in the sessions that an SQL condition on $1 chooses.
func (q Queries) repliesTo(key, sessions string, session agent.SessionID) ([]reply, error) {
	if key == "" {
		return nil, nil
	}
	found, err := Collect(q, func(r *reply) []any { return []any{&r.id, &r.Session, AsJSON(&r.Incoming)} },
		`SELECT id, session, body FROM inbox WHERE `+sessions+` AND body LIKE $2 ORDER BY id`, session, `%"quoted_key":"`+key+`"%`)
	return slices.DeleteFunc(found, func(r reply) bool { return r.QuotedKey != key }), err
}

// sessionsReplyingTo lists the sessions of a chat that hold a reply to a message.
func (q Queries) sessionsReplyingTo(chat agent.SessionID, key string) (sessions []agent.SessionID, err error) {
	// The first message of a session can wait before the session is among the chats.
	replies, err := q.repliesTo(key, `session IN (SELECT session FROM chats WHERE `+inChat+` UNION SELECT session FROM inbox WHERE done_at = 0 AND `+inChat+`)`, chat)
	for _, r := range replies {
		sessions = append(sessions, r.Session)
	}
	slices.Sort(sessions)
	return slices.Compact(sessions), err
}

// broughtByReply reports whether a file came with the message that the replies quote.
func (e *quotations) broughtByReply(file SentFile) bool {
	return slices.ContainsFunc(e.replies, func(r reply) bool {
		return slices.ContainsFunc(r.Attachments, func(a Attachment) bool { return a.Owner != "" && a.Ref == file.Ref })
	})
}

// unquoteReplies comes last, since the replies say what to look for.
func (e *quotations) unquoteReplies(ctx context.Context) error {
	ids := make([]int64, len(e.replies))
	for i, r := range e.replies {
		ids[i] = r.id
	}
	return e.store.editInbox(ctx, ids, func(message *Incoming) {
		message.Quote, message.QuotedKey = Quote{Text: recalledText}, ""
		message.Attachments = slices.DeleteFunc(message.Attachments, func(a Attachment) bool { return a.Owner != "" })
	})
}

// cutReply splits the line in which a stored message holds the one that it replies to. The quote's Text is as it stands there.
func cutReply(line string) (quote Quote, isReply bool) {
	rest, isReply := strings.CutPrefix(line, replyPrefix)
	if !isReply {
		return Quote{}, false
	}
	author, literal, _ := strings.Cut(rest, `: "`)
	return Quote{author, `"` + literal}, true
}

// unquoteReply returns the words in the literal that ends such a line.
func unquoteReply(literal string) (string, error) {
	return strconv.Unquote(strings.TrimSuffix(literal, "]"))
}

// quotedFrom returns the words of some authors that a person's stored message replies to.
func quotedFrom(authors []string, text string) (quoted []string) {
	for line := range strings.SplitSeq(text, "\n") {
		for _, author := range authors {
			if literal, ok := strings.CutPrefix(line, replyPrefix+plaintext.Name(author)+": "); ok {
				if words, err := unquoteReply(literal); err == nil {
					quoted = append(quoted, words)
				}
			}
		}
	}
	return quoted
}

// quotedCaptions returns the quotes with which a stored message brought a file of the person who is erased.
// If they never wrote to the bot, no name of theirs is known to find those by.
func (e *quotations) quotedCaptions(text string) (captions []string) {
	if e.person == "" {
		return nil
	}
	latest := ""
	for line := range strings.SplitSeq(text, "\n") {
		if quote, ok := cutReply(line); ok {
			latest, _ = unquoteReply(quote.Text) // what is no quote gives ""
		} else if e.namesErasedFile(line) {
			captions = append(captions, latest)
		}
	}
	return captions
}

// findQuoted adds the other sessions of a person's groups in which someone has replied to them.
// A quote has only its author's name, so a name that another member of the group has too finds none.
func (f *PersonData) findQuoted(q Queries) error {
	groups, selected := map[agent.SessionID]bool{}, map[agent.SessionID]bool{}
	for _, selection := range f.Selections {
		if selected[selection.Session] = true; !f.IsPrivate(selection.Session) {
			chat, _ := selection.Session.Chat()
			groups[agent.NewSessionID(f.Person.Platform, chat, "")] = true
		}
	}
	for group := range groups {
		names, err := Column[string](q, `SELECT name FROM chat_members WHERE person = $2 AND name <> ''
			EXCEPT SELECT name FROM chat_members WHERE person <> $2 AND `+inChat, group, f.Person.String())
		if err != nil {
			return err
		}
		err = q.Each(func(row Scanner) error {
			var session agent.SessionID
			var m agent.Message
			err := row.Scan(&session, AsJSON(&m))
			if !selected[session] && m.Role == agent.RoleUser && len(quotedFrom(names, m.Text)) > 0 {
				f.Selections, selected[session] = append(f.Selections, Selection{Session: session}), true
			}
			return err
		}, `SELECT session, body FROM messages WHERE session IN (SELECT session FROM chats WHERE `+inChat+`) AND body LIKE $2`, group, "%"+replyPrefix+"%")
		if err != nil {
			return err
		}
	}
	return nil
}
