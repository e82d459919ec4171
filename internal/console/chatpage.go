package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/bots/webchat"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/store"
)

// chatRoster admits the operators to the chat page, as members unless console.admins names them.
func chatRoster(c *config.Config) (roster bots.Roster) {
	for _, operator := range append([]string{ShellOperator}, c.Console.Operators...) {
		if roster.Allow = append(roster.Allow, webchat.UserOf(operator)); slices.Contains(c.Console.Admins, operator) {
			roster.Admins = append(roster.Admins, webchat.UserOf(operator))
		}
	}
	return roster
}

// ownChat is the signed-in operator's chat under one profile. No address leads to anyone else's.
type ownChat struct {
	Session agent.SessionID
	// Profile is the config.Profile's Key, or empty.
	Profile string
}

func (v *visit) ownChat() (ownChat, error) {
	key := v.query("profile")
	if key != "" && !slices.ContainsFunc(v.ops.Config.Profiles, func(p config.Profile) bool { return p.Key() == key }) {
		return ownChat{}, &refusal{http.StatusNotFound, v.t("Not found"), v.t("This profile is no longer in the config.")}
	}
	return ownChat{agent.NewSessionID(webchat.Platform, webchat.UserOf(v.operator), key), key}, nil
}

func (v *visit) speaker() (agent.Speaker, error) {
	name, err := v.db().personName(v.ctx, v.operator)
	return agent.Speaker{ID: webchat.UserOf(v.operator), Name: cmp.Or(name, "Operator"), Language: v.lang.code}, err
}

// conversation is a page of a chat's messages, oldest first.
type conversation struct {
	ownChat
	// Messages have no Kind where the browser already has their Version.
	Messages []webchat.Message
	// Older is the address of the messages before these. Past says that later ones are on another page.
	Older string
	Past  bool
	// Working is set while an answer is on its way, and Stoppable while a turn is open.
	Working, Stoppable bool
}

func (v *visit) conversation() (c conversation, err error) {
	if c.ownChat, err = v.ownChat(); err != nil {
		return c, err
	}
	// The work is read first, so that an answer is never missing beside a chat that seems idle.
	if c.Working, c.Stoppable, err = v.db().workIn(v.ctx, c.Session); err != nil {
		return c, err
	}
	before, known := number(v.query("before")), strings.Split(v.query("have"), ",")
	versions, err := v.console.chat.Versions(v.ctx, c.Session, before, pageSize+1)
	if c.Past = before != 0; len(versions) > pageSize {
		versions = versions[1:]
		c.Older = v.console.link("/chat", "profile", c.Profile, "before", fmt.Sprint(versions[0].ID))
	}
	for _, message := range versions {
		if !slices.Contains(known, fmt.Sprint(message.ID, ".", message.Version)) {
			if message, err = v.console.chat.Message(v.ctx, c.Session, message.ID); errors.Is(err, webchat.ErrGone) {
				err = nil
				continue
			} else if err != nil {
				return c, err
			}
		}
		c.Messages = append(c.Messages, message)
	}
	return c, err
}

// workIn reports whether a message or an answer of a session is on its way, and whether it has an open turn.
// A side turn does not count: it has a message and a Stop button of its own.
func (s queries) workIn(ctx context.Context, session agent.SessionID) (working, open bool, err error) {
	err = s.Read(ctx).Row(`SELECT
		EXISTS (SELECT 1 FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = 0)
			OR EXISTS (SELECT 1 FROM turns WHERE session = $1 AND ended_at = 0 AND wait_until = 0 AND NOT side)
			OR EXISTS (SELECT 1 FROM outbox WHERE session = $1 AND done_at = 0),
		EXISTS (SELECT 1 FROM turns WHERE session = $1 AND ended_at = 0 AND NOT side)`, session).Scan(&working, &open)
	return working, open, err
}

// toolPanel is what the model is offered in a chat right now.
type toolPanel struct {
	Admin bool
	Count int
	// Always are the tools that need no skill.
	Always       []capabilities.ToolStatus
	Open, Closed []panelSkill
}

type panelSkill struct {
	skills.Status
	Tools []capabilities.ToolStatus
}

func (v *visit) toolPanel(session agent.SessionID) (panel toolPanel, err error) {
	speaker, _, err := v.console.runtime().Standing(v.ctx, session, true, webchat.UserOf(v.operator))
	if err != nil {
		return panel, err
	}
	caller := agent.Caller{Session: session, Speaker: speaker, Private: true, OneToOne: true}
	all, skillsErr := v.console.gate.Skills(v.ctx, caller)
	tools, err := v.console.gate.Explain(v.ctx, caller)
	tools = slices.DeleteFunc(tools, func(tool capabilities.ToolStatus) bool { return !tool.Visible })
	panel = toolPanel{Admin: speaker.Admin, Count: len(tools), Always: slices.Clone(tools)}
	for _, skill := range all {
		if skill.State == skills.Off {
			panel.Closed = append(panel.Closed, panelSkill{Status: skill})
			continue
		}
		opens := func(tool capabilities.ToolStatus) bool { return slices.Contains(skill.Groups, tool.Group) }
		own := slices.DeleteFunc(slices.Clone(tools), func(tool capabilities.ToolStatus) bool { return !opens(tool) })
		panel.Open, panel.Always = append(panel.Open, panelSkill{skill, own}), slices.DeleteFunc(panel.Always, opens)
	}
	return panel, errors.Join(skillsErr, err)
}

func ownChatPage(v *visit) (err error) {
	page := struct {
		conversation
		Tools    toolPanel
		Profiles []config.Profile
		// MessageID makes a second sending of the form harmless.
		MessageID                        string
		MaxFiles, MaxFileBytes, MaxBytes int
	}{Profiles: v.ops.Config.Profiles, MessageID: rand.Text(), MaxFiles: maxUploads, MaxFileBytes: webchat.MaxFileBytes, MaxBytes: maxUploadBytes}
	if page.conversation, err = v.conversation(); err != nil {
		return err
	}
	if page.Tools, err = v.toolPanel(page.Session); err != nil {
		return err
	}
	return v.render("chatpage", "chat", v.t("Chat with the bot"), page)
}

func ownMessages(v *visit) error {
	c, err := v.conversation()
	if err != nil {
		return err
	}
	return v.renderPart("conversation", c)
}

func ownTools(v *visit) error {
	chat, err := v.ownChat()
	if err != nil {
		return err
	}
	panel, err := v.toolPanel(chat.Session)
	if err != nil {
		return err
	}
	return v.renderPart("toolPanel", panel)
}

// inOwnChat makes an action of the chat page. It goes on to its end even if the browser leaves.
func inOwnChat(act func(v *visit, session agent.SessionID, from agent.Speaker) error) handler {
	return func(v *visit) error {
		chat, err := v.ownChat()
		if err != nil {
			return err
		}
		from, err := v.speaker()
		if err != nil {
			return err
		}
		v.ctx = context.WithoutCancel(v.ctx)
		if err := act(v, chat.Session, from); err != nil {
			return err
		}
		http.Redirect(v.w, v.r, v.console.link("/chat", "profile", chat.Profile), http.StatusSeeOther)
		return nil
	}
}

func pressInChat(v *visit, session agent.SessionID, from agent.Speaker) error {
	_, err := v.console.chat.Press(v.ctx, session, from, number(v.query("message")), v.query("command"))
	if errors.Is(err, webchat.ErrGone) {
		return v.tooLate()
	}
	return err
}

func stopInChat(v *visit, session agent.SessionID, from agent.Speaker) error {
	return v.console.chat.Stop(v.ctx, session, from)
}

// ownFile sends a message's file. Only a picture may be shown, since any other file could act as the console.
func ownFile(v *visit) error {
	chat, err := v.ownChat()
	if err != nil {
		return err
	}
	message, err := v.console.chat.Message(v.ctx, chat.Session, number(v.query("message")))
	i := slices.IndexFunc(message.Files, func(file webchat.File) bool { return file.Ref == v.query("ref") })
	var content io.Reader
	if i >= 0 {
		content, err = v.console.chat.OpenFile(v.ctx, message.Files[i].Ref)
	}
	if errors.Is(err, webchat.ErrGone) || i < 0 && err == nil {
		return &refusal{http.StatusNotFound, v.t("Not found"), v.t("The chat page no longer keeps this file. It may still be among the chat's files.")}
	} else if err != nil {
		return err
	}
	file, mediaType := message.Files[i], "application/octet-stream"
	if file.IsPicture() {
		mediaType = file.MediaType
	}
	v.startDownload(file.Name, mediaType)
	v.w.Header().Set("Content-Length", fmt.Sprint(file.Size))
	_, _ = io.Copy(v.w, content) // by the length, the browser sees that a part is missing
	return nil
}

// pruneChats applies the retention of history and attachments to what the chat page keeps.
func (c *Console) pruneChats(ctx context.Context) {
	settings := c.config.Load()
	limit := func(retention time.Duration) time.Time {
		if retention == 0 {
			return time.Time{}
		}
		return time.Now().Add(-retention)
	}
	messages, files := limit(settings.Store.HistoryRetention), limit(settings.Files.AttachmentRetention)
	if messages.IsZero() && files.IsZero() {
		return
	}
	if err := c.chat.Prune(ctx, messages, files); err != nil && ctx.Err() == nil {
		slog.Warn("the chat page's old messages were not pruned", "error", err)
	}
}

// chatPageData adds the chat page's tables to the console's own.
func chatPageData(own ...store.Table) store.Data {
	data := webchat.Data
	data.Tables = slices.Concat(data.Tables, own)
	return data
}
