package history

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/text/terms"
)

// Search asks for the entries that have some words.
type Search struct {
	Words string
	// Speaker, if set, is a person's id or words of their name.
	Speaker string
	Span    Span
	Limit   int
}

// corpus is the entries that one search may find. It is a search.Corpus.
type corpus struct {
	q        store.Queries
	postgres bool
	session  agent.SessionID
	span     Span
	// speaker has the words that an entry's speaker must have.
	speaker []string
}

// corpus first indexes what is new, like every read of the history. The open turn is left out.
func (s Store) corpus(ctx context.Context, session agent.SessionID, asked Search) (corpus, error) {
	speaker := terms.Words(strings.TrimPrefix(asked.Speaker, string(session.Platform())+":"))
	if len(terms.Words(asked.Words)) == 0 || asked.Speaker != "" && len(speaker) == 0 {
		return corpus{}, ErrNoWords
	}
	err := s.catchUp(ctx, session)
	return corpus{s.Browse(ctx), s.Shared(), session, asked.Span, speaker}, err
}

// SearchHistory returns a session's newest entries that have all the words, newest first.
func (s Store) SearchHistory(ctx context.Context, session agent.SessionID, asked Search) ([]Entry, error) {
	c, err := s.corpus(ctx, session, asked)
	if err != nil {
		return nil, err
	}
	all := c.expression(search.Condition{All: terms.Words(asked.Words)}, textScope(session))
	ids, err := termIndexOf(c.postgres).newest(c.q, session, all, c.span, asked.Limit)
	if err != nil {
		return nil, err
	}
	entries, err := c.entries(ids)
	slices.Reverse(entries)
	return entries, err
}

// best returns the entries that answer a question best, and a note if they were not all searched by meaning.
func (h history) best(ctx context.Context, caller agent.Caller, session agent.SessionID, asked Search) (entries []Entry, note string, err error) {
	c, err := h.store.corpus(ctx, session, asked)
	if err != nil {
		return nil, "", err
	}
	query := search.Parse(asked.Words)
	hits, err := search.Find(query, c)
	if err == nil && !query.Literal() {
		var near []search.Document[Entry]
		near, note, err = h.byMeaning(ctx, caller, c, asked.Words)
		hits = search.Merge(hits, near)
	}
	for _, hit := range hits[:min(len(hits), asked.Limit)] {
		entries = append(entries, hit.Item)
	}
	return entries, note, err
}

func (c corpus) expression(condition search.Condition, scopes ...string) string {
	return condition.Expression(c.postgres, scopes, terms.Digests(speakerScope(c.session), c.speaker))
}

func (c corpus) Count() (count int, err error) {
	since, until := c.span.millis()
	err = c.q.Row(`SELECT COUNT(*) FROM (SELECT 1 FROM history_entries WHERE session = $1 AND said_at BETWEEN $2 AND $3 ORDER BY said_at DESC LIMIT $4) AS counted`,
		c.session, since, until, search.MaxCounted).Scan(&count)
	return count, err
}

// Match finds a word in a speaker's name too.
func (c corpus) Match(condition search.Condition, limit int) ([]int64, error) {
	match := termIndexOf(c.postgres).some
	if condition.Newest {
		match = termIndexOf(c.postgres).newest
	}
	return match(c.q, c.session, c.expression(condition, textScope(c.session), speakerScope(c.session)), c.span, limit)
}

func (c corpus) Read(ids []int64) ([]search.Document[Entry], error) {
	entries, err := c.entries(ids)
	documents := make([]search.Document[Entry], len(entries))
	for i, entry := range entries {
		documents[i] = search.Document[Entry]{ID: entry.row, Follows: entry.follows, Heading: entry.From.Name, Text: entry.searched(), Item: entry}
	}
	return documents, err
}

// entries reads rows of history_entries, oldest first. It leaves out those of another time or speaker.
func (c corpus) entries(ids []int64) ([]Entry, error) {
	among, list := search.Among(c.postgres, "$2", ids)
	entries, err := readEntries(c.q, `SELECT `+entryColumns+` FROM history_entries WHERE id`+among, c.session, list)
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !c.span.has(entry.SaidAt) || !c.isSpeaker(entry.From) }), err
}

func (c corpus) isSpeaker(from agent.Speaker) bool {
	lacking := slices.Clone(c.speaker)
	if len(lacking) > 0 {
		terms.Each(from.ID+" "+from.Name, func(word string) {
			lacking = slices.DeleteFunc(lacking, func(wanted string) bool { return wanted == word })
		})
	}
	return len(lacking) == 0
}
