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
	"skillgate/internal/text/passage"
	"skillgate/internal/text/plaintext"
)

// StoredMessage is a row of messages. For a result, Call is the call that it answers.
type StoredMessage struct {
	agent.Message
	Turn int64
	at   time.Time
	Call agent.ToolCall
	// quotes is what a result's tool declared, or would have in the release that stored it.
	quotes agent.Quotes
}

// EachMessage visits all of a session's messages, oldest first. It reads a page at a time, so visit may run SQL.
func (s *Store) EachMessage(q Queries, session agent.SessionID, visit func(StoredMessage)) error {
	calls := map[int64][]agent.ToolCall{} // of each turn's latest reply, as side turns run between the others
	for after := int64(0); ; {
		page, err := Collect(q, func(m *StoredMessage) []any { return []any{&m.ID, &m.Turn, AsTime(&m.at), AsJSON(&m.Message)} },
			`SELECT id, turn_id, created_at, body FROM messages WHERE session = $1 AND id > $2 ORDER BY id LIMIT $3`, session, after, eraseBatch)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, m := range page {
			if m.Role == agent.RoleAssistant {
				if calls[m.Turn] = m.Calls; len(m.Calls) == 0 {
					delete(calls, m.Turn)
				}
			} else if i := slices.IndexFunc(calls[m.Turn], func(call agent.ToolCall) bool { return call.ID == m.CallID }); i >= 0 && m.Role == agent.RoleTool {
				m.Call = calls[m.Turn][i]
			}
			m.quotes = m.Quotes
			for _, data := range s.data {
				if data.Quotes != nil {
					m.quotes = cmp.Or(m.quotes, data.Quotes(m.Call))
				}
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
	// selection is the turns and talk that go.
	selection Selection
	// person is set if all of someone's data goes, and names are theirs.
	person string
	names  []string
	// recalled is a message that leaves the turn recalledIn.
	recalled   Incoming
	recalledIn int64
	// replies quote a message that was recalled.
	replies []reply
	// files have been removed from folders, where they had paths.
	files   []SentFile
	paths   []string
	folders Folders
	// elsewhere is what goes in another session, whose history this one has read.
	elsewhere erasedElsewhere

	// texts are those that the features keep.
	texts []Text
	words passage.Set
	// listed holds the person's names and texts, to find them in a tool's list. They are erased there even if someone else has written
	// the same words.
	listed passage.Set
	// fileNames are those that the bot gave to the files. They go even where a person has typed them.
	fileNames passage.Set
	// since is when the first thing of each kind that goes was stored.
	since map[agent.Quotes]time.Time
	// results are those that go whatever their words are.
	results map[int64]bool
	// listing holds the turns in which a tool listed something that is being erased. Their answers are erased whole, as they may have
	// reworded it.
	listing map[int64]bool
}

// erase must run before the rows that it looks for are deleted. If it is cut short, it can run again.
func (e *quotations) erase(ctx context.Context) error {
	e.since, e.results, e.listing = map[agent.Quotes]time.Time{}, map[int64]bool{}, map[int64]bool{}
	q := e.store.Browse(ctx)
	for _, step := range []func(Queries) error{e.gatherOwned, e.gatherTurns, e.gatherResults, e.gatherElsewhere, e.spareOthers} {
		if err := step(q); err != nil {
			return err
		}
	}
	if e.words.Empty() && len(e.since)+len(e.results) == 0 {
		return nil
	}
	var changed []agent.Message
	err := e.store.EachMessage(q, e.selection.Session, func(m StoredMessage) {
		if !e.selection.Has(m.Turn, 0) && e.rewrite(&m) {
			changed = append(changed, m.Message)
		}
	})
	if err != nil {
		return err
	}
	if err := errors.Join(e.eraseInInbox(ctx), e.eraseInOutbox(ctx), e.eraseDerived(ctx), e.eraseChangedInReaders(ctx, changed)); err != nil {
		return err
	}
	slices.Reverse(changed) // a result goes after the answers that were found through it
	return InBatches(ctx, e.store, changed, e.replaceMessages)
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

// entryID is how a result names an entry of the history.
var entryID = regexp.MustCompile(`"[mt][0-9]+"`)

// entriesRead returns the ids of the entries that tools have given to a model.
func (e *quotations) entriesRead(q Queries, session agent.SessionID) (map[string]bool, error) {
	read := map[string]bool{}
	return read, e.store.EachMessage(q, session, func(m StoredMessage) {
		if m.quotes == agent.QuotesHistory {
			for _, id := range entryID.FindAllString(m.Text, -1) {
				read[strings.Trim(id, `"`)] = true
			}
		}
	})
}

// gatherTurns collects the words of the turns and group messages that are being erased. It needs the paths from gatherOwned.
func (e *quotations) gatherTurns(q Queries) error {
	if e.recalledIn != 0 {
		e.words.Add(e.recalled.Text, e.recalled.ReceivedAt)
		e.goesSince(agent.QuotesHistory, e.recalled.ReceivedAt)
	}
	for _, r := range e.replies {
		e.words.Add(r.Quote.Text+"\n"+plaintext.OneLine(r.Quote.Text), r.ReceivedAt) // the model got it as one line
	}
	read, err := e.entriesRead(q, e.selection.Session)
	if err != nil {
		return err
	}
	err = e.store.EachMessage(q, e.selection.Session, func(m StoredMessage) {
		switch goes, quotes := e.selection.Has(m.Turn, 0), m.quotes; {
		case goes && m.Role == agent.RoleAssistant && read[EntryID{SourceMessage, m.ID}.String()]:
			e.words.Add(m.Text, m.at)
		case goes && m.Role == agent.RoleUser:
			e.words.Add(ownWords(m.Text), m.at)
			e.goesSince(agent.QuotesHistory, m.at)
		case m.Role == agent.RoleUser:
			for _, words := range append(quotedFrom(e.names, m.Text), e.quotedCaptions(m.Text)...) {
				e.words.Add(words, m.at)
			}
		case goes && quotes == agent.QuotesSavedTexts:
			// What this call stored may have been listed, and removed since.
			if texts := stringsIn(m.Call.Arguments); len(texts) > 0 {
				longest := slices.MaxFunc(texts, func(a, b string) int { return len(a) - len(b) })
				e.words.Add(longest, m.at)
				e.listed.Add(longest, m.at)
			}
		}
	})
	if err != nil || len(e.selection.Talk) == 0 {
		return err
	}
	return q.Each(func(row Scanner) error {
		var talk Talk
		var body string
		var shown bool
		if err := row.Scan(&talk.ID, AsTime(&talk.SaidAt), &body, &shown); err != nil || !e.selection.Has(0, talk.ID) {
			return err
		}
		e.goesSince(agent.QuotesHistory, talk.SaidAt)
		// A reply can quote any message. That is worth looking for unless a whole chat's talk goes.
		if !shown && !read[talk.EntryID().String()] && len(e.selection.Talk) > maxQuotedTalk {
			return nil
		}
		err := json.Unmarshal([]byte(body), &talk)
		e.words.Add(talk.Text, talk.SaidAt)
		for _, file := range talk.Attachments {
			e.words.Add(file.Name, talk.SaidAt)
		}
		return err
	}, `SELECT id, said_at, body, shown FROM talk WHERE session = $1 AND id BETWEEN $2 AND $3`, e.selection.Session, e.selection.Talk[0], e.selection.Talk[len(e.selection.Talk)-1])
}

// gatherOwned collects the files that are being erased, and the person's names and saved texts.
func (e *quotations) gatherOwned(q Queries) error {
	for _, file := range e.files {
		e.paths = append(e.paths, file.Path)
		e.words.AddName(path.Base(file.Path))
		e.fileNames.AddName(path.Base(file.Path))
		if parts := strings.SplitN(path.Base(file.Path), "-", 3); len(parts) == 3 {
			e.words.Add(parts[2], time.Time{}) // the sender's own name for it
		}
		if file.SHA256 != "" {
			e.goesSince(agent.QuotesAnyFile, file.SavedAt)
		} else {
			e.goesSince(agent.QuotesAnyFile, time.Time{})
		}
	}
	for _, data := range e.store.data {
		if data.Texts != nil {
			texts, err := data.Texts(q, e.selection.Session, e.person)
			if e.texts = append(e.texts, texts...); err != nil {
				return err
			}
		}
	}
	if e.person == "" {
		return nil
	}
	for _, name := range e.names {
		e.words.AddName(name)
		e.listed.AddName(name)
	}
	for _, text := range e.texts {
		switch {
		case text.Goes && text.Output:
			e.words.AddName(text.ID)
			e.words.Add(text.Text, text.Since)
			e.goesSince(agent.QuotesJobs, text.Since)
		case text.Goes:
			e.words.Add(text.Text, time.Time{})
			e.listed.Add(text.Text, time.Time{})
		}
	}
	return nil
}

// gatherResults finds the results that may quote a file or a job that goes. What those read from files is looked for in the answers too.
func (e *quotations) gatherResults(q Queries) error {
	if len(e.files) == 0 && e.person == "" {
		return nil
	}
	return e.store.EachMessage(q, e.selection.Session, func(m StoredMessage) {
		if m.Role != agent.RoleTool || m.Text == erasedResult {
			return
		}
		quotes := m.quotes
		readsFiles := quotes == agent.QuotesAnyFile || quotes == agent.QuotesJobs || quotes == agent.QuotesNamedFiles && !e.namesOnlyFilesThatStay(m.Call)
		if readsFiles && e.mayQuote(agent.QuotesAnyFile, m.at) {
			e.results[m.ID] = true
			for _, text := range stringsIn(m.Text) {
				e.words.Add(text, m.at)
			}
		} else if quotes == agent.QuotesJobs && e.mayQuote(quotes, m.at) {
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
		return !strings.HasPrefix(named, "@") && (e.isErasedPath(named) || !e.folders.Has(e.selection.Session, named))
	})
}

// isErasedPath also knows an absolute path.
func (e *quotations) isErasedPath(named string) bool {
	named = "/" + path.Clean(named)
	return slices.ContainsFunc(e.paths, func(erased string) bool { return strings.HasSuffix(named, "/"+erased) })
}

// spareOthers exempts the words that someone else has written too.
func (e *quotations) spareOthers(q Queries) error {
	if e.words.Empty() {
		return nil
	}
	for _, text := range e.texts {
		if !text.Goes {
			e.words.Spare(text.Text)
			e.listed.Spare(text.Text)
		}
	}
	return errors.Join(
		e.store.EachMessage(q, e.selection.Session, func(m StoredMessage) {
			if m.Role == agent.RoleUser && !e.selection.Has(m.Turn, 0) {
				e.words.Spare(ownWords(e.withoutErased(m)))
			}
		}),
		q.Each(func(row Scanner) error {
			var talk Talk
			err := row.Scan(&talk.ID, AsJSON(&talk))
			if !e.selection.Has(0, talk.ID) {
				e.words.Spare(talk.Text)
			}
			return err
		}, `SELECT id, body FROM talk WHERE session = $1 AND shown`, e.selection.Session))
}

// ownWords is a person's stored message without its line of time and speaker, and what it replies to.
func ownWords(text string) string {
	lines := strings.Split(WithoutHeader(text), "\n")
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
