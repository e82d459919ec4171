package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/passage"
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

// storedMessage is a row of messages. For a result, call is the call that it answers.
type storedMessage struct {
	agent.Message
	turn int64
	at   time.Time
	call agent.ToolCall
}

// quotes is what a result's tool declared, or would have in the release that stored it.
func (m storedMessage) quotes() agent.Quotes {
	return cmp.Or(m.Quotes, releasedQuotes[releasedName(m.call)])
}

// eachMessage visits all of a session's messages, oldest first. It reads a page at a time, so visit may run SQL.
func (q queries) eachMessage(session agent.SessionID, visit func(storedMessage)) error {
	var calls []agent.ToolCall
	for after := int64(0); ; {
		page, err := collect(q, func(m *storedMessage) []any { return []any{&m.ID, &m.turn, asTime(&m.at), asJSON(&m.Message)} },
			`SELECT id, turn_id, created_at, body FROM messages WHERE session = $1 AND id > $2 ORDER BY id LIMIT $3`, session, after, eraseBatch)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, m := range page {
			if m.Role == agent.RoleAssistant {
				calls = m.Calls
			} else if i := slices.IndexFunc(calls, func(call agent.ToolCall) bool { return call.ID == m.CallID }); i >= 0 && m.Role == agent.RoleTool {
				m.call = calls[i]
			}
			after = m.ID
			visit(m)
		}
	}
}

// quotations takes what is about to be erased in a session out of the rows that stay. A result goes whole,
// by what its tool declared. Answers and replies lose the words that they repeat. People's own words stay.
type quotations struct {
	store *Store
	// share is the turns and talk that go.
	share Share
	// person is set if all of someone's data goes, and names are theirs.
	person string
	names  []string
	// recalled is a message that leaves the turn recalledIn.
	recalled   Incoming
	recalledIn int64
	// files have been removed from folders, where they had paths.
	files   []SentFile
	paths   []string
	folders Folders

	words passage.Set
	// since is when the first thing of each kind that goes was stored.
	since map[agent.Quotes]time.Time
	// results are those that go whatever their words are.
	results map[int64]bool
	// listing are the turns in which a tool listed something that goes, which their answers may put in any words.
	listing map[int64]bool
}

// erase must run before the rows that it looks for are deleted. If it is cut short, it can run again.
func (e *quotations) erase(ctx context.Context) error {
	e.since, e.results, e.listing = map[agent.Quotes]time.Time{}, map[int64]bool{}, map[int64]bool{}
	q := e.store.browse(ctx)
	for _, step := range []func(queries) error{e.gatherTurns, e.gatherOwned, e.gatherResults, e.spareOthers} {
		if err := step(q); err != nil {
			return err
		}
	}
	if e.words.Empty() && len(e.since) == 0 {
		return nil
	}
	var changed []agent.Message
	err := q.eachMessage(e.share.Session, func(m storedMessage) {
		if !e.share.Has(m.turn, 0) && e.rewrite(&m) {
			changed = append(changed, m.Message)
		}
	})
	if err != nil {
		return err
	}
	if err := errors.Join(e.eraseInInbox(ctx), e.eraseInOutbox(ctx), eraseJobOutput(ctx, e.store, e.share.Session, e.files)); err != nil {
		return err
	}
	slices.Reverse(changed) // a result goes after the answers that were found through it
	return inBatches(ctx, e.store, changed, e.replaceMessages)
}

func (e *quotations) goesSince(kind agent.Quotes, at time.Time) {
	if known, ok := e.since[kind]; !ok || at.Before(known) {
		e.since[kind] = at
	}
}

func (e *quotations) mayQuote(kind agent.Quotes, at time.Time) bool {
	since, goes := e.since[kind]
	return goes && !at.Before(since)
}

// talkID is how a result names kept talk.
var talkID = regexp.MustCompile(`"t[0-9]+"`)

// gatherTurns takes in the words of the turns and talk that go. Of the talk, only what a model was given can have been quoted.
func (e *quotations) gatherTurns(q queries) error {
	if e.recalledIn != 0 {
		e.words.Add(e.recalled.Text, e.recalled.ReceivedAt)
		e.goesSince(agent.QuotesHistory, e.recalled.ReceivedAt)
	}
	read := map[string]bool{}
	err := q.eachMessage(e.share.Session, func(m storedMessage) {
		switch goes, quotes := e.share.Has(m.turn, 0), m.quotes(); {
		case goes && m.Role == agent.RoleUser:
			e.words.Add(ownWords(m.Text), m.at)
			e.goesSince(agent.QuotesHistory, m.at)
		case goes && (quotes == agent.QuotesNotes || quotes == agent.QuotesSchedules):
			// The note or schedule that this call made may have been listed, and removed since.
			if texts := stringsIn(m.call.Arguments); len(texts) > 0 {
				e.words.Add(slices.MaxFunc(texts, func(a, b string) int { return len(a) - len(b) }), m.at)
			}
		case quotes == agent.QuotesHistory:
			for _, id := range talkID.FindAllString(m.Text, -1) {
				read[strings.Trim(id, `"`)] = true
			}
		}
	})
	if err != nil || len(e.share.Talk) == 0 {
		return err
	}
	return q.each(func(row scanner) error {
		var talk Talk
		var body string
		var shown bool
		if err := row.Scan(&talk.ID, asTime(&talk.SaidAt), &body, &shown); err != nil || !e.share.Has(0, talk.ID) {
			return err
		}
		e.goesSince(agent.QuotesHistory, talk.SaidAt)
		// A reply can quote any message. That is worth looking for unless a whole chat's talk goes.
		if !shown && !read[talk.EntryID().String()] && len(e.share.Talk) > maxQuotedTalk {
			return nil
		}
		err := json.Unmarshal([]byte(body), &talk)
		e.words.Add(talk.Text, talk.SaidAt)
		for _, file := range talk.Attachments {
			e.words.Add(file.Name, talk.SaidAt)
		}
		return err
	}, `SELECT id, said_at, body, shown FROM talk WHERE session = $1 AND id BETWEEN $2 AND $3`, e.share.Session, e.share.Talk[0], e.share.Talk[len(e.share.Talk)-1])
}

// gatherOwned takes in the files that go, and the person's names, notes, schedules and jobs.
func (e *quotations) gatherOwned(q queries) error {
	for _, file := range e.files {
		e.paths = append(e.paths, file.Path)
		e.words.AddName(path.Base(file.Path))
		if parts := strings.SplitN(path.Base(file.Path), "-", 3); len(parts) == 3 {
			e.words.Add(parts[2], time.Time{}) // the sender's own name for it
		}
		if file.SHA256 != "" {
			e.goesSince(agent.QuotesAnyFile, file.SavedAt)
		} else {
			e.goesSince(agent.QuotesAnyFile, time.Time{})
		}
	}
	if e.person == "" {
		return nil
	}
	for _, name := range e.names {
		e.words.AddName(name)
	}
	if err := e.eachNoteAndSchedule(q, func(text string, goes bool) {
		if goes {
			e.words.Add(text, time.Time{})
		}
	}); err != nil {
		return err
	}
	return q.each(func(row scanner) error {
		var key, output string
		var startedAt time.Time
		err := row.Scan(&key, &output, asTime(&startedAt))
		e.words.AddName(key)
		e.words.Add(output, startedAt)
		e.goesSince(agent.QuotesJobs, startedAt)
		return err
	}, `SELECT key, output || error, started_at FROM jobs WHERE session = $1 AND person = $2`, e.share.Session, e.person)
}

// eachNoteAndSchedule visits the texts of the session's notes and schedules, and of the person's own notes.
func (e *quotations) eachNoteAndSchedule(q queries, visit func(text string, goes bool)) error {
	notes, notesErr := q.authoredNotes(e.share.Session)
	for _, note := range notes {
		visit(note.content, slices.Equal(note.authors, []string{e.person}))
	}
	own, ownErr := column[string](q, `SELECT content FROM notes WHERE person = $1 AND person <> ''`, e.person)
	for _, content := range own {
		visit(content, true)
	}
	schedules, schedulesErr := collect(q, scheduleFields, `SELECT `+scheduleColumns+` FROM schedules WHERE session = $1`, e.share.Session)
	for _, schedule := range schedules {
		visit(schedule.Prompt, person(schedule.Session, schedule.Creator) == e.person)
	}
	return errors.Join(notesErr, ownErr, schedulesErr)
}

// gatherResults finds the results that may quote what goes. What those read from files is looked for in the answers too.
func (e *quotations) gatherResults(q queries) error {
	if len(e.since) == 0 {
		return nil
	}
	return q.eachMessage(e.share.Session, func(m storedMessage) {
		if m.Role != agent.RoleTool || m.Text == erasedResult {
			return
		}
		quotes := m.quotes()
		readsFiles := quotes == agent.QuotesAnyFile || quotes == agent.QuotesJobs || quotes == agent.QuotesNamedFiles && !e.namesOnlyFilesThatStay(m.call)
		if readsFiles && e.mayQuote(agent.QuotesAnyFile, m.at) {
			e.results[m.ID] = true
			for _, text := range stringsIn(m.Text) {
				e.words.Add(text, m.at)
			}
		} else if quotes != agent.QuotesAnyFile && e.mayQuote(quotes, m.at) {
			e.results[m.ID] = true
		}
	})
}

func (e *quotations) namesOnlyFilesThatStay(call agent.ToolCall) bool {
	var args struct {
		Path  string
		Paths []string
	}
	if len(e.files) == 0 || json.Unmarshal([]byte(call.Arguments), &args) != nil {
		return false
	}
	if args.Path != "" {
		args.Paths = append(args.Paths, args.Path)
	}
	return len(args.Paths) > 0 && !slices.ContainsFunc(args.Paths, func(named string) bool {
		return !strings.HasPrefix(named, "@") && (e.isErasedPath(named) || !e.folders.Has(e.share.Session, named))
	})
}

// isErasedPath also knows an absolute path.
func (e *quotations) isErasedPath(named string) bool {
	named = "/" + path.Clean(named)
	return slices.ContainsFunc(e.paths, func(erased string) bool { return strings.HasSuffix(named, "/"+erased) })
}

// spareOthers leaves out the words that someone who stays has written too.
func (e *quotations) spareOthers(q queries) error {
	if e.words.Empty() {
		return nil
	}
	return errors.Join(
		q.eachMessage(e.share.Session, func(m storedMessage) {
			if m.Role == agent.RoleUser && !e.share.Has(m.turn, 0) {
				e.words.Spare(ownWords(e.withoutErased(m)))
			}
		}),
		q.each(func(row scanner) error {
			var talk Talk
			err := row.Scan(&talk.ID, asJSON(&talk))
			if !e.share.Has(0, talk.ID) {
				e.words.Spare(talk.Text)
			}
			return err
		}, `SELECT id, body FROM talk WHERE session = $1 AND shown`, e.share.Session),
		e.eachNoteAndSchedule(q, func(text string, goes bool) {
			if !goes {
				e.words.Spare(text)
			}
		}))
}

// ownWords is a person's stored message without its line of time and speaker, and what it replies to.
func ownWords(text string) string {
	lines := strings.Split(withoutHeader(text), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, replyPrefix) }), "\n")
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*(?:":?|$)`)

// stringsIn returns the strings of some JSON apart from its keys. The JSON may have been cut short.
func stringsIn(encoded string) (texts []string) {
	for _, literal := range jsonString.FindAllString(encoded, -1) {
		var text string
		if json.Unmarshal([]byte(literal), &text) == nil {
			texts = append(texts, text)
		} else if !strings.HasSuffix(literal, `":`) {
			texts = append(texts, literal)
		}
	}
	return texts
}

// rewrite takes what goes out of a message that stays, and reports whether that changed it.
func (e *quotations) rewrite(m *storedMessage) bool {
	before := m.Message
	switch m.Role {
	case agent.RoleUser:
		m.Text = e.withoutErased(*m)
	case agent.RoleTool:
		quotes := m.quotes()
		if (quotes == agent.QuotesNotes || quotes == agent.QuotesSchedules) && m.Text != erasedResult && e.person != "" &&
			e.words.Holds(strings.Join(stringsIn(m.Text), "\n"), m.at) {
			e.results[m.ID], e.listing[m.turn] = true, true
		}
		if e.results[m.ID] {
			m.Text, m.Images = erasedResult, nil
		} else if m.Text != erasedResult {
			m.Text = e.redactJSON(m.Text, m.at, erasedResult)
		}
	case agent.RoleAssistant:
		if m.Text = e.words.Redact(m.Text, m.at); e.listing[m.turn] && m.Text != "" {
			m.Text = erasedAnswer
		}
		m.Calls = slices.Clone(m.Calls)
		for i, call := range m.Calls {
			m.Calls[i].Arguments = e.redactJSON(call.Arguments, m.at, "{}")
		}
	}
	m.Images = slices.DeleteFunc(slices.Clone(m.Images), func(image agent.Image) bool { return e.isErasedPath(image.Path) })
	changed := m.Text != before.Text || len(m.Images) != len(before.Images) ||
		!slices.EqualFunc(m.Calls, before.Calls, func(a, b agent.ToolCall) bool { return a.Arguments == b.Arguments })
	// Reasoning is signed by its provider, so it cannot be edited.
	if reasoning := string(m.Replay.Fields); reasoning != "" && (changed || e.listing[m.turn] || e.words.Redact(reasoning, m.at) != reasoning) {
		m.Replay, changed = agent.Replay{}, true
	}
	return changed
}

// redactJSON returns otherwise if taking the quotations out would break the JSON.
func (e *quotations) redactJSON(encoded string, at time.Time, otherwise string) string {
	redacted := e.words.Redact(encoded, at)
	if redacted != encoded && !json.Valid([]byte(redacted)) {
		return otherwise
	}
	return redacted
}

// withoutErased is a person's message without the erased things that were put into it for the model.
func (e *quotations) withoutErased(m storedMessage) string {
	text := m.Text
	if m.turn == e.recalledIn && e.recalled.Text != "" {
		text = strings.TrimSuffix(strings.Replace(text+"\n", "\n"+e.recalled.Text+"\n", "\n"+recalledText+"\n", 1), "\n")
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if quote, ok := strings.CutPrefix(line, replyPrefix); ok {
			if author, quoted, _ := strings.Cut(quote, `: "`); e.isErasedQuote(Quote{author, `"` + quoted}, m.at) {
				lines[i] = erasedReply
			}
		} else if match := savedAs.FindStringSubmatch(line); match != nil && strings.HasPrefix(line, "[") && e.isErasedPath(match[1]) {
			lines[i] = erasedFile
		}
	}
	return strings.Join(lines, "\n")
}

func (e *quotations) isErasedQuote(quote Quote, at time.Time) bool {
	return slices.Contains(e.names, quote.Author) || e.words.Holds(quote.Text, at)
}

// replaceMessages also drops a summary that drew on them, and indexes anew those that were indexed.
func (e *quotations) replaceMessages(t *tx, messages []agent.Message) error {
	session, ids := e.share.Session, make([]int64, len(messages))
	if err := t.lockHistory(session); err != nil {
		return err
	}
	for i, message := range messages {
		ids[i] = message.ID
		if err := t.exec(`UPDATE messages SET body = $2 WHERE id = $1`, message.ID, asJSON(message)); err != nil {
			return err
		}
		indexed, err := t.unindex(session, EntryID{SourceMessage, message.ID})
		if indexed {
			var stored storedEntry
			err = t.row(`SELECT 'm', messages.id, created_at, body, speaker FROM messages JOIN turns ON turns.id = turn_id WHERE messages.id = $1`,
				message.ID).Scan(storedEntryFields(&stored)...)
			if err == nil {
				err = e.store.index(t, session, stored.entry())
			}
		}
		if err != nil {
			return err
		}
	}
	return t.dropSummaryOf(session, ids)
}
