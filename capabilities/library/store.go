package library

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/text/terms"
)

const (
	// passageBatch keeps each commit short, so that the chats go on.
	passageBatch = 25
	// maxVectors is the most passages of one library that are searched by meaning.
	maxVectors = 1_000_000
)

// index is what the store has of one library.
type index struct {
	*store.Store
	name    string
	vectors *search.Vectors
}

func newIndex(s *store.Store, name string) index {
	return index{s, name, &search.Vectors{Table: "library_vectors", Column: "library", Owner: name, Newest: maxVectors}}
}

func (x index) lock() string { return "library:" + x.name }

// scope keeps the library's terms apart from the others'.
func (x index) scope() string { return "library " + x.name }

// passage is a row of library_passages.
type passage struct {
	search.Passage
	id           int64
	path, digest string
}

const passageColumns = `id, path, digest, line, place, text`

func passageFields(p *passage) []any {
	return []any{&p.id, &p.path, &p.digest, &p.Line, store.AsJSON(&p.Place), &p.Text}
}

// heading is what is searched beside the passage's own words.
func (p passage) heading() string {
	return strings.TrimSuffix(p.path, path.Ext(p.path)) + "\n" + p.Heading + "\n" + p.Columns
}

// embedded leaves out the path, so that a moved file is not paid for again.
func (p passage) embedded() string {
	return strings.TrimSpace(p.Heading + "\n" + p.Columns + "\n" + p.Text)
}

func (p passage) document() search.Document[passage] {
	return search.Document[passage]{ID: p.id, Heading: p.heading(), Text: p.Text, Item: p}
}

// write commits a step of indexing, and then rests as long as that took, so that the chats get the store at least half the time.
func (x index) write(ctx context.Context, change func(*store.Tx) error) error {
	began := time.Now()
	err := x.WriteLazily(ctx, change)
	time.Sleep(min(time.Since(began), time.Second))
	return err
}

// progress is a row of libraries.
type progress struct {
	begun             bool
	waiting           int
	problem, embedded string
}

func (x index) progress(ctx context.Context) (p progress, err error) {
	p.begun, err = store.Found(x.Read(ctx).Row(`SELECT waiting, problem, embedded FROM libraries WHERE name = $1`, x.name).Scan(&p.waiting, &p.problem, &p.embedded))
	return p, err
}

// setProgress commits nothing while nothing changes.
func (x index) setProgress(ctx context.Context, waiting int, problem string) error {
	if p, err := x.progress(ctx); err != nil || p.begun && p.waiting == waiting && p.problem == problem {
		return err
	}
	return x.write(ctx, func(t *store.Tx) error {
		return t.Exec(`
			INSERT INTO libraries (name, waiting, problem, embedded) VALUES ($1, $2, $3, '')
			ON CONFLICT (name) DO UPDATE SET waiting = $2, problem = $3`, x.name, waiting, problem)
	})
}

func (x index) files(ctx context.Context) (map[string]entry, error) {
	files := map[string]entry{}
	return files, x.Browse(ctx).Each(func(row store.Scanner) error {
		var path string
		var e entry
		err := row.Scan(&path, &e.version, &e.problem)
		files[path] = e
		return err
	}, `SELECT path, version, problem FROM library_files WHERE library = $1`, x.name)
}

func (x index) file(ctx context.Context, path string) (e entry, err error) {
	_, err = store.Found(x.Read(ctx).Row(`SELECT version, problem FROM library_files WHERE library = $1 AND path = $2`, x.name, path).Scan(&e.version, &e.problem))
	return e, err
}

func (x index) setFile(t *store.Tx, path string, e entry) error {
	return t.Exec(`
		INSERT INTO library_files (library, path, version, problem) VALUES ($1, $2, $3, $4)
		ON CONFLICT (library, path) DO UPDATE SET version = $3, problem = $4`, x.name, path, e.version, e.problem)
}

// put replaces a file's passages. Its version is stored last, so that what a crash cuts short is not searched, and is read again.
func (x index) put(ctx context.Context, path string, e entry, passages []search.Passage) error {
	if err := x.clear(ctx, path); err != nil {
		return err
	}
	for last := false; !last; {
		batch := passages[:min(len(passages), passageBatch)]
		passages = passages[len(batch):]
		last = len(passages) == 0
		rows, indexed := make([]passage, len(batch)), make([]string, len(batch))
		for i, p := range batch {
			rows[i] = passage{Passage: p, path: path}
			if text := rows[i].embedded(); text != "" {
				sum := sha256.Sum256([]byte(text))
				rows[i].digest = hex.EncodeToString(sum[:16])
			}
			indexed[i] = strings.Join(terms.OfText(x.scope(), rows[i].heading()+"\n"+p.Text), " ")
		}
		err := x.write(ctx, func(t *store.Tx) error {
			err := errors.Join(t.Serialize(x.lock()), t.Exec(`UPDATE libraries SET embedded = '' WHERE name = $1 AND embedded <> ''`, x.name))
			for i := 0; err == nil && i < len(rows); i++ {
				err = x.insert(t, rows[i], indexed[i])
			}
			if !last {
				return errors.Join(err, x.setFile(t, path, entry{}))
			}
			return errors.Join(err, x.setFile(t, path, e))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (x index) insert(t *store.Tx, p passage, indexed string) error {
	const insert = `INSERT INTO library_passages (library, path, digest, line, place, text`
	if t.OnPostgres() {
		return t.Exec(insert+`, terms) VALUES ($1, $2, $3, $4, $5, $6, $7::text::tsvector)`, x.name, p.path, p.digest, p.Line, store.AsJSON(p.Place), p.Text, indexed)
	}
	if err := t.Exec(insert+`) VALUES ($1, $2, $3, $4, $5, $6)`, x.name, p.path, p.digest, p.Line, store.AsJSON(p.Place), p.Text); err != nil {
		return err
	}
	return t.Exec(`INSERT INTO library_terms (rowid, terms) VALUES (last_insert_rowid(), $1)`, indexed)
}

// clear deletes a file's passages. Their vectors wait for dropUnusedVectors, as the same texts may come back.
func (x index) clear(ctx context.Context, path string) error {
	ids, err := store.Column[int64](x.Read(ctx), `SELECT id FROM library_passages WHERE library = $1 AND path = $2`, x.name, path)
	for batch := range slices.Chunk(ids, passageBatch) {
		if err == nil {
			err = x.write(ctx, func(t *store.Tx) error {
				return errors.Join(x.setFile(t, path, entry{}), t.ForEach(batch, `DELETE FROM library_passages WHERE id = $1`))
			})
		}
	}
	return err
}

func (x index) remove(ctx context.Context, path string) error {
	if err := x.clear(ctx, path); err != nil {
		return err
	}
	return x.write(ctx, func(t *store.Tx) error {
		return t.Exec(`DELETE FROM library_files WHERE library = $1 AND path = $2`, x.name, path)
	})
}

func (x index) dropUnusedVectors(ctx context.Context) error {
	unused, err := store.Column[int64](x.Browse(ctx), `
		SELECT id FROM library_vectors WHERE library = $1 AND NOT EXISTS (SELECT 1 FROM library_passages WHERE library = $1 AND digest = item)`, x.name)
	if err != nil || len(unused) == 0 {
		return err
	}
	defer x.vectors.Forget()
	return store.InBatches(ctx, x.Store, unused, func(t *store.Tx, ids []int64) error {
		return t.ForEach(ids, `DELETE FROM library_vectors WHERE id = $1`)
	})
}

// drop removes all of the library.
func (x index) drop(ctx context.Context) error {
	files, err := x.files(ctx)
	for path := range files {
		if err == nil {
			err = x.remove(ctx, path)
		}
	}
	if err == nil {
		err = x.dropUnusedVectors(ctx)
	}
	if err == nil {
		_, err = x.WriteOne(ctx, `DELETE FROM libraries WHERE name = $1`, x.name)
	}
	return err
}

// text joins a file's passages.
func (x index) text(ctx context.Context, path string) (string, error) {
	parts, err := store.Column[string](x.Read(ctx), `SELECT text FROM library_passages WHERE library = $1 AND path = $2 ORDER BY id`, x.name, path)
	return strings.Join(parts, ""), err
}

// lacksVector is the SQL condition that a passage of the library $1 is still to be embedded by the model $2.
const lacksVector = `digest <> '' AND NOT EXISTS (SELECT 1 FROM library_vectors WHERE library_vectors.library = $1 AND item = digest AND model = $2)`

// unembedded returns the next passages that lack a vector, each text once.
func (x index) unembedded(ctx context.Context, model string, after int64) ([]passage, error) {
	// With the || the rows are read in order of id, and not all sorted for each batch.
	batch, err := store.Collect(x.Browse(ctx), passageFields, `
		SELECT `+passageColumns+` FROM library_passages WHERE library || '' = $1 AND id > $3 AND `+lacksVector+` ORDER BY id LIMIT $4`,
		x.name, model, after, search.EmbedBatch)
	seen := map[string]bool{}
	return slices.DeleteFunc(batch, func(p passage) bool {
		repeated := seen[p.digest]
		seen[p.digest] = true
		return repeated
	}), err
}

// putVectors leaves out those whose passages have gone meanwhile.
func (x index) putVectors(ctx context.Context, model string, batch []passage, vectors []search.Vector) error {
	if len(vectors) == 0 {
		return nil
	}
	return x.write(ctx, func(t *store.Tx) error {
		for i, vector := range vectors {
			stays, err := store.Found(t.Row(`SELECT 1 FROM library_passages WHERE library = $1 AND digest = $2 LIMIT 1`, x.name, batch[i].digest).Scan(new(int)))
			if stays {
				err = x.vectors.Put(t, batch[i].digest, model, vector)
			}
			if err != nil {
				return err
			}
		}
		return t.Exec(`UPDATE libraries SET embedded = '' WHERE name = $1 AND embedded <> ''`, x.name)
	})
}

// markEmbedded does nothing if a passage has been added after the one at which embedding ended.
func (x index) markEmbedded(ctx context.Context, model string, after int64) error {
	return x.write(ctx, func(t *store.Tx) error {
		if err := t.Serialize(x.lock()); err != nil {
			return err
		}
		return t.Exec(`UPDATE libraries SET embedded = $2 WHERE name = $1 AND NOT EXISTS (
			SELECT 1 FROM library_passages WHERE library || '' = $1 AND id > $3 AND `+lacksVector+`)`, x.name, model, after)
	})
}

// corpus is a library's passages, for one search.
type corpus struct {
	index
	q store.Queries
}

func (c corpus) Count() (count int, err error) {
	err = c.q.Row(`SELECT COUNT(*) FROM (SELECT 1 FROM library_passages WHERE library = $1 LIMIT $2) AS counted`, c.name, search.MaxCounted).Scan(&count)
	return count, err
}

func (c corpus) Match(condition search.Condition, limit int) ([]int64, error) {
	query := `SELECT rowid FROM library_terms WHERE library_terms MATCH $1 LIMIT $2`
	if c.Shared() {
		// Apart, so that the limit does not talk the planner into reading the whole table.
		query = `WITH matches AS MATERIALIZED (SELECT id FROM library_passages WHERE terms @@ (SELECT $1::text::tsquery)) SELECT id FROM matches LIMIT $2`
	}
	return store.Column[int64](c.q, query, condition.Expression(c.Shared(), []string{c.scope()}, nil), limit)
}

// Read checks the library again, so that no fault of the index can show another's words.
func (c corpus) Read(ids []int64) (documents []search.Document[passage], err error) {
	among, list := search.Among(c.Shared(), "$2", ids)
	passages, err := store.Collect(c.q, passageFields, `SELECT `+passageColumns+` FROM library_passages WHERE library || '' = $1 AND id`+among, c.name, list)
	for _, p := range passages {
		documents = append(documents, p.document())
	}
	return documents, err
}

// nearest returns the passages that are closest in meaning to a question, best first.
func (c corpus) nearest(model string, question search.Vector) (documents []search.Document[passage], err error) {
	const maxCopies = 3
	digests, err := c.vectors.Nearest(c.q, c.Shared(), model, question)
	for i := 0; err == nil && i < len(digests); i++ {
		var copies []passage
		copies, err = store.Collect(c.q, passageFields,
			`SELECT `+passageColumns+` FROM library_passages WHERE library = $1 AND digest = $2 LIMIT $3`, c.name, digests[i], maxCopies)
		for _, p := range copies {
			documents = append(documents, p.document())
		}
	}
	return documents, err
}
