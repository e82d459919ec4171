package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"skillgate/agent"
)

// Releases up to 0130ff2 recorded neither what a result quotes, nor who sent a file or stored a note.
// This file works that out from what they did store. Its names of tools are theirs, and never change.

var releasedQuotes = map[string]agent.Quotes{
	"history_search": agent.QuotesHistory, "history_read": agent.QuotesHistory,
	"memory_store": agent.QuotesNotes, "memory_list": agent.QuotesNotes,
	"scheduler_add": agent.QuotesSchedules, "scheduler_list": agent.QuotesSchedules,
	"scheduler_pause": agent.QuotesSchedules, "scheduler_resume": agent.QuotesSchedules,
	"lua_list_async_jobs": agent.QuotesJobs, "lua_get_async_job": agent.QuotesJobs,
	"lua_stop_async_job": agent.QuotesJobs, "lua_stop_all_async_jobs": agent.QuotesJobs,
	"files_read": agent.QuotesNamedFiles, "files_edit": agent.QuotesNamedFiles,
	"office_query": agent.QuotesNamedFiles, "office_write_sheet": agent.QuotesNamedFiles,
	"files_ls": agent.QuotesAnyFile, "files_search": agent.QuotesAnyFile, "shell_run": agent.QuotesAnyFile,
	"lua_run_script": agent.QuotesAnyFile, "history_fetch_files": agent.QuotesAnyFile,
}

// releasedName is a built-in tool's own name, without the prefix that it got beside an MCP server's tool of that name.
func releasedName(call agent.ToolCall) string {
	return strings.TrimPrefix(strings.TrimPrefix(call.Name, "cap"), "_")
}

// savedAs is how those releases told the model of an attachment.
var savedAs = regexp.MustCompile(`saved as (attachments/[^\s;"\]]+)`)

// UntracedChats lists the sessions for which Trace still has work.
func (s *Store) UntracedChats(ctx context.Context) ([]agent.SessionID, error) {
	return Column[agent.SessionID](s.Read(ctx), `SELECT session FROM untraced_chats`)
}

// Trace records, once, who sent the files and stored the notes that a session has from an earlier
// release. It must run before any of the session's history is deleted, since only that tells.
func (s *Store) Trace(ctx context.Context, session agent.SessionID, folders Folders) error {
	q := s.Browse(ctx)
	trace := trace{session: session, speakers: map[int64]string{}, hasInput: map[int64]bool{}, now: map[string]string{}, written: map[string]bool{}, authors: map[string][]string{}}
	if untraced, err := Found(q.Row(`SELECT last_turn FROM untraced_chats WHERE session = $1`, session).Scan(&trace.lastTurn)); !untraced {
		return err
	}
	err := q.Each(func(row Scanner) error {
		var id int64
		var speaker agent.Speaker
		err := row.Scan(&id, AsJSON(&speaker))
		trace.speakers[id] = PersonOf(session, speaker)
		return err
	}, `SELECT id, speaker FROM turns WHERE session = $1`, session)
	if err = errors.Join(err, q.eachMessage(session, trace.read)); err != nil {
		return err
	}
	files, err := trace.files(q, folders)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(t *Tx) error {
		if err := t.Serialize("notes:" + string(session)); err != nil {
			return err
		}
		if first, err := t.Changes(`DELETE FROM untraced_chats WHERE session = $1`, session); !first {
			return err
		}
		type note struct {
			id      int64
			content string
			authors []string
		}
		notes, err := Collect(t.Queries, func(n *note) []any { return []any{&n.id, &n.content, AsJSON(&n.authors)} },
			`SELECT id, content, authors FROM notes WHERE session = $1 AND person = ''`, session)
		for _, note := range notes {
			if authors := slices.Concat(note.authors, trace.authors[note.content]); err == nil && len(authors) > 0 {
				slices.Sort(authors)
				err = t.Exec(`UPDATE notes SET authors = $2 WHERE id = $1`, note.id, AsJSON(slices.Compact(authors)))
			}
		}
		for i := 0; err == nil && i < len(files); i++ {
			err = t.addSentFile(files[i])
		}
		return err
	})
}

// trace gathers what a session's history says of its files and notes.
type trace struct {
	session  agent.SessionID
	lastTurn int64
	speakers map[int64]string
	hasInput map[int64]bool
	// saved are the attachments that the model was told of, and now is where each was last moved to.
	saved []SentFile
	now   map[string]string
	// written are the paths that tools wrote to.
	written map[string]bool
	// authors are by a note's content.
	authors map[string][]string
}

func (t *trace) read(m storedMessage) {
	tool := releasedName(m.call)
	if m.Role == agent.RoleUser || tool == "history_fetch_files" {
		t.hasInput[m.turn] = true
		for _, match := range savedAs.FindAllStringSubmatch(m.Text, -1) {
			if file, ok := AttachmentAt(match[1]); ok && (file.Turn == m.turn || file.Talk != 0 && m.Role == agent.RoleTool) && t.now[file.Path] == "" {
				t.saved, t.now[file.Path] = append(t.saved, file), file.Path
			}
		}
	}
	if m.Role != agent.RoleTool || !agent.Succeeded([]byte(m.Text)) {
		return
	}
	var args struct{ Content, Path string }
	var moved struct{ From, To string }
	_ = json.Unmarshal([]byte(m.call.Arguments), &args) // another tool's arguments may have other types
	switch tool {
	case "memory_store":
		content := strings.TrimSpace(args.Content)
		t.authors[content] = append(t.authors[content], t.speakers[m.turn])
	case "files_write", "office_write_doc", "office_write_sheet", "office_chart":
		t.written[path.Clean(args.Path)] = true
	case "files_move":
		if json.Unmarshal([]byte(m.Text), &moved) != nil {
			return
		}
		t.written[moved.To] = true
		for saved, now := range t.now {
			if rest, ok := strings.CutPrefix(now+"/", moved.From+"/"); ok {
				t.now[saved] = path.Join(moved.To, rest)
			}
		}
	}
}

// files returns the records of the attachments that the history tells of, and of those whose message is gone.
func (t *trace) files(q Queries, folders Folders) ([]SentFile, error) {
	named, err := folders.Attachments(t.session)
	if err != nil {
		return nil, fmt.Errorf("%w in %s: %w", ErrFilesRemain, t.session, err)
	}
	var files []SentFile
	for i, file := range slices.Concat(t.saved, named) {
		if file.Session, file.Person = t.session, t.speakers[file.Turn]; file.Talk != 0 {
			if _, err := Found(q.Row(`SELECT person FROM talk WHERE session = $1 AND id = $2`, t.session, file.Talk).Scan(&file.Person)); err != nil {
				return nil, err
			}
		}
		if i >= len(t.saved) && !t.cameWithLostMessage(file, folders.Shared(t.session)) {
			continue
		}
		if file.FileContent, err = folders.Content(t.session, cmp.Or(t.now[file.Path], file.Path)); err != nil {
			return nil, fmt.Errorf("%w in %s: %w", ErrFilesRemain, t.session, err)
		}
		files = append(files, file)
	}
	return files, nil
}

// cameWithLostMessage judges a file that is named like an attachment, though no message may tell of it.
func (t *trace) cameWithLostMessage(file SentFile, sharedFolder bool) bool {
	switch {
	case t.now[file.Path] != "" || t.written[file.Path] || t.hasInput[file.Turn]:
		return false
	case file.Person != "":
		return true
	}
	// With no turn left at all, nothing says how high their ids went.
	return !sharedFolder && (file.Turn <= t.lastTurn || t.lastTurn == 0)
}
