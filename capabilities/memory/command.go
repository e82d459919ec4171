package memory

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	noteRunes      = 300
	maxNoteButtons = 40
)

var (
	removeLabel      = phrase.Phrase{En: "Remove %d", Zh: "删除 %d"}
	adminsOnly       = phrase.Phrase{En: "Only an admin can do that here.", Zh: "只有管理员可以在这里这样做。"}
	helpNotes        = phrase.Phrase{En: "Show, share or remove what I remember here", Zh: "查看、共享或删除我在这里记住的内容"}
	noNotes          = phrase.Phrase{En: "There are no notes here. Ask me to remember something.", Zh: "这里没有笔记。可以让我记住某件事。"}
	chatNotesHeading = phrase.Phrase{En: "Notes of this chat:\n", Zh: "本会话的笔记：\n"}
	ownNotesHeading  = phrase.Phrase{
		En: "Your own notes. Each stays in this private chat until you share it, however old it is. I use a shared one when you write in a group too, where my answer may reveal it.\n",
		Zh: "你的个人笔记。每条笔记（包括以前保存的）在你共享之前只用于本私聊。共享后，你在群里发言时我也会用到它，我的回答可能会透露其内容。\n",
	}
	notesUsage    = phrase.Phrase{En: "Write `/notes`, or `/notes remove`, `/notes share` or `/notes unshare` and a number.", Zh: "请发送 `/notes`，或 `/notes remove`、`/notes share`、`/notes unshare` 加编号。"}
	noteUnknown   = phrase.Phrase{En: "There is no such note here. `/notes` lists them.", Zh: "这里没有这条笔记。`/notes` 可查看列表。"}
	removedByHand = phrase.Phrase{En: "Note %d is removed.\n\n", Zh: "已删除笔记 %d。\n\n"}
	noteShared    = phrase.Phrase{En: "Note %d is shared: it follows you into groups.\n\n", Zh: "已共享笔记 %d：你在群里发言时也会生效。\n\n"}
	noteUnshared  = phrase.Phrase{En: "Note %d stays in this private chat.\n\n", Zh: "笔记 %d 只用于本私聊。\n\n"}
	noteNotOwn    = phrase.Phrase{En: "Only your own notes can be shared, in our private chat. `/notes` lists them there.", Zh: "只能在私聊中共享你的个人笔记。在私聊中发送 `/notes` 可查看列表。"}
	sharedMark    = phrase.Phrase{En: " (shared)", Zh: "（已共享）"}
	shareLabel    = phrase.Phrase{En: "Share %d", Zh: "共享 %d"}
	unshareLabel  = phrase.Phrase{En: "Unshare %d", Zh: "取消共享 %d"}
)

// command is what /notes works with.
type command struct {
	store Store
	gate  *capabilities.Gate
}

// notesCommand is "/notes", or "/notes remove|restore|share|unshare ID", which is what its buttons say.
func (c command) notesCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	notes, err := c.store.listNotes(ctx, in.Caller())
	if err != nil || len(args) == 0 {
		return noteList(in, notes), err
	}
	verb := strings.ToLower(args[0])
	if verb == "restore" && len(args) == 2 {
		return c.restoreNote(ctx, in, args[1])
	}
	if len(args) != 2 || !slices.Contains([]string{"remove", "forget", "delete", "share", "unshare"}, verb) {
		return in.Say(notesUsage), nil
	}
	i := slices.IndexFunc(notes, func(n Note) bool { return strconv.FormatInt(n.ID, 10) == args[1] })
	switch sharing := verb == "share" || verb == "unshare"; {
	case sharing && (!in.At.Private || i >= 0 && !notes[i].Personal):
		return in.Say(noteNotOwn), nil
	case i < 0:
		return in.Say(noteUnknown), nil
	case sharing:
		return c.shareNote(ctx, in, notes, i, verb == "share")
	}
	note := notes[i]
	if may, err := c.mayRemove(ctx, in, note); !may {
		return in.Say(adminsOnly), err
	}
	_, err = c.store.removeNote(ctx, in.Caller(), note.ID)
	reply := noteList(in, slices.Delete(notes, i, i+1))
	reply.Markdown = removedByHand.In(in.From.Language, note.ID) + reply.Markdown
	return reply, err
}

// restoreNote brings back a note that the model removed after outside text.
func (c command) restoreNote(ctx context.Context, in bots.Received, number string) (bots.Reply, error) {
	if may, err := c.mayRemove(ctx, in, Note{Personal: in.At.Private}); !may {
		return in.Say(adminsOnly), err
	}
	id, _ := strconv.ParseInt(number, 10, 64) // no note has the id zero
	if restored, err := c.store.restoreNote(ctx, in.Caller(), id); !restored {
		return in.Say(noteUnknown), err
	}
	return c.notesCommand(ctx, in, nil)
}

// shareNote shares the ith of the listed notes, or takes that back. No tool does, so no text that the model reads can.
func (c command) shareNote(ctx context.Context, in bots.Received, notes []Note, i int, shared bool) (bots.Reply, error) {
	if found, err := c.store.shareNote(ctx, in.Caller(), notes[i].ID, shared); !found {
		return in.Say(noteUnknown), err
	}
	done := noteUnshared
	if notes[i].Shared = shared; shared {
		done = noteShared
	}
	reply := noteList(in, notes)
	reply.Markdown = done.In(in.From.Language, notes[i].ID) + reply.Markdown
	return reply, nil
}

// mayRemove is true of a person's own note, of an admin, and of whoever could have the model forget the note.
func (c command) mayRemove(ctx context.Context, in bots.Received, note Note) (bool, error) {
	if note.Personal || in.From.Admin {
		return true, nil
	}
	usable, err := c.gate.Skills(ctx, in.Caller())
	return slices.ContainsFunc(usable, func(s skills.Status) bool { return slices.Contains(s.Groups, groupName) }), err
}

func noteList(in bots.Received, notes []Note) bots.Reply {
	reply, language := in.Say(noNotes), in.From.Language
	reply.Replaces = string(in.Pressed)
	var sections []string
	for i, note := range notes {
		switch first := i == 0 || note.Personal != notes[i-1].Personal; {
		case first && note.Personal:
			sections = append(sections, ownNotesHeading.In(language))
		case first:
			sections = append(sections, chatNotesHeading.In(language))
		}
		sections[len(sections)-1] += fmt.Sprintf("\n- **%d**: %s", note.ID, phrase.Literal(plaintext.Excerpt(note.Content, noteRunes)))
		if note.Shared {
			sections[len(sections)-1] += sharedMark.In(language)
		}
		if buttons := noteButtons(note, language); len(reply.Buttons)+len(buttons) <= maxNoteButtons {
			reply.Buttons = append(reply.Buttons, buttons...)
		}
	}
	if sections != nil {
		reply.Markdown = strings.Join(sections, "\n\n")
	}
	return reply
}

func noteButtons(note Note, language string) []store.Button {
	button := func(label phrase.Phrase, verb string) store.Button {
		return store.Button{Label: label.In(language, note.ID), Command: fmt.Sprintf("/notes %s %d", verb, note.ID)}
	}
	switch remove := button(removeLabel, "remove"); {
	case note.Shared:
		return []store.Button{button(unshareLabel, "unshare"), remove}
	case note.Personal:
		return []store.Button{button(shareLabel, "share"), remove}
	default:
		return []store.Button{remove}
	}
}
