package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"skillgate/agent"
)

var (
	// ErrFileErased means that the message which a file came with has been erased or stopped.
	ErrFileErased = errors.New("the file's message is gone")
	// ErrFilesRemain marks an erasure that did all else, but could not remove some files. Their records stay.
	ErrFilesRemain = errors.New("some files could not be removed")
)

// SentFile is the record of a file that a person sent.
type SentFile struct {
	ID      int64           `json:"-"`
	Session agent.SessionID `json:"-"`
	// Person is empty for a file whose sender was forgotten before such records were kept.
	Person string `json:"person,omitempty"`
	// Turn or Talk is what the file came with.
	Turn int64 `json:"turn,omitempty"`
	Talk int64 `json:"talk,omitempty"`
	// TalkIn is the session of that Talk.
	TalkIn agent.SessionID `json:"-"`
	// Ref is the platform's id of the file. A reply that brings the file along has the same.
	Ref string `json:"-"`
	// Path is where it was saved. It may have been moved since.
	Path string `json:"path"`
	FileContent
}

// FileContent identifies a file wherever it lies. It is zero for one that is not saved yet, or no longer.
type FileContent struct {
	SHA256 string `json:"sha256,omitempty"`
	Size   int64  `json:"bytes"`
	// SavedAt is the file's time of modification when it had been saved.
	SavedAt time.Time `json:"saved_at,omitzero"`
}

const sentFileColumns = `id, session, person, turn_id, talk_id, talk_in, ref, path, sha256, size, saved_at`

func sentFileFields(f *SentFile) []any {
	return []any{&f.ID, &f.Session, &f.Person, &f.Turn, &f.Talk, &f.TalkIn, &f.Ref, &f.Path, &f.SHA256, &f.Size, AsTime(&f.SavedAt)}
}

// Folders are the sessions' files, as erasing needs them.
type Folders interface {
	// Shared reports whether other sessions have the same folder as this one.
	Shared(session agent.SessionID) bool
	// Erase removes files for good, with all that was kept of them. It returns the paths that they had.
	Erase(ctx context.Context, session agent.SessionID, erasure FileErasure) (paths []string, err error)
	// Remove deletes the session's own folder, if it has one, and all that is kept beside it.
	Remove(session agent.SessionID) error
	// Has reports whether there is a file at a path.
	Has(session agent.SessionID, path string) bool
	// Content is zero if there is no file at the path.
	Content(session agent.SessionID, path string) (FileContent, error)
	// Attachments lists the files that are named as those are which people send, with their Turn or Talk.
	Attachments(session agent.SessionID) ([]SentFile, error)
	// NoteOriginal tells the trash that a file's content is as its Person sent it.
	NoteOriginal(file SentFile) error
}

// FileErasure says which of a session's files go.
type FileErasure struct {
	// Erased go with their identical copies, unless one of Kept has the same content.
	Erased, Kept []SentFile
	// Person, if set, is someone who is being erased.
	Person Person
	// Everything is set when the whole history goes, and with it the means to undo its turns.
	Everything bool
}

// ExpectFile records a file before it is downloaded, so that no crash leaves one that belongs
// to nobody. It returns the sender, who is that of its Turn or Talk, or ErrFileErased if that is gone.
// The file is the sender's unless its Person is set.
func (s *Store) ExpectFile(ctx context.Context, file SentFile) (sender agent.Speaker, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		var talk Talk
		if file.Talk == 0 {
			err = t.Row(`SELECT speaker FROM turns WHERE id = $1 AND ended_at = 0`, file.Turn).Scan(AsJSON(&talk.From))
		} else if err = t.Row(`SELECT session FROM talk WHERE id = $1`, file.Talk).Scan(&file.TalkIn); err == nil {
			err = t.Row(`SELECT body FROM talk WHERE id = $2 AND `+TalkVisible, file.TalkIn, file.Talk).Scan(AsJSON(&talk))
		}
		if exists, err := Found(err); !exists {
			return cmp.Or(err, ErrFileErased)
		}
		sender, file.Person = talk.From, cmp.Or(file.Person, agent.PersonOf(file.Session, talk.From))
		return t.AddSentFile(file)
	})
	return sender, err
}

func (t *Tx) AddSentFile(f SentFile) error {
	return t.Exec(`
		INSERT INTO sent_files (session, person, turn_id, talk_id, ref, path, sha256, size, saved_at, talk_in) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (session, path) DO NOTHING`, f.Session, f.Person, f.Turn, f.Talk, f.Ref, f.Path, f.SHA256, f.Size, f.SavedAt, f.TalkIn)
}

// FileSaved adds its content to an expected file's record. It fails with ErrFileErased if that was erased meanwhile.
func (s *Store) FileSaved(ctx context.Context, file SentFile) error {
	return s.commit(ctx, lazy, func(t *Tx) error {
		// The earliest time stays, for the copies of a file that is downloaded again.
		return t.MustChange(ErrFileErased, `
			UPDATE sent_files SET saved_at = CASE WHEN sha256 = $3 THEN saved_at ELSE $5 END, sha256 = $3, size = $4 WHERE session = $1 AND path = $2`,
			file.Session, file.Path, file.SHA256, file.Size, file.SavedAt)
	})
}

// SentFiles lists the files that people have sent into a session, oldest first.
func (s *Store) SentFiles(ctx context.Context, session agent.SessionID) ([]SentFile, error) {
	return Collect(s.Read(ctx), sentFileFields, `SELECT `+sentFileColumns+` FROM sent_files WHERE session = $1 ORDER BY id`, session)
}

// SentByPerson reports whether a person has sent this content into a session before the bot had sent it to any chat.
// What the bot made is still the model's writing when someone sends it back. A part of a file does not count.
func (s *Store) SentByPerson(ctx context.Context, session agent.SessionID, sum []byte) (bool, error) {
	return Found(s.Read(ctx).Row(`SELECT 1 FROM sent_files WHERE session = $1 AND sha256 = $2 AND path NOT LIKE '%/' || sha256
		AND NOT EXISTS (SELECT 1 FROM delivered_files WHERE digest = $3 AND sent_at <= saved_at) LIMIT 1`,
		session, hex.EncodeToString(sum), deliveredDigest(sum)).Scan(new(int)))
}

// AddParts records what has been unpacked from a file with this SHA-256 as sent by whoever sent that, so that it is erased with it.
// A part is found by its content alone: its path is below that of the file.
func (s *Store) AddParts(ctx context.Context, session agent.SessionID, sum []byte, parts []FileContent) error {
	wholes, err := Collect(s.Read(ctx), sentFileFields,
		`SELECT `+sentFileColumns+` FROM sent_files WHERE session = $1 AND sha256 = $2 AND size > 0`, session, hex.EncodeToString(sum))
	var records []SentFile
	for _, whole := range wholes {
		for _, part := range parts {
			record := whole
			record.Path, record.SHA256, record.Size = whole.Path+"/"+part.SHA256, part.SHA256, part.Size
			records = append(records, record)
		}
	}
	return cmp.Or(err, InBatches(ctx, s, records, func(t *Tx, records []SentFile) (err error) {
		for i := 0; err == nil && i < len(records); i++ {
			err = t.AddSentFile(records[i])
		}
		return err
	}))
}

// NoteDelivered records the SHA-256 of files that the bot sends.
func (t *Tx) NoteDelivered(sums [][]byte) (err error) {
	for i := 0; err == nil && i < len(sums); i++ {
		err = t.Exec(`INSERT INTO delivered_files (digest, sent_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, deliveredDigest(sums[i]), t.Now)
	}
	return err
}

// deliveredDigest names no chat and no person, and is not the digest by which files are commonly looked up.
func deliveredDigest(sum []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(sum)) }

// EraseSentFiles removes the chosen files that people have sent into a session, with their copies. The history stays.
func (s *Store) EraseSentFiles(ctx context.Context, session agent.SessionID, folders Folders, chosen func(SentFile) bool) error {
	if err := s.Prepare(ctx, session, folders); err != nil {
		return err
	}
	files, err := s.SentFiles(ctx, session)
	if files = slices.DeleteFunc(files, func(file SentFile) bool { return !chosen(file) }); err != nil || len(files) == 0 {
		return err
	}
	if _, err := s.removeFiles(ctx, session, folders, FileErasure{Erased: files}); err != nil {
		return err
	}
	// The records stay, by which a later erasure finds the results that quoted the files.
	return InBatches(ctx, s, files, func(t *Tx, files []SentFile) (err error) {
		for i := 0; err == nil && i < len(files); i++ {
			err = t.Exec(`UPDATE sent_files SET sha256 = '', size = 0, saved_at = 0 WHERE id = $1`, files[i].ID)
		}
		return err
	})
}

// removeFiles fills in erasure.Kept. A failure of the folders is an ErrFilesRemain.
func (s *Store) removeFiles(ctx context.Context, session agent.SessionID, folders Folders, erasure FileErasure) (paths []string, err error) {
	if len(erasure.Erased) > 0 {
		if folders.Shared(session) {
			erasure.Kept, err = Collect(s.Browse(ctx), sentFileFields, `SELECT `+sentFileColumns+` FROM sent_files`)
		} else {
			erasure.Kept, err = s.SentFiles(ctx, session)
		}
		if err != nil {
			return nil, err
		}
		goes := map[int64]bool{}
		for _, file := range erasure.Erased {
			goes[file.ID] = true
		}
		erasure.Kept = slices.DeleteFunc(erasure.Kept, func(file SentFile) bool { return goes[file.ID] })
	}
	if paths, err = folders.Erase(ctx, session, erasure); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return paths, fmt.Errorf("%w in %s: %w", ErrFilesRemain, session, err)
	}
	return paths, nil
}

// withRepliedFiles returns the chosen files, and the copies that were saved when someone replied to them. sentAt gives the time of
// each attachment of erased talk by its ref, so that replies to those are found too.
func withRepliedFiles(all []SentFile, chosen func(SentFile) bool, sentAt map[string]time.Time) (files []SentFile) {
	first := map[string]bool{}
	for _, file := range all {
		at, inTalk := sentAt[file.Ref]
		if chosen(file) || file.Ref != "" && (first[file.Ref] || inTalk && file.SavedAt.After(at.Add(-time.Second))) {
			files, first[file.Ref] = append(files, file), true
		}
	}
	return files
}

func (s *Store) deleteSentFiles(ctx context.Context, files []SentFile) error {
	ids := make([]int64, len(files))
	for i, file := range files {
		ids[i] = file.ID
	}
	return InBatches(ctx, s, ids, func(t *Tx, ids []int64) error { return t.ForEach(ids, `DELETE FROM sent_files WHERE id = $1`) })
}

// attachmentPath is a stored format: the turn or talk, and the file's number in it.
var attachmentPath = regexp.MustCompile(`^attachments/(talk)?([1-9][0-9]{0,17})-[1-9][0-9]?-[^/]+$`)

// AttachmentAt returns the Path and the Turn or Talk of a file, if it is named as attachments are.
func AttachmentAt(path string) (SentFile, bool) {
	match := attachmentPath.FindStringSubmatch(path)
	if match == nil {
		return SentFile{}, false
	}
	id, _ := strconv.ParseInt(match[2], 10, 64) // at most 18 digits
	if match[1] != "" {
		return SentFile{Path: path, Talk: id}, true
	}
	return SentFile{Path: path, Turn: id}, true
}
