package faketelegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"skillgate/internal/testkit/fake"
)

var (
	botUser        = &models.User{ID: BotID, IsBot: true, FirstName: "Skillgate", Username: BotUsername}
	leadingCommand = regexp.MustCompile(`^/\w+(@\w+)?`)
)

type chat struct {
	id, name  string
	messages  []*stored // a message's id is its index plus one
	sent      []*stored // the bot's
	topics    []int
	members   []string
	botAdmin  bool
	adminBots []string
	draft     string
	blocked   bool
	movedTo   int64
	changed   fake.Signal
}

// stored is a message, a person's or the bot's.
type stored struct {
	id, thread int
	from       *models.User
	content
	file     *fake.File
	fileID   string
	deleted  bool
	reaction string
	// commands has the data of every button so far, by label: a client may show a stale one.
	commands map[string]string
}

// content is the part of a message that an edit replaces.
type content struct {
	text, markup string
	buttons      []models.InlineKeyboardButton
}

// chat needs s.mu. Every id names a chat that the bot is in.
func (s *Server) chat(id string) *chat {
	if s.chats[id] == nil {
		s.chats[id] = &chat{id: id}
	}
	return s.chats[id]
}

func (c *chat) private() bool { return !strings.HasPrefix(c.id, "-") }

func (c *chat) add(m *stored) *stored {
	c.messages = append(c.messages, m)
	m.id = len(c.messages)
	return m
}

func (c *chat) find(number int) *stored {
	if number < 1 || number > len(c.messages) || c.messages[number-1].deleted {
		return nil
	}
	return c.messages[number-1]
}

// idOf is "<chat>:<message_id>", since each chat counts its messages from one.
func (c *chat) idOf(m *stored) string { return c.id + ":" + strconv.Itoa(m.id) }

func numberIn(id string) int { return int(integer(id[strings.LastIndex(id, ":")+1:])) }

func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// wire returns a message as the Bot API shows it.
func (c *chat) wire(m *stored) *models.Message {
	out := &models.Message{
		ID: m.id, From: m.from, Date: int(time.Now().Unix()), MessageThreadID: m.thread, IsTopicMessage: m.thread != 0,
		Chat: models.Chat{ID: integer(c.id), Type: models.ChatTypeSupergroup, Title: cmp.Or(c.name, "Group"), IsForum: len(c.topics) > 0},
	}
	if c.private() {
		out.Chat = models.Chat{ID: out.Chat.ID, Type: models.ChatTypePrivate}
	}
	if m.file == nil {
		out.Text = m.text
		return out
	}
	out.Caption = m.text
	switch m.file.Kind {
	case "photo":
		out.Photo = []models.PhotoSize{{FileID: "thumbnail", Width: 90, Height: 90}, {FileID: m.fileID, Width: 800, Height: 800}}
	case "voice":
		out.Voice = &models.Voice{FileID: m.fileID, Duration: 1}
	default:
		out.Document = &models.Document{FileID: m.fileID, FileName: m.file.Name, FileSize: int64(len(m.file.Content))}
	}
	return out
}

func user(id string) *models.User {
	return &models.User{ID: integer(id), FirstName: "User " + id, LanguageCode: "en"}
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// User returns the id of the nth person.
func (s *Server) User(n int) string { return strconv.Itoa(1_000_000 + n) }

// PrivateChat returns the user's own id, as on Telegram.
func (s *Server) PrivateChat(user string) string { return user }

// Group returns the id of the nth group.
func (s *Server) Group(n int) string { return strconv.Itoa(-1_001_000_000_000 - n) }

// SetName gives a person a name, or a group a title, for the messages that Say posts from now on.
func (s *Server) SetName(id, name string) { s.change(func() { s.chat(id).name = name }) }

// Say posts a person's message and returns its id.
func (s *Server) Say(message fake.Message) (id string) {
	var entities []models.MessageEntity
	if message.Mention {
		entities = append(entities, models.MessageEntity{Type: models.MessageEntityTypeMention, Length: len("@" + BotUsername)})
		message.Text = strings.TrimSpace("@" + BotUsername + " " + message.Text)
	}
	command := leadingCommand.FindString(message.Text)
	if command != "" {
		entities = append(entities, models.MessageEntity{Type: models.MessageEntityTypeBotCommand, Length: len(command)})
	}
	s.change(func() {
		c := s.chat(message.Chat)
		if message.Thread != 0 && !slices.Contains(c.topics, message.Thread) {
			c.topics = append(c.topics, message.Thread)
		}
		from := user(message.User)
		from.FirstName = cmp.Or(s.chat(message.User).name, from.FirstName)
		m := c.add(&stored{thread: message.Thread, from: from, content: content{text: message.Text}})
		s.attach(m, message.File)
		out, quoted := c.wire(m), c.find(numberIn(message.ReplyTo))
		if m.file == nil {
			out.Entities = entities
		} else {
			out.CaptionEntities = entities
		}
		if message.Forwarded {
			out.ForwardOrigin = &models.MessageOrigin{Type: models.MessageOriginTypeHiddenUser,
				MessageOriginHiddenUser: &models.MessageOriginHiddenUser{Type: models.MessageOriginTypeHiddenUser, SenderUserName: "Someone"}}
		}
		if !message.SentAt.IsZero() {
			out.Date = int(message.SentAt.Unix())
		}
		c.link(out, quoted)
		id = c.idOf(m)
		if !s.options.PrivacyMode || c.botAdmin || c.private() || command != "" || quoted != nil && quoted.from == botUser {
			s.enqueue(id, "message", encode(out))
		}
	})
	return id
}

// link adds what a message replies to, with both of Telegram's oddities: a plain
// reply in a group has a thread id, and a topic's messages reply to its opening notice.
func (c *chat) link(out *models.Message, quoted *stored) {
	switch {
	case quoted != nil:
		out.ReplyToMessage = c.wire(quoted)
		if !out.IsTopicMessage && !c.private() {
			out.MessageThreadID = quoted.id
		}
	case out.IsTopicMessage:
		out.ReplyToMessage = c.wire(&stored{id: out.MessageThreadID, thread: out.MessageThreadID, from: botUser})
		out.ReplyToMessage.ForumTopicCreated = &models.ForumTopicCreated{Name: "Topic"}
	}
}

// attach needs s.mu.
func (s *Server) attach(m *stored, file *fake.File) {
	if file != nil {
		m.file, m.fileID = file, "file"+strconv.Itoa(len(s.files))
		s.files[m.fileID] = file.Content
	}
}

// Press presses a button. It panics if the message has never had one with that label.
func (s *Server) Press(from string, message fake.Shown, label string) {
	s.change(func() {
		c := s.chat(message.Chat)
		m := c.messages[numberIn(message.ID)-1]
		command, ok := m.commands[label]
		if !ok {
			panic(fmt.Sprintf("message %s has no button %q", message.ID, label))
		}
		id := strconv.Itoa(9_000_000 + len(s.presses))
		s.presses[id] = false
		presser := user(from)
		presser.FirstName = cmp.Or(s.chat(from).name, presser.FirstName)
		s.enqueue(id, "callback_query", encode(&models.CallbackQuery{
			ID: id, From: *presser, ChatInstance: c.id, Data: command,
			Message: models.MaybeInaccessibleMessage{Message: c.wire(m)},
		}))
	})
}

// Block makes a chat refuse the bot, or take it back.
func (s *Server) Block(chat string, blocked bool) {
	s.change(func() { s.chat(chat).blocked = blocked })
}

// Migrate turns a group into a supergroup, with a notice in each.
func (s *Server) Migrate(from, to string) {
	s.change(func() {
		s.chat(from).movedTo = integer(to)
		for _, c := range []*chat{s.chat(from), s.chat(to)} {
			m := c.add(&stored{from: user(s.User(0))})
			notice := c.wire(m)
			if notice.MigrateToChatID = c.movedTo; c.id == to {
				notice.MigrateFromChatID = integer(from)
			}
			s.enqueue(c.idOf(m), "message", encode(notice))
		}
	})
}
