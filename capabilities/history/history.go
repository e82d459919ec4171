// Package history keeps the talk of the groups that the bot listens to, and has the group
// cap_history, which searches and reads what was said in the caller's own session, or in one of their groups.
package history

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const (
	maxSpeakerRunes = 200
	groupName       = "cap_history"
	maxHits         = 20
	// aroundCount is how many messages are read on each side of one.
	aroundCount = 10
	latestCount = 50
	pageCount   = 300
)

//go:embed skill.md
var document string

// Options is what the group works with.
type Options struct {
	Store *store.Store
	// Zone is that of all times, unless the caller has its own.
	Zone *time.Location
	// SaveFiles downloads the files of kept talk into the session's folder. It says what became
	// of each, and returns those that are pictures. Its errors are shown to the model.
	SaveFiles func(ctx context.Context, caller agent.Caller, talk Entry) (outcomes []string, pictures []agent.Image, err error)
	// Groups, if set, lets a private chat read its person's groups.
	Groups Groups
	// Embedder, if set, returns what embeds the chats, or nil. It needs ModelOf.
	Embedder func() *search.Embedder
	ModelOf  func(ctx context.Context, session agent.SessionID) (config.Model, error)
}

type history struct {
	Options
	store Store
}

// New returns the group.
func New(options Options) capabilities.Group {
	h := history{options, Store{options.Store}}
	return capabilities.Group{
		Name:  groupName,
		Skill: capabilities.Skill{ID: "cap_history", Summary: "Search and read this chat's past talk", Document: document, Chinese: "搜索和阅读本会话以往的内容"},
		Tools: []capabilities.Tool{
			capabilities.Define("history_search", "Find this chat's past messages, best first.", h.search).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesHistory).OnlyReads().SafeToRepeat(),
			capabilities.Define("history_read", "Read this chat's messages in order: a span of time, those around one, or with no arguments the latest.", h.read).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesHistory).OnlyReads().SafeToRepeat(),
			capabilities.Define("history_fetch_files", "Download the files of a group message that was not addressed to you.", h.fetchFiles).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesAnyFile).SafeToRepeat(),
		},
	}
}

type searchArgs struct {
	Query   string `json:"query" jsonschema:"a question or a few words; \"quotes\" find a phrase exactly"`
	Since   string `json:"since,omitempty" jsonschema:"2030-01-31 or 2030-01-31T09:00, in the chat's time zone"`
	Until   string `json:"until,omitempty" jsonschema:"like since; a date includes that day"`
	Speaker string `json:"speaker,omitempty" jsonschema:"a name or id; assistant is you"`
	Order   string `json:"order,omitempty" jsonschema:"newest: only messages with all the words, newest first"`
	Chat    string `json:"chat,omitempty" jsonschema:"only in a private chat: the title or id of one of the user's groups or topics"`
}

type searchResult struct {
	// Chat is set if the hits are another chat's. Erasing there finds the result by it.
	Chat agent.SessionID `json:"chat,omitempty"`
	Note string          `json:"note"`
	Hits []message       `json:"hits"`
	// More is set if other messages match too.
	More bool `json:"more,omitempty"`
}

func (h history) search(ctx context.Context, caller agent.Caller, args searchArgs) (searchResult, error) {
	if len(args.Query) > search.MaxQueryBytes {
		return searchResult{}, search.ErrTooLong
	} else if utf8.RuneCountInString(args.Speaker) > maxSpeakerRunes {
		return searchResult{}, fmt.Errorf("speaker may have %d characters", maxSpeakerRunes)
	}
	newest := strings.EqualFold(args.Order, "newest")
	if !newest && args.Order != "" && !strings.EqualFold(args.Order, "best") {
		return searchResult{}, errors.New("order must be best or newest")
	}
	view := h.viewFor(caller)
	span, err := parseSpan(args.Since, args.Until, view.zone)
	if err != nil {
		return searchResult{}, err
	}
	from, err := h.source(ctx, caller, args.Chat)
	if err != nil {
		return searchResult{}, err
	}
	if span.Since.Before(from.earliest) {
		span.Since = from.earliest
	}
	asked := Search{Words: args.Query, Speaker: strings.TrimSpace(args.Speaker), Span: span, Limit: maxHits + 1}
	var entries []Entry
	var note string
	if newest {
		entries, err = h.store.newest(ctx, from, asked)
	} else {
		entries, note, err = h.best(ctx, caller, from, asked)
	}
	for _, entry := range entries {
		if err == nil && entry.topic != "" {
			err = h.store.noteReader(ctx, caller.Session, entry.topic)
		}
	}
	if err != nil {
		return searchResult{}, forModel(err)
	}
	query := search.Parse(args.Query)
	hits := view.fit(entries[:min(len(entries), maxHits)], func(entry Entry) string { return query.Excerpt(entry.Text, excerptRunes) })
	result := searchResult{Chat: from.other, Note: dataNote, Hits: hits, More: len(hits) < len(entries)}
	switch {
	case len(entries) == 0:
		result.Note = "No message matches. Try fewer or other words, or history_read."
	case result.More && newest:
		result.Note += " For older hits, search again with until."
	}
	if from.moreTopics {
		result.Note += fmt.Sprintf(" Only the group's %d latest topics were searched.", maxTopics)
	}
	result.Note = strings.TrimSpace(result.Note + from.note(view) + " " + note)
	return result, nil
}

type readArgs struct {
	Since  string `json:"since,omitempty" jsonschema:"2030-01-31 or 2030-01-31T09:00, in the chat's time zone"`
	Until  string `json:"until,omitempty" jsonschema:"like since; a date includes that day"`
	Around string `json:"around,omitempty" jsonschema:"a message's id: read it whole, with its neighbours"`
	From   string `json:"from,omitempty" jsonschema:"a next_id, to go on"`
	Chat   string `json:"chat,omitempty" jsonschema:"as for history_search"`
}

type readResult struct {
	Chat     agent.SessionID `json:"chat,omitempty"`
	Note     string          `json:"note"`
	Messages []message       `json:"messages"`
	NextID   string          `json:"next_id,omitempty"`
}

func (h history) read(ctx context.Context, caller agent.Caller, args readArgs) (readResult, error) {
	view := h.viewFor(caller)
	from, err := h.source(ctx, caller, args.Chat)
	if err != nil {
		return readResult{}, err
	}
	view.room -= len(from.topicsNote())
	if args.Around != "" {
		messages, err := h.readAround(ctx, from, args.Around, view)
		return readResult{Chat: from.other, Note: dataNote + from.note(view), Messages: messages}, forModel(err)
	}
	span, err := parseSpan(args.Since, args.Until, view.zone)
	if err != nil {
		return readResult{}, err
	}
	page := Page{Span: span, Earliest: from.earliest, Limit: pageCount + 1}
	if args.From != "" {
		if page.From, err = parseEntryID(args.From); err != nil {
			return readResult{}, forModel(err)
		}
	} else if span.Since.IsZero() {
		page.Backward, page.Limit = true, latestCount
	}
	entries, err := h.store.ReadHistory(ctx, from.session, page)
	if err != nil {
		return readResult{}, forModel(err)
	}
	result := readResult{Chat: from.other, Note: dataNote, Messages: view.fit(entries[:min(len(entries), pageCount)], beginning)}
	if len(result.Messages) < len(entries) {
		result.NextID = entries[len(result.Messages)].ID.String()
	} else if len(entries) == 0 {
		result.Note = "Nothing is stored for that time."
	}
	result.Note += from.note(view) + from.topicsNote()
	return result, nil
}

// readAround gives up the farthest neighbours until the rest fit.
func (h history) readAround(ctx context.Context, from source, typed string, view view) ([]message, error) {
	id, err := parseEntryID(typed)
	if err != nil {
		return nil, err
	}
	before, err := h.store.ReadHistory(ctx, from.session, Page{From: id, Earliest: from.earliest, Backward: true, Limit: aroundCount + 1})
	if err != nil {
		return nil, err
	}
	after, err := h.store.ReadHistory(ctx, from.session, Page{From: id, Earliest: from.earliest, Limit: aroundCount + 1})
	if err != nil || len(before) == 0 || len(after) == 0 {
		return nil, cmp.Or(err, ErrNoEntry)
	}
	before, middle := before[:len(before)-1], after[0].ID
	text := func(entry Entry) string {
		if entry.ID == middle {
			return plaintext.Clip(entry.Text, view.room/utf8.UTFMax)
		}
		return beginning(entry)
	}
	for reach := aroundCount; ; reach-- {
		entries := slices.Concat(before[max(0, len(before)-reach):], after[:min(len(after), reach+1)])
		if messages := view.fit(entries, text); len(messages) == len(entries) {
			return messages, nil
		}
	}
}

type fetchArgs struct {
	ID   string `json:"id" jsonschema:"the message's id, such as t12"`
	Chat string `json:"chat,omitempty" jsonschema:"as for history_search"`
}

type fetchResult struct {
	Files    []string `json:"files"`
	pictures []agent.Image
}

func (r fetchResult) Pictures() []agent.Image { return r.pictures }

func (h history) fetchFiles(ctx context.Context, caller agent.Caller, args fetchArgs) (result fetchResult, err error) {
	id, err := parseEntryID(args.ID)
	if err != nil {
		return result, forModel(err)
	}
	from, err := h.source(ctx, caller, args.Chat)
	if err != nil {
		return result, err
	}
	entries, err := h.store.ReadHistory(ctx, from.session, Page{From: id, Earliest: from.earliest, Limit: 1})
	if err != nil {
		return result, forModel(err)
	}
	if len(entries) == 0 || len(entries[0].Attachments) == 0 {
		return result, errors.New("that message has no files to download; those sent to you are saved in that chat, under the path in its text")
	}
	result.Files, result.pictures, err = h.SaveFiles(ctx, caller, entries[0])
	return result, err
}

// forModel words an error of the store for the model.
func forModel(err error) error {
	switch {
	case errors.Is(err, ErrNoEntry):
		return errors.New("this chat's history has no message with that id: use one from history_search or history_read, such as m12 or t7, with the chat that it or its result names")
	case errors.Is(err, ErrNoWords):
		return errors.New("query, and speaker if given, must hold a word or number; history_read takes a span of time without words")
	}
	return capabilities.Unavailable("read the history", err)
}
