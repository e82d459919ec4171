package released

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/plainjson"
)

// Releases up to 0130ff2 recorded neither what a result quotes, nor who sent a file or stored a note.
// This file works that out from what they did store. Its names of tools are theirs, and never change.

// Data has the store trace a session before it erases any of it.
var Data = store.Data{Prepare: traceChat, Quotes: func(call agent.ToolCall) agent.Quotes { return releasedQuotes[releasedName(call)] }}

var releasedQuotes = map[string]agent.Quotes{
	"history_search": agent.QuotesHistory, "history_read": agent.QuotesHistory,
	"memory_store": agent.QuotesSavedTexts, "memory_list": agent.QuotesSavedTexts,
	"scheduler_add": agent.QuotesSavedTexts, "scheduler_list": agent.QuotesSavedTexts,
	"scheduler_pause": agent.QuotesSavedTexts, "scheduler_resume": agent.QuotesSavedTexts,
	"lua_list_async_jobs": agent.QuotesJobs, "lua_get_async_job": agent.QuotesJobs,
	"lua_stop_async_job": agent.QuotesJobs, "lua_stop_all_async_jobs": agent.QuotesJobs,
	"files_read": agent.QuotesNamedFiles, "files_edit": agent.QuotesNamedFiles,
	"office_query": agent.QuotesNamedFiles, "office_write_sheet": agent.QuotesNamedFiles,
	"files_ls": agent.QuotesAnyFile, "files_search": agent.QuotesAnyFile, "shell_run": agent.QuotesAnyFile,
	"lua_run_script": agent.QuotesAnyFile, "history_fetch_files": agent.QuotesAnyFile,
}

// leaveContent are the tools that name a file without changing what it holds.
var leaveContent = []string{"files_read", "files_ls", "files_search", "files_send", "files_move"}

// releasedName is a built-in tool's own name, without the prefix that it got beside an MCP server's tool of that name.
func releasedName(call agent.ToolCall) string {
	return strings.TrimPrefix(strings.TrimPrefix(call.Name, "cap"), "_")
}

// UntracedChats lists the sessions that have yet to be traced.
func UntracedChats(ctx context.Context, s *store.Store) ([]agent.SessionID, error) {
	return store.Column[agent.SessionID](s.Read(ctx), `SELECT session FROM untraced_chats`)
}

// traceChat records, once, who sent the files and stored the notes that a session has from an earlier
// release. It must run before any of the session's history is deleted, since only that tells.
func traceChat(ctx context.Context, s *store.Store, session agent.SessionID, folders store.Folders) error {
	q := s.Browse(ctx)
	trace := trace{session: session, speakers: map[int64]string{}, hasInput: map[int64]bool{}, now: map[string]string{}, written: map[string]bool{}, untouched: map[string]bool{}, authors: map[string][]string{}}
	if untraced, err := store.Found(q.Row(`SELECT last_turn FROM untraced_chats WHERE session = $1`, session).Scan(&trace.lastTurn)); !untraced {
		return err
	}
	err := q.Each(func(row store.Scanner) error {
		var id int64
		var speaker agent.Speaker
		err := row.Scan(&id, store.AsJSON(&speaker))
		trace.speakers[id] = agent.PersonOf(session, speaker)
		return err
	}, `SELECT id, speaker FROM turns WHERE session = $1`, session)
	if err = errors.Join(err, s.EachMessage(q, session, trace.read)); err != nil {
		return err
	}
	files, err := trace.files(q, folders)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(t *store.Tx) error {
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
		notes, err := store.Collect(t.Queries, func(n *note) []any { return []any{&n.id, &n.content, store.AsJSON(&n.authors)} },
			`SELECT id, content, authors FROM notes WHERE session = $1 AND person = ''`, session)
		for _, note := range notes {
			if authors := slices.Concat(note.authors, trace.authors[note.content]); err == nil && len(authors) > 0 {
				slices.Sort(authors)
				err = t.Exec(`UPDATE notes SET authors = $2 WHERE id = $1`, note.id, store.AsJSON(slices.Compact(authors)))
			}
		}
		for i := 0; err == nil && i < len(files); i++ {
			err = t.AddSentFile(files[i])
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
	saved []store.SentFile
	now   map[string]string
	// written are the paths that tools wrote to.
	written map[string]bool
	// untouched are the saved files that no call can have changed.
	untouched map[string]bool
	// authors are by a note's content.
	authors map[string][]string
}

func (t *trace) read(m store.StoredMessage) {
	tool := releasedName(m.Call)
	if m.Role == agent.RoleUser || tool == "history_fetch_files" {
		t.hasInput[m.Turn] = true
		for _, match := range store.SavedAs.FindAllStringSubmatch(m.Text, -1) {
			if file, ok := store.AttachmentAt(match[1]); ok && (file.Turn == m.Turn || file.Talk != 0 && m.Role == agent.RoleTool) && t.now[file.Path] == "" {
				t.saved, t.now[file.Path], t.untouched[file.Path] = append(t.saved, file), file.Path, true
			}
		}
	}
	if m.Role == agent.RoleTool && !slices.Contains(leaveContent, tool) {
		runsCode, arguments := tool == "shell_run" || strings.HasPrefix(tool, "lua_run"), plainjson.Unescape(m.Call.Arguments)
		if tool == "office_query" { // it writes only there
			_, arguments, _ = strings.Cut(arguments, `"save_as"`)
		}
		maps.DeleteFunc(t.untouched, func(saved string, _ bool) bool {
			return runsCode || strings.Contains(arguments, path.Base(t.now[saved]))
		})
	}
	if m.Role != agent.RoleTool || !agent.Succeeded([]byte(m.Text)) {
		return
	}
	var args struct{ Content, Path string }
	var moved struct{ From, To string }
	_ = json.Unmarshal([]byte(m.Call.Arguments), &args) // another tool's arguments may have other types
	switch tool {
	case "memory_store":
		content := strings.TrimSpace(args.Content)
		t.authors[content] = append(t.authors[content], t.speakers[m.Turn])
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
func (t *trace) files(q store.Queries, folders store.Folders) ([]store.SentFile, error) {
	named, err := folders.Attachments(t.session)
	if err != nil {
		return nil, fmt.Errorf("%w in %s: %w", store.ErrFilesRemain, t.session, err)
	}
	var files []store.SentFile
	for i, file := range slices.Concat(t.saved, named) {
		if file.Session, file.Person = t.session, t.speakers[file.Turn]; file.Talk != 0 {
			if _, err := store.Found(q.Row(`SELECT person FROM talk WHERE session = $1 AND id = $2`, t.session, file.Talk).Scan(&file.Person)); err != nil {
				return nil, err
			}
		}
		if i >= len(t.saved) && !t.cameWithLostMessage(file, folders.Shared(t.session)) {
			continue
		}
		if file.FileContent, err = folders.Content(t.session, cmp.Or(t.now[file.Path], file.Path)); err != nil {
			return nil, fmt.Errorf("%w in %s: %w", store.ErrFilesRemain, t.session, err)
		}
		if t.untouched[file.Path] && file.SHA256 != "" && !folders.Shared(t.session) { // or another chat may have changed it
			if err := folders.NoteOriginal(file); err != nil {
				return nil, fmt.Errorf("%w in %s: %w", store.ErrFilesRemain, t.session, err)
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// cameWithLostMessage judges a file that is named like an attachment, though no message may tell of it.
func (t *trace) cameWithLostMessage(file store.SentFile, sharedFolder bool) bool {
	switch {
	case t.now[file.Path] != "" || t.written[file.Path] || t.hasInput[file.Turn]:
		return false
	case file.Person != "":
		return true
	}
	// With no turn left at all, nothing says how high their ids went.
	return !sharedFolder && (file.Turn <= t.lastTurn || t.lastTurn == 0)
}
