package chat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature/destination"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	maxPostBytes = 16 << 10
	maxPostFiles = 10
	// maxPostFileBytes is what a post's files may hold together. They are queued in one commit.
	maxPostFileBytes = 30 << 20
)

var (
	willPost    = phrase.Phrase{En: "I will post this in your name to %s, where I cannot take it back:", Zh: "我将以你的名义把以下内容发到%s，发出后无法撤回："}
	withFiles   = phrase.Phrase{En: "With these files:", Zh: "附带以下文件："}
	fileLine    = phrase.Phrase{En: "\n- %s (%d bytes)", Zh: "\n- %s（%d 字节）"}
	postHeading = phrase.Phrase{En: "From %s:", Zh: "来自 %s："}
	postLost    = phrase.Phrase{En: "Your post may not have reached %s.", Zh: "你的消息可能未送达%s。"}
	fileLost    = phrase.Phrase{En: "This file may not have reached %s.", Zh: "此文件可能未送达%s。"}
)

type sendArgs struct {
	To    string   `json:"to" jsonschema:"a session id from chat_list"`
	Text  string   `json:"text" jsonschema:"Markdown, exactly as it is to be posted"`
	Files []string `json:"files,omitempty" jsonschema:"paths among this chat's files"`
}

type sent struct {
	To   agent.SessionID `json:"to"`
	Note string          `json:"note"`
}

// post is all that a call of chat_send would deliver.
type post struct {
	caller agent.Caller
	to     destination.Chat
	text   string
	files  []postedFile
}

type postedFile struct {
	path    string
	content []byte
}

func (s *service) sendEffect(ctx context.Context, _ agent.Caller, arguments json.RawMessage) capabilities.Effect {
	return capabilities.Effect{Kind: capabilities.ActsElsewhere, Yields: capabilities.OwnWords, Confirm: func(caller agent.Caller) (capabilities.Confirmation, error) {
		var args sendArgs
		if err := capabilities.DecodeArguments(arguments, &args); err != nil {
			return capabilities.Confirmation{}, err
		}
		p, err := s.prepare(ctx, caller, args)
		return p.confirmation(), err
	}}
}

func (s *service) send(ctx context.Context, caller agent.Caller, args sendArgs) (sent, error) {
	p, err := s.prepare(ctx, caller, args)
	if err := cmp.Or(err, p.confirmation().Check(ctx)); err != nil {
		return sent{}, err
	}
	err = s.host.Store.Write(ctx, func(t *store.Tx) error { return t.Enqueue(p.messages()...) })
	return sent{p.to.Session, "It is on its way. If it cannot be delivered, this chat is told."}, capabilities.Unavailable("queue the message", err, "session", caller.Session)
}

func (s *service) prepare(ctx context.Context, caller agent.Caller, args sendArgs) (p post, err error) {
	p = post{caller: caller, text: strings.TrimSpace(args.Text)}
	if p.text == "" && len(args.Files) == 0 || len(p.text) > maxPostBytes {
		return p, fmt.Errorf("text must have between 1 and %d bytes: send a longer one as a file", maxPostBytes)
	}
	if len(args.Files) > maxPostFiles {
		return p, fmt.Errorf("a post has %d files at most", maxPostFiles)
	}
	if p.to, err = s.destinations.Find(ctx, caller, args.To); err != nil {
		return p, err
	}
	root, room := s.host.Files(caller), int64(maxPostFileBytes)
	for _, name := range args.Files {
		content, err := readFile(root, name, min(room, cmp.Or(caller.MaxSendBytes, room)))
		if err != nil {
			return p, fmt.Errorf("%.200q: %w", name, err)
		}
		p.files, room = append(p.files, postedFile{name, content}), room-int64(len(content))
	}
	return p, s.host.Sandbox.CheckRoomToQueue(maxPostFileBytes - room)
}

func readFile(root *sandbox.Root, name string, limit int64) ([]byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size() == 0 {
		return nil, errors.New("the file is empty, and chat platforms refuse empty files")
	} else if file.Size() > limit {
		return nil, fmt.Errorf("%w: it has %d bytes, and the post has room for %d more", sandbox.ErrTooLarge, file.Size(), limit)
	}
	content := make([]byte, file.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return nil, errors.New("the file could not be read whole: try again")
	}
	return content, nil
}

// confirmation shows the Markdown as it is written, so that every link's address can be read.
func (p post) confirmation() (c capabilities.Confirmation) {
	language := p.caller.Speaker.Language
	c.Shows = willPost.In(language, p.to.In(language))
	if p.text != "" {
		c.Shows += "\n\n" + phrase.Block(phrase.Visible(p.text))
	}
	if len(p.files) > 0 {
		c.Shows += "\n\n" + withFiles.In(language) + "\n"
	}
	for _, file := range p.files {
		c.Shows += fileLine.In(language, phrase.Code(phrase.Visible(file.path)), len(file.content))
		c.Contents += fmt.Sprintf("%x", sha256.Sum256(file.content))
	}
	return c
}

// messages each name the speaker. If one cannot be delivered, the speaker's own chat is told.
func (p post) messages() []store.Outgoing {
	speaker, home := p.caller.Speaker, p.caller.ChatSession()
	heading, to := postHeading.In(speaker.Language, phrase.Code(bots.Label(speaker))), p.to.In(speaker.Language)
	text := store.Outgoing{
		Session: p.to.Session, Markdown: strings.TrimSpace(heading + "\n\n" + p.text), Origin: store.Origin{Speaker: speaker.ID, Language: speaker.Language},
		Fallback: &store.Fallback{Session: home, Markdown: postLost.In(speaker.Language, to)},
	}
	messages := []store.Outgoing{text}
	for _, file := range p.files {
		message := store.Outgoing{Session: text.Session, Markdown: heading, File: path.Base(file.path), Content: file.content, Origin: text.Origin}
		if p.caller.OneToOne { // a fallback brings the file along, which a group was not meant to get
			message.Fallback = &store.Fallback{Session: home, Markdown: fileLost.In(speaker.Language, to)}
		}
		messages = append(messages, message)
	}
	return messages
}
