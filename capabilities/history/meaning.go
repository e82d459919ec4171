package history

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/search"
	"skillgate/internal/store"
)

const (
	// maxEmbedded is how many of a chat's newest messages are searched by meaning.
	maxEmbedded = 10_000
	// One search embeds at most embedPerSearch messages, and begins no request after embedTime.
	embedPerSearch = 1000
	embedTime      = 5 * time.Second

	notePartlyEmbedded = "Search by meaning is incomplete: some messages were searched by their words only."
)

func vectorsOf(session agent.SessionID) *search.Vectors {
	return &search.Vectors{Table: "history_vectors", Column: "session", Owner: string(session), Newest: maxEmbedded}
}

// byMeaning returns the entries that are nearest to a question, best first, or a note that says why it could not look.
func (h history) byMeaning(ctx context.Context, caller agent.Caller, c corpus, text string) (near []search.Document[Entry], note string, err error) {
	var embedder *search.Embedder
	if h.Embedder != nil {
		embedder = h.Embedder()
	}
	if embedder == nil {
		return nil, search.NoteNoEmbeddings, nil
	}
	asking, askingErr := h.ModelOf(ctx, caller.ChatSession())
	searched, searchedErr := h.ModelOf(ctx, c.session)
	if err := errors.Join(askingErr, searchedErr); err != nil {
		return nil, "", err
	}
	question, note := embedder.Question(ctx, caller, text, asking, searched)
	if question == nil {
		return nil, note, nil
	}
	if complete, err := h.embedNew(ctx, caller, embedder, c); err != nil || !complete {
		note = notePartlyEmbedded
		if err != nil {
			slog.Warn("a chat's messages were not all embedded", "session", c.session, "error", err)
		}
	}
	items, err := vectorsOf(c.session).Nearest(c.q, c.postgres, embedder.Model, question)
	if errors.Is(err, search.ErrOtherModel) {
		return nil, search.NoteOtherModel, nil
	}
	for i := 0; err == nil && i < len(items); i++ {
		id, _ := parseEntryID(items[i]) // embedNew wrote it
		var rows []int64
		if rows, err = store.Column[int64](c.q, `SELECT id FROM history_entries WHERE session = $1 AND source = $2 AND source_id = $3`, c.session, id.Source, id.ID); err == nil {
			var documents []search.Document[Entry]
			documents, err = c.Read(rows)
			near = append(near, documents...)
		}
	}
	return near, note, err
}

// embedNew embeds the newest entries of the searched time that have no vector of today's model, at the caller's
// expense. Doing that only for a search leaves turns, and chats that never search, without any cost.
func (h history) embedNew(ctx context.Context, caller agent.Caller, embedder *search.Embedder, c corpus) (complete bool, err error) {
	// Several searches of one turn run at once, and must not each pay.
	err = h.store.WithLock(ctx, "embed:"+string(c.session), func(ctx context.Context) error {
		since, until := c.span.millis()
		rows, err := store.Column[int64](c.q, `
			SELECT id FROM (
				SELECT `+entryColumns+` FROM history_entries WHERE session = $1 AND said_at BETWEEN $5 AND $6 ORDER BY said_at DESC, id DESC LIMIT $3
			) AS recent
			WHERE NOT EXISTS (SELECT 1 FROM history_vectors WHERE session = $1 AND item = source || source_id AND model = $2)
			ORDER BY said_at DESC, id DESC LIMIT $4`, c.session, embedder.Model, maxEmbedded, embedPerSearch, since, until)
		if err != nil {
			return err
		}
		began := time.Now()
		for batch := range slices.Chunk(rows, search.EmbedBatch) {
			if time.Since(began) > embedTime {
				return nil
			}
			if err := h.embed(ctx, caller, embedder, c, batch); err != nil {
				return err
			}
		}
		complete = len(rows) < embedPerSearch
		return nil
	})
	return complete, err
}

func (h history) embed(ctx context.Context, caller agent.Caller, embedder *search.Embedder, c corpus, rows []int64) error {
	c.speaker = nil
	entries, err := c.entries(rows)
	if err != nil || len(entries) == 0 {
		return err
	}
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = entry.searched()
	}
	patient, cancel := context.WithTimeout(ctx, 2*embedTime)
	defer cancel()
	vectors, failure := embedder.Embed(patient, caller, texts)
	return errors.Join(failure, h.store.WriteLazily(ctx, func(t *store.Tx) error {
		err := t.LockHistory(c.session)
		for i := 0; err == nil && i < len(vectors); i++ {
			// An entry that was erased or edited meanwhile has lost its row.
			var stays bool
			if stays, err = store.Found(t.Row(`SELECT 1 FROM history_entries WHERE id = $1`, entries[i].row).Scan(new(int))); stays {
				err = vectorsOf(c.session).Put(t, entries[i].ID.String(), embedder.Model, vectors[i])
			}
		}
		return err
	}))
}
