package store

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

// What stands where something erased was quoted.
const (
	erasedResult = `{"ok":true,"erased":"this result may have quoted something that has been erased since, and is no longer kept"}`
	erasedAnswer = "[This answer quoted something that has been erased since.]"
	erasedReply  = "[in reply to a message that has been erased]"
	erasedFile   = "[a file that has been erased]"
	recalledText = "[a message that was recalled]"

	// replyPrefix starts the line in which a person's message holds the one that it replies to.
	replyPrefix = "[in reply to "
)

// SavedAs finds where a person's message tells the model of an attachment.
var SavedAs = regexp.MustCompile(`saved as (attachments/[^\s;"\]]+)`)

// rewrite removes what is being erased from a message that stays, and reports whether that changed it.
func (e *quotations) rewrite(m *StoredMessage) bool {
	before := m.Message
	switch m.Role {
	case agent.RoleUser:
		m.Text = e.withoutErased(*m)
	case agent.RoleTool:
		quotes := m.quotes
		if quotes == agent.QuotesSavedTexts && m.Text != erasedResult &&
			e.listed.Holds(strings.Join(stringsIn(m.Text), "\n"), m.at) {
			e.results[m.ID], e.listing[m.Turn] = true, true
		}
		if e.results[m.ID] || quotes == agent.QuotesHistory && e.mayQuote(quotes, m.at) && !readsAnotherChat(m.Text) {
			m.Text, m.Images = erasedResult, nil
		} else if m.Text != erasedResult {
			m.Text = e.redactJSON(m.Text, m.at, erasedResult)
		}
	case agent.RoleAssistant:
		if m.Text = e.words.Redact(m.Text, m.at); e.listing[m.Turn] && m.Text != "" {
			m.Text = erasedAnswer
			e.words.Add(before.Text, m.at) // a later answer may repeat this one
		}
		m.Calls = slices.Clone(m.Calls)
		for i, call := range m.Calls {
			m.Calls[i].Arguments = e.redactJSON(call.Arguments, m.at, "{}")
		}
	}
	if m.Role != agent.RoleTool && m.Text != before.Text {
		e.goesSince(agent.QuotesHistory, m.at)
	}
	m.Images = slices.DeleteFunc(slices.Clone(m.Images), func(image agent.Image) bool { return e.isErasedPath(image.Path) })
	changed := m.Text != before.Text || len(m.Images) != len(before.Images) ||
		!slices.EqualFunc(m.Calls, before.Calls, func(a, b agent.ToolCall) bool { return a.Arguments == b.Arguments })
	// Reasoning is signed by its provider, so it cannot be edited.
	if reasoning := plainjson.Unescape(string(m.Replay.Fields)); reasoning != "" && (changed || e.listing[m.Turn] || e.words.Redact(reasoning, m.at) != reasoning) {
		m.Replay, changed = agent.Replay{}, true
	}
	return changed
}

// redactJSON returns otherwise if taking the quotations out would break the JSON.
func (e *quotations) redactJSON(encoded string, at time.Time, otherwise string) string {
	plain := plainjson.Unescape(encoded) // some providers and servers escape all that is not ASCII
	redacted := e.words.Redact(plain, at)
	if redacted == plain {
		return encoded
	}
	if !json.Valid([]byte(redacted)) {
		return otherwise
	}
	return redacted
}

// withoutErased is a person's message without the erased things that were put into it for the model.
func (e *quotations) withoutErased(m StoredMessage) string {
	text := m.Text
	if m.Turn == e.recalledIn && e.recalled.Text != "" {
		text = strings.TrimSuffix(strings.Replace(text+"\n", "\n"+e.recalled.Text+"\n", "\n"+recalledText+"\n", 1), "\n")
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if quote, ok := cutReply(line); ok {
			if e.isErasedQuote(quote, m.at) {
				lines[i] = erasedReply
			}
		} else if e.namesErasedFile(line) {
			lines[i] = erasedFile
		}
	}
	return e.fileNames.Redact(strings.Join(lines, "\n"), m.at)
}

// namesErasedFile reports whether a line of a person's message tells the model of an attachment that goes.
func (e *quotations) namesErasedFile(line string) bool {
	match := SavedAs.FindStringSubmatch(line)
	return match != nil && strings.HasPrefix(line, "[") && e.isErasedPath(match[1])
}

func (e *quotations) isErasedQuote(quote Quote, at time.Time) bool {
	isAuthor := func(name string) bool { return plaintext.Name(name) == plaintext.Name(quote.Author) }
	return slices.ContainsFunc(e.names, isAuthor) || e.words.Holds(quote.Text, at)
}

// replaceMessages also drops a summary that drew on them.
func (e *quotations) replaceMessages(t *Tx, messages []agent.Message) error {
	session, ids := e.selection.Session, make([]int64, len(messages))
	if err := t.LockHistory(session); err != nil {
		return err
	}
	for i, message := range messages {
		ids[i] = message.ID
		if err := t.Exec(`UPDATE messages SET body = $2 WHERE id = $1`, message.ID, AsJSON(message)); err != nil {
			return err
		}
		if err := e.store.TellChanged(t, session, EntryID{SourceMessage, message.ID}, false); err != nil {
			return err
		}
	}
	return t.DropSummaryOf(session, ids)
}
