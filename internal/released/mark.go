// Package released brings what earlier releases stored up to date, where a migration cannot: it traces who
// sent files and stored notes, and makes the results in groups as private as those stored today.
package released

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/text/lazyregexp"
)

// maxShown is the most earlier messages that a release put into a request.
const maxShown = 400

var (
	// savedName matches the name of a file that a result saved: a safe name, with a hash before its ending.
	savedName = lazyregexp.New(`[\pL\pN\pM._-]+-[0-9a-f]{12}(?:\.[\pL\pN\pM_-]+)?`)
	// savedFile finds such a file in a result, also in one that was cut and so is quoted again.
	savedFile = lazyregexp.New(`"path\\?":\\?"(?:downloads|` + sandbox.PrivateName + `/[^/"]+)/(` + savedName().String() + `)`)
)

// Mark gives each old result its source, and moves the files that restricted ones saved.
// No turn may run before it has returned.
func Mark(ctx context.Context, db *store.Store, screen agent.Screen, box *sandbox.Sandbox) error {
	sessions, err := store.Column[agent.SessionID](db.Read(ctx), `SELECT session FROM chats WHERE unmarked`)
	if len(sessions) > 0 {
		slog.Info("marking whose results the groups' histories hold; this is done once", "groups", len(sessions))
	}
	for _, session := range sessions {
		c := &chat{session: session, screen: screen, root: box.For(session), saved: map[string]bool{}, private: map[string]agent.Source{}}
		if err := markChat(ctx, db, session, c.markTurn); err != nil {
			return fmt.Errorf("mark the results in %s: %w", session, err)
		}
	}
	return err
}

// chat is what is known of one group, up to the turn that is being marked.
type chat struct {
	session agent.SessionID
	screen  agent.Screen
	root    *sandbox.Root
	// shown are the latest messages, without their words. A release showed them to every speaker.
	shown []agent.Message
	// saved holds the names of the files that results have saved, and private the sources of those that are restricted.
	saved   map[string]bool
	private map[string]agent.Source
}

func (c *chat) markTurn(speaker agent.Speaker, turn []agent.Message) (restricted []int64) {
	marker := agent.Marker{Screen: c.screen, Caller: agent.Caller{Session: c.session, Speaker: speaker}}
	calls := map[string]agent.ToolCall{}
	for i := range turn {
		message := &turn[i]
		switch {
		case message.Role == agent.RoleAssistant:
			marker.Step(message, c.shown, turn[:i], c.resultsOf(message.Calls, turn[i+1:], marker.Caller))
			message.Replay.Transient = message.Replay.Provider != "" // every note of the speaker's was in the request
			for _, call := range message.Calls {
				calls[call.ID] = call
			}
		case message.Role == agent.RoleTool && i > 0:
			call := calls[message.CallID]
			if !refuses(*message, call) {
				message.Source = c.screen.SourceOf(marker.Caller, call.Name)
			}
			c.moveFiles(message, marker.Caller)
			marker.Result(message, turn[:i], c.sourcesNamedIn(call.Arguments+message.Text))
		}
		if message.Role == agent.RoleTool && !message.VisibleTo(c.screen, marker.Caller.Anyone()) {
			restricted = append(restricted, message.ID)
		}
	}
	for _, message := range turn {
		c.shown = append(c.shown, agent.Message{Role: message.Role, Source: message.Source, DrawsOn: message.DrawsOn})
	}
	c.shown = c.shown[max(0, len(c.shown)-maxShown):]
	return restricted
}

// resultsOf stands for the results of the calls that ran, which their speaker may have lost the right to make since.
func (c *chat) resultsOf(calls []agent.ToolCall, later []agent.Message, caller agent.Caller) (results []agent.Message) {
	for _, call := range calls {
		if i := slices.IndexFunc(later, func(m agent.Message) bool { return m.CallID == call.ID }); i < 0 || !refuses(later[i], call) {
			results = append(results, agent.Message{Role: agent.RoleTool, Source: c.screen.SourceOf(caller, call.Name)})
		}
	}
	return results
}

// refuses reports whether a result is a release's refusal of a call, which has then fetched nothing.
// One for invalid arguments does not count: its speaker had the tool, and so the arguments are as private as its results.
func refuses(result agent.Message, call agent.ToolCall) bool {
	reason, refused := strings.CutPrefix(result.Text, `{"ok":false,"error":"`+call.Name+" was not called")
	return refused && !strings.HasPrefix(reason, ": invalid arguments")
}

// moveFiles moves the files that a restricted result saved, and has results name their new places.
// The first result that names a file is the one that saved it.
func (c *chat) moveFiles(result *agent.Message, caller agent.Caller) {
	for _, match := range savedFile().FindAllStringSubmatch(result.Text, -1) {
		name := match[1]
		if !c.saved[name] && !c.screen.MaySee(caller.Anyone(), result.Source) {
			c.private[name] = result.Source
		}
		c.saved[name] = true
		source, private := c.private[name]
		if !private {
			continue
		}
		from, to := path.Join("downloads", name), path.Join(sandbox.PrivateFolder(source), name)
		if err := c.root.Move(from, to); err != nil && !errors.Is(err, sandbox.ErrNotFound) {
			slog.Warn("a private result's file stays open to its group; delete it by hand", "session", c.session, "path", from, "error", err)
			continue
		}
		result.Text, result.Images = strings.ReplaceAll(result.Text, from, to), slices.Clone(result.Images)
		for i, image := range result.Images {
			if image.Path == from {
				result.Images[i].Path = to
			}
		}
	}
}

// sourcesNamedIn returns the sources of the private files that a text names.
func (c *chat) sourcesNamedIn(text string) (sources []agent.Source) {
	for _, name := range savedName().FindAllString(text, -1) {
		if source, private := c.private[name]; private {
			sources = append(sources, source)
		}
	}
	return sources
}
