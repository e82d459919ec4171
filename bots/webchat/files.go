package webchat

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
)

const (
	// MaxFileBytes is the largest file, in either direction.
	MaxFileBytes = 50 << 20
	// keptBytes is how much of its newest files a chat keeps.
	keptBytes = 200 << 20
	// chunkBytes keeps each commit of a large file short.
	chunkBytes = 256 << 10
)

// File is a message's own copy of a file. Its JSON is a stored format.
type File struct {
	Ref  string `json:"ref"`
	Name string `json:"name"`
	Size int64  `json:"size"`
	// MediaType comes from the first bytes, and never from the name.
	MediaType string `json:"media_type"`
}

// IsPicture reports whether a browser can show the file without running anything in it.
func (f File) IsPicture() bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, f.MediaType)
}

// AddFile stores a file for a message that is to come. Past MaxFileBytes it fails with bots.ErrTooLarge.
func (l Log) AddFile(ctx context.Context, session agent.SessionID, name string, content io.Reader) (File, error) {
	return l.putFile(ctx, session, rand.Text(), name, content)
}

func (l Log) putFile(ctx context.Context, session agent.SessionID, ref, name string, content io.Reader) (File, error) {
	file := File{Ref: ref, Name: name}
	for n := 0; ; n++ {
		chunk, err := io.ReadAll(io.LimitReader(content, chunkBytes))
		if file.Size += int64(len(chunk)); file.Size > MaxFileBytes {
			err = bots.ErrTooLarge
		}
		if n == 0 {
			file.MediaType = http.DetectContentType(chunk)
		}
		if err == nil {
			err = l.db.WriteLazily(ctx, func(t *store.Tx) error {
				return t.Exec(`INSERT INTO web_files (ref, chunk, session, size, created_at, content) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
					ref, n, session, len(chunk), t.Now, chunk)
			})
		}
		if err != nil {
			return file, errors.Join(err, l.RemoveFiles(context.WithoutCancel(ctx), file))
		}
		if len(chunk) < chunkBytes {
			return file, l.trimFiles(ctx, session)
		}
	}
}

// RemoveFiles deletes the stored copies of files.
func (l Log) RemoveFiles(ctx context.Context, files ...File) (err error) {
	for i := 0; err == nil && i < len(files); i++ {
		err = l.db.WriteLazily(ctx, func(t *store.Tx) error { return t.Exec(`DELETE FROM web_files WHERE ref = $1`, files[i].Ref) })
	}
	return err
}

// trimFiles removes a chat's oldest files past keptBytes.
func (l Log) trimFiles(ctx context.Context, session agent.SessionID) error {
	old, err := store.Collect(l.db.Read(ctx), func(f *File) []any { return []any{&f.Ref} }, `
		SELECT ref FROM (
			SELECT ref, SUM(SUM(size)) OVER (ORDER BY MAX(created_at) DESC, ref) AS total FROM web_files WHERE session = $1 GROUP BY ref
		) AS newest WHERE total > $2`, session, keptBytes)
	return errors.Join(err, l.RemoveFiles(ctx, old...))
}

// OpenFile reads a file one chunk at a time. It fails with ErrGone if the file is no longer kept.
func (l Log) OpenFile(ctx context.Context, ref string) (io.Reader, error) {
	reader := &chunkReader{queries: l.db.Read(ctx), ref: ref}
	return reader, reader.load()
}

// chunkReader relies on a file's last chunk being its only short one, and perhaps empty.
type chunkReader struct {
	queries store.Queries
	ref     string
	next    int
	rest    []byte
	last    bool
}

func (r *chunkReader) load() error {
	found, err := store.Found(r.queries.Row(`SELECT content FROM web_files WHERE ref = $1 AND chunk = $2`, r.ref, r.next).Scan(&r.rest))
	if !found && err == nil {
		err = ErrGone
	}
	r.next, r.last = r.next+1, len(r.rest) < chunkBytes
	return err
}

func (r *chunkReader) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.last {
			return 0, io.EOF
		}
		if err := r.load(); err != nil {
			return 0, err
		}
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
