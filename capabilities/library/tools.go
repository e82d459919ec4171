package library

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
	"skillgate/internal/search"
	"skillgate/internal/text/plainjson"
)

const (
	maxResults = 8
	// maxResultBytes is the size of a search's result and of a page, of which envelopeBytes are for all but the text.
	maxResultBytes = 16 << 10
	envelopeBytes  = 800
	// settlePatience is how long a search waits for a process that has just begun to index.
	settlePatience = 3 * time.Second
)

//go:embed skill.md
var skillDocument string

type tools struct {
	*library
	host *feature.Host
}

func (t tools) group() capabilities.Group {
	// A document's links become known, unless the chats can write into the folder.
	yields := capabilities.OutsideLinks
	if isWithin(t.folder.dir, t.config.Files.Dir) {
		yields = capabilities.OutsideText
	}
	reading := func(tool capabilities.Tool) capabilities.Tool {
		return tool.WithEffect(capabilities.InChat, yields).Quoting(agent.QuotesNothing).OnlyReads().SafeToRepeat()
	}
	return capabilities.Group{
		Name: "library_" + t.name,
		Skill: capabilities.Skill{
			ID: "library_" + t.name, Summary: "Answer from documents: " + cmp.Or(t.description, t.name), Chinese: "根据文档回答：" + cmp.Or(t.description, t.name),
			Document: strings.NewReplacer("{name}", t.name, "{description}", t.description).Replace(skillDocument),
		},
		Tools: []capabilities.Tool{
			reading(capabilities.Define(t.name+"_search", "Find the passages of this library that answer a question, best first.", t.search)),
			reading(capabilities.Define(t.name+"_read", "Read a document of this library, a part at a time.", t.read)),
			capabilities.Define(t.name+"_send", "Send a document of this library to this chat.", t.send).
				WithEffect(capabilities.InChat, capabilities.OwnWords).Quoting(agent.QuotesNothing),
		},
	}
}

func roomFor(caller agent.Caller) int {
	return caller.ResultLimit(maxResultBytes) - envelopeBytes
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"a question or a few words; \"quotes\" find a phrase exactly"`
}

type searchResult struct {
	Results []found `json:"results"`
	// Incomplete is set while some files are not searched as they are now.
	Incomplete bool   `json:"incomplete,omitempty"`
	Note       string `json:"note,omitempty"`
	Source     string `json:"source"`
}

type found struct {
	Path string `json:"path"`
	search.Place
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

func (r *searchResult) note(sentence string) { r.Note = strings.TrimSpace(r.Note + " " + sentence) }

func (t tools) search(ctx context.Context, caller agent.Caller, args searchArgs) (searchResult, error) {
	if len(args.Query) > search.MaxQueryBytes {
		return searchResult{}, search.ErrTooLong
	}
	query := search.Parse(args.Query)
	if query.Empty() {
		return searchResult{}, errors.New("query must hold a word or number")
	}
	t.settle(ctx, caller)
	if err := t.folder.check(); err != nil {
		return searchResult{}, fmt.Errorf("the library cannot be searched, as %w; tell the user", err)
	}
	result := searchResult{Results: []found{}, Source: document.Source}
	progress, err := t.index.progress(ctx)
	if err != nil {
		return result, capabilities.Unavailable("reach the library", err, "library", t.name)
	}
	passages := corpus{t.index, t.index.Browse(ctx)}
	hits, err := search.Find(query, passages)
	if err == nil && !query.Literal() {
		hits, err = t.addByMeaning(ctx, caller, args.Query, passages, hits, progress, &result)
	}
	if err == nil {
		err = t.fill(ctx, &result, hits, roomFor(caller))
	}
	if err != nil {
		return result, capabilities.Unavailable("reach the library", err, "library", t.name)
	}
	if result.Incomplete = result.Incomplete || !progress.begun || progress.waiting > 0 || progress.problem != ""; result.Incomplete {
		result.note("The index is incomplete: some files are still being read, so a later search may find more.")
	}
	return result, capabilities.Unavailable("reach the library", t.noteUnread(ctx, &result), "library", t.name)
}

// settle gives the index a moment to catch up. `cap call` runs no indexer, so it does the work itself.
func (t tools) settle(ctx context.Context, caller agent.Caller) {
	if !caller.Operator {
		select {
		case <-t.settled:
		case <-ctx.Done():
		case <-time.After(settlePatience):
			t.settledOnce.Do(func() { close(t.settled) })
		}
		return
	}
	err := t.update(ctx)
	if err == nil && t.embedder != nil {
		err = t.embed(ctx)
	}
	if err != nil {
		slog.Warn("a library's index was not brought up to date", "library", t.name, "error", err)
	}
}

func (t tools) addByMeaning(ctx context.Context, caller agent.Caller, text string, passages corpus, hits []search.Hit[passage], p progress, result *searchResult) ([]search.Hit[passage], error) {
	if t.embedder == nil {
		result.note(search.NoteNoEmbeddings)
		return hits, nil
	}
	model, err := t.host.ModelOf(ctx, caller.ChatSession())
	if err != nil {
		return nil, err
	}
	question, note := t.embedder.Question(ctx, caller, text, model)
	if result.note(note); question == nil {
		return hits, nil
	}
	if p.embedded != t.embedder.Model {
		result.note("The index of meanings is incomplete, so some passages are found only by their words.")
	}
	near, err := passages.nearest(t.embedder.Model, question)
	if errors.Is(err, search.ErrOtherModel) {
		result.note(search.NoteOtherModel)
		return hits, nil
	}
	return search.Merge(hits, near), err
}

// fill takes the best hits whose files are still as they were indexed.
func (t tools) fill(ctx context.Context, result *searchResult, hits []search.Hit[passage], room int) error {
	current := map[string]bool{}
	for _, hit := range hits {
		p := hit.Item
		if _, checked := current[p.path]; !checked {
			indexed, err := t.index.file(ctx, p.path)
			if err != nil {
				return err
			}
			now := t.folder.version(p.path)
			if current[p.path] = now != "" && now == indexed.version; !current[p.path] {
				result.Incomplete = result.Incomplete || now != ""
				signal(t.rescan)
			}
		}
		if !current[p.path] {
			continue
		}
		item := found{Path: p.path, Place: p.Place, Offset: p.Line, Text: strings.TrimSpace(p.Text)}
		if room -= plainjson.Size(item) + 1; room < 0 && len(result.Results) > 0 {
			break
		}
		if result.Results = append(result.Results, item); len(result.Results) == maxResults {
			break
		}
	}
	return nil
}

// noteUnread keeps the model from taking "not found" for "not there".
func (t tools) noteUnread(ctx context.Context, result *searchResult) error {
	var unread int
	err := t.index.Read(ctx).Row(`SELECT COUNT(*) FROM library_files WHERE library = $1 AND problem <> ''`, t.name).Scan(&unread)
	if unread > 0 {
		result.note(fmt.Sprintf("%d file(s) could not be read, or only in part.", unread))
	}
	return err
}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
}

type readResult struct {
	Content    string `json:"content"`
	NextOffset int    `json:"next_offset,omitempty"`
	Note       string `json:"note,omitempty"`
	Source     string `json:"source"`
}

func (t tools) read(ctx context.Context, caller agent.Caller, args readArgs) (readResult, error) {
	if args.Offset < 0 {
		return readResult{}, errors.New("offset cannot be negative")
	}
	text, gap, err := t.currentText(ctx, caller, args.Path)
	if err != nil {
		return readResult{}, err
	}
	result := readResult{Note: gap, Source: document.Source}
	var page strings.Builder
	number, room := 0, roomFor(caller)
	for line := range strings.Lines(text) {
		if number++; number < args.Offset {
			continue
		}
		if room -= plainjson.Size(line) - len(`""`); room < 0 && page.Len() > 0 {
			result.NextOffset = number
			break
		}
		page.WriteString(line)
	}
	if args.Offset > max(number, 1) {
		return readResult{}, fmt.Errorf("offset is past the end: the file has %d line(s)", number)
	}
	result.Content = page.String()
	return result, nil
}

// currentText takes a file's words from the index if that has them, which spares converting it again.
func (t tools) currentText(ctx context.Context, caller agent.Caller, path string) (text, gap string, err error) {
	file, path, err := t.folder.openTyped(path)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	indexed, err := t.index.file(ctx, path)
	if err == nil && indexed.version == versionOf(file.Size(), file.ModTime()) {
		if text, err = t.index.text(ctx, path); text != "" {
			return text, indexed.problem, capabilities.Unavailable("reach the library", err, "library", t.name)
		}
	}
	if err != nil {
		return "", "", capabilities.Unavailable("reach the library", err, "library", t.name)
	}
	return t.folder.text(ctx, child.PersonOf(caller), path, file)
}

type sendArgs struct {
	Path string `json:"path"`
}

type sendResult struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (t tools) send(ctx context.Context, caller agent.Caller, args sendArgs) (sendResult, error) {
	file, path, err := t.folder.openTyped(args.Path)
	if err != nil {
		return sendResult{}, err
	}
	defer file.Close()
	return sendResult{Path: path, Bytes: file.Size()}, feature.SendFile(ctx, t.host.Store, t.host.Sandbox, caller, file, path, "")
}
