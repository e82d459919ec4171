package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	// maxTurnFiles is the most files that one turn may queue.
	maxTurnFiles = 20
	// MaxTurnFileBytes is the most that they may hold together, and that may wait in one chat's outbox.
	MaxTurnFileBytes = 200 << 20

	// chunkBytes keeps each commit of a large file short. It is a stored format.
	chunkBytes = 256 << 10
	// orphanAge is how long the chunks of a file may wait for their outbox row.
	orphanAge = time.Hour
)

// The caps that refuse a file. Their texts are fit for a model.
var (
	ErrTooManyFiles = fmt.Errorf("one turn may send %d files of %d MB in all: put the rest into one file, or ask the user whether to go on",
		maxTurnFiles, MaxTurnFileBytes>>20)
	ErrOutboxFull = errors.New("too many files still wait to be sent to this chat: try again later")
)

// EnqueueFile queues message with a copy of size bytes of content, so that later changes
// to the file do not reach the chat. With ofOpenTurn it counts against the caps of its Origin.Turn, or else of the running turn.
func (s *Store) EnqueueFile(ctx context.Context, message Outgoing, content io.Reader, size int64, ofOpenTurn bool) error {
	if ofOpenTurn && message.Origin.Turn == 0 {
		_, err := Found(s.Read(ctx).Row(`SELECT id FROM turns WHERE session = $1 AND ended_at = 0 AND wait_until = 0 AND NOT side`, message.Session).Scan(&message.Origin.Turn))
		if err != nil {
			return err
		}
	}
	if err := s.Read(ctx).checkFileCaps(message, size); err != nil {
		return err
	}
	key, buffer, sum := rand.Text(), make([]byte, min(size, chunkBytes)), sha256.New()
	for n := range int((size + chunkBytes - 1) / chunkBytes) {
		chunk := buffer[:min(chunkBytes, size-int64(n)*chunkBytes)]
		if _, err := io.ReadFull(io.TeeReader(content, sum), chunk); err != nil {
			return fmt.Errorf("read the file: %w", err)
		}
		if err := s.commit(ctx, lazy, func(t *Tx) error { return t.addChunk(key, message, n, chunk) }); err != nil {
			return err
		}
	}
	return s.Write(ctx, func(t *Tx) error {
		return errors.Join(t.NoteDelivered([][]byte{sum.Sum(nil)}), t.insertOutgoing(key, message, size))
	})
}

func (q Queries) checkFileCaps(message Outgoing, size int64) error {
	var turnFiles, turnBytes, waitingBytes int64
	err := q.Row(`SELECT * FROM
		(SELECT COUNT(*), COALESCE(SUM(file_bytes), 0) FROM outbox WHERE turn_id = $2 AND turn_id <> 0 AND file_bytes > 0) AS of_turn,
		(SELECT COALESCE(SUM(file_bytes), 0) FROM outbox WHERE session = $1 AND done_at = 0) AS waiting`,
		message.Session, message.Origin.Turn).Scan(&turnFiles, &turnBytes, &waitingBytes)
	switch {
	case err != nil:
		return err
	case turnFiles >= maxTurnFiles || turnBytes+size > MaxTurnFileBytes:
		return ErrTooManyFiles
	case waitingBytes+size > MaxTurnFileBytes:
		return ErrOutboxFull
	}
	return nil
}

// addContent stores a file that comes with its message.
func (t *Tx) addContent(key string, message Outgoing) error {
	if len(message.Content) == 0 {
		return nil
	}
	for n, chunk := range slices.Collect(slices.Chunk(message.Content, chunkBytes)) {
		if err := t.addChunk(key, message, n, chunk); err != nil {
			return err
		}
	}
	sum := sha256.Sum256(message.Content)
	return t.NoteDelivered([][]byte{sum[:]})
}

func (t *Tx) addChunk(key string, message Outgoing, n int, chunk []byte) error {
	return t.Exec(`INSERT INTO outbox_files (key, session, chunk, content, created_at) VALUES ($1, $2, $3, $4, $5)`,
		key, message.Session, n, chunk, t.Now)
}

// OpenFile reads the stored copy of a delivery's file, one chunk at a time.
func (s *Store) OpenFile(ctx context.Context, d Delivery) *io.SectionReader {
	return io.NewSectionReader(&chunkReader{queries: s.Read(ctx), key: d.Key}, 0, d.FileBytes)
}

// chunkReader keeps the last chunk that it read. It is not safe for concurrent use.
type chunkReader struct {
	queries Queries
	key     string
	index   int64
	chunk   []byte
}

func (r *chunkReader) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		index, within := (offset+int64(n))/chunkBytes, int((offset+int64(n))%chunkBytes)
		if r.chunk == nil || r.index != index {
			r.index, r.chunk = index, nil
			if err := r.queries.Row(`SELECT content FROM outbox_files WHERE key = $1 AND chunk = $2`, r.key, index).Scan(&r.chunk); err != nil {
				return n, fmt.Errorf("read the queued file: %w", err)
			}
		}
		if within >= len(r.chunk) {
			return n, io.EOF
		}
		n += copy(into[n:], r.chunk[within:])
	}
	return n, nil
}

// pruneFiles removes the copies that no message needs any more, or that a crash left without one.
func (s *Store) pruneFiles(ctx context.Context) error {
	keys, err := Column[string](s.Read(ctx), `
		SELECT key FROM outbox_files WHERE chunk = 0 AND created_at < $1
			AND key NOT IN (SELECT key FROM outbox WHERE done_at = 0 UNION ALL SELECT key FROM outbox WHERE failed)`,
		time.Now().Add(-orphanAge))
	for i := 0; err == nil && i < len(keys); i++ {
		err = s.commit(ctx, lazy, func(t *Tx) error { return t.deleteFile(keys[i]) })
	}
	return err
}

func (t *Tx) deleteFile(key string) error {
	return t.Exec(`DELETE FROM outbox_files WHERE key = $1`, key)
}
