package history

import (
	"cmp"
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
	// topic is session, if that is searched as a part of its group.
	topic agent.SessionID
}

// corpus first indexes what is new, like every read of the history. The open turn is left out.
func (s Store) corpus(ctx context.Context, session agent.SessionID, asked Search) (corpus, error) {
	speaker := terms.Words(strings.TrimPrefix(asked.Speaker, string(session.Platform())+":"))
	if len(terms.Words(asked.Words)) == 0 || asked.Speaker != "" && len(speaker) == 0 {
		return corpus{}, ErrNoWords
	}
	err := s.catchUp(ctx, session)
	return corpus{s.Browse(ctx), s.Shared(), session, asked.Span, speaker, ""}, err
}

// corpora are a chat and its topics as one search.Corpus. Only the first is searched by meaning too.
type corpora []corpus

func (s Store) corpora(ctx context.Context, from source, asked Search) (corpora, error) {
	main, err := s.corpus(ctx, from.session, asked)
	all := corpora{main}
	for _, topic := range from.topics {
		c, topicErr := s.corpus(ctx, topic.session, asked)
		c.topic = topic.session
		all, err = append(all, c), cmp.Or(err, topicErr)
	}
	return all, err
}

func (all corpora) Count() (sum int, err error) {
	for _, c := range all {
		count, countErr := c.Count()
		sum, err = sum+count, cmp.Or(err, countErr)
	}
	return min(sum, search.MaxCounted), err
}

func (all corpora) Match(condition search.Condition, limit int) (ids []int64, err error) {
	for _, c := range all {
		some, matchErr := c.Match(condition, limit)
		ids, err = append(ids, some...), cmp.Or(err, matchErr)
	}
	slices.Sort(ids)
	return ids[max(0, len(ids)-limit):], err
}

func (all corpora) Read(ids []int64) (documents []search.Document[Entry], err error) {
	for _, c := range all {
		some, readErr := c.Read(ids)
		documents, err = append(documents, some...), cmp.Or(err, readErr)
	}
	return documents, err
}

// SearchHistory returns a session's newest entries that have all the words, newest first.
func (s Store) SearchHistory(ctx context.Context, session agent.SessionID, asked Search) ([]Entry, error) {
	return s.newest(ctx, source{session: session}, asked)
}

func (s Store) newest(ctx context.Context, from source, asked Search) (entries []Entry, err error) {
	all, err := s.corpora(ctx, from, asked)
	for i := 0; err == nil && i < len(all); i++ {
		c := all[i]
		var ids []int64
		var some []Entry
		if ids, err = termIndexOf(c.postgres).newest(c.q, c.session, c.expression(search.Condition{All: terms.Words(asked.Words)}, textScope(c.session)), c.span, asked.Limit); err == nil {
			some, err = c.entries(ids)
		}
		entries = append(entries, some...)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.SaidAt.Compare(b.SaidAt) })
	slices.Reverse(entries)
	return entries[:min(len(entries), asked.Limit)], err
}

// best returns the entries that answer a question best, and a note if they were not all searched by meaning.
func (h history) best(ctx context.Context, caller agent.Caller, from source, asked Search) (entries []Entry, note string, err error) {
	all, err := h.store.corpora(ctx, from, asked)
	if err != nil {
		return nil, "", err
	}
	query := search.Parse(asked.Words)
	hits, err := search.Find(query, all)
	if err == nil && !query.Literal() {
		var near []search.Document[Entry]
		near, note, err = h.byMeaning(ctx, caller, all[0], asked.Words)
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
	err = c.q.Row(`SELECT COUNT(*) FROM (SELECT 1 FROM history_entries WHERE session = $1 AND said_at BETWEEN $2 AND $3 ORDER BY said_at DESC`+indexedLimit("$4")+`) AS counted`,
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
	for i := range entries {
		entries[i].topic = c.topic
	}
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
