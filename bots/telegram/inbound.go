package telegram

import (
	"cmp"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/text/lazyregexp"
)

// likelyCutLength is where a message may be the start of a longer paste.
// Clients cut at a paragraph or word some way before the limit.
const likelyCutLength = 3000

// commandPattern matches "/name" or "/name@bot" at the start of a text.
var commandPattern = lazyregexp.New(`^(/\w+)(?:@(\w+))?(?:\s|$)`)

// inbound returns the update as the runtime takes it, unless it is none of the bot's business.
func (u update) inbound(me *models.User, commands bots.Commands) (bots.Inbound, bool) {
	if p := u.Press; p != nil && p.Message != nil && p.Data != "" {
		at := p.Message.address()
		return bots.Inbound{
			ID: "press:" + p.ID, From: person(&p.From), At: at, Text: p.Data, Addressed: true,
			Pressed: messageRef(at.Chat, p.Message.ID),
		}, true
	}
	m := cmp.Or(u.Message, u.Edit)
	if m == nil || !m.fromPerson() {
		return bots.Inbound{}, false
	}
	at := m.address()
	in := bots.Inbound{
		// Not update_id, which starts anew after an idle week. Each bot counts a private chat's messages from one.
		ID:          formatID(me.ID) + ":" + at.Chat + ":" + at.Message,
		Edited:      m == u.Edit,
		From:        m.sender(),
		At:          at,
		ChatTitle:   m.Chat.Title,
		Attachments: m.attachments(),
		Forwarded:   m.Origin != nil,
		MoreLikely:  m.MediaGroupID != "" || utf16Length(m.Text) >= likelyCutLength,
	}
	if m.ReplyTo != nil && m.ReplyTo.ForumTopicCreated != nil {
		in.Topic = m.ReplyTo.ForumTopicCreated.Name
	}
	in.Text, in.Addressed = m.words(me)
	if m.Origin != nil { // someone else's words are neither a command nor a mention
		in.Text, in.Addressed = strings.TrimSpace("[forwarded from "+m.Origin.name()+"]\n"+in.Text), false
		in.RepeatsBot = m.Origin.User.ID == me.ID
	} else if command := commandPattern().FindStringSubmatch(in.Text); command != nil {
		if name, addressee := command[1], command[2]; addressee != "" {
			if !strings.EqualFold(addressee, me.Username) {
				return bots.Inbound{}, false
			}
			in.Text = name + in.Text[len(name+"@"+addressee):]
			in.Addressed = true
		}
		in.Addressed = in.Addressed || commands.Has(in.Text)
	}
	if description := m.description(); description != "" {
		in.Text = strings.TrimSpace(description + "\n" + in.Text)
	}
	if in.Text == "" && len(in.Attachments) == 0 {
		if u.isService() {
			return bots.Inbound{}, false
		}
		in.Text = u.unknownKind()
	} else if u.partial && !commands.Has(in.Text) {
		in.Text += "\n" + bots.NotUnderstood("the rest of this message")
	}
	in.Addressed = in.Addressed || at.Private
	m.addQuote(&in, me)
	return in, true
}

// fromPerson is false for bots, and for a channel's posts copied into its discussion group.
func (m *message) fromPerson() bool {
	if m.SenderChat != nil {
		return !m.IsAutomaticForward
	}
	return m.From != nil && !m.From.IsBot
}

// sender is the group for an anonymous admin, and the channel for someone who
// writes as one. From then holds a stand-in that all such people share.
func (m *message) sender() agent.Speaker {
	switch {
	case m.SenderChat != nil:
		return agent.Speaker{ID: formatID(m.SenderChat.ID), Name: cmp.Or(m.AuthorSignature, m.SenderChat.Title)}
	case m.From != nil:
		return person(m.From)
	}
	return agent.Speaker{}
}

func person(user *models.User) agent.Speaker {
	return agent.Speaker{ID: formatID(user.ID), Name: fullName(user.FirstName, user.LastName), Username: user.Username, Language: user.LanguageCode}
}

func fullName(first, last string) string { return strings.TrimSpace(first + " " + last) }

func (o *origin) name() string {
	return cmp.Or(fullName(o.User.FirstName, o.User.LastName), o.HiddenUser, o.Group.Title, o.Channel.Title, "someone")
}

func (m *message) address() bots.Address {
	at := bots.Address{Chat: formatID(m.Chat.ID), Message: formatID(m.ID), Private: m.Chat.Type == models.ChatTypePrivate}
	if m.IsTopicMessage && m.MessageThreadID != 0 { // a plain chain of replies has a thread id too
		at.Thread = formatID(m.MessageThreadID)
	}
	return at
}

// words returns the text or caption with hidden link targets spelled out, and
// without mentions of the bot unless they are all there is.
func (m *message) words(me *models.User) (text string, mentioned bool) {
	if m.Rich != nil {
		reader := richReader{botUser: me}
		text = strings.TrimSpace(reader.read(m.Rich))
		return cmp.Or(text, strings.TrimSpace(new(richReader).read(m.Rich))), reader.mentioned
	}
	text, entities := m.Text, m.Entities
	if text == "" {
		text, entities = m.Caption, m.CaptionEntities
	}
	if len(entities) == 0 {
		return text, false
	}
	units := utf16.Encode([]rune(text))
	var out strings.Builder
	done := 0
	for _, entity := range entities {
		start, end := entity.Offset, entity.Offset+entity.Length
		if start < done || end < start || end > len(units) {
			continue
		}
		switch {
		case entity.Type == models.MessageEntityTypeTextLink:
			out.WriteString(string(utf16.Decode(units[done:end])) + " (" + entity.URL + ")")
			done = end
		case entity.Type == models.MessageEntityTypeMention && strings.EqualFold(string(utf16.Decode(units[start:end])), "@"+me.Username),
			entity.Type == models.MessageEntityTypeTextMention && entity.User != nil && entity.User.ID == me.ID:
			out.WriteString(strings.TrimSuffix(string(utf16.Decode(units[done:start])), " "))
			done, mentioned = end, true
		}
	}
	out.WriteString(string(utf16.Decode(units[done:])))
	if !mentioned {
		return out.String(), false
	}
	return cmp.Or(strings.TrimSpace(out.String()), text), true
}

// addQuote adds what the message replies to, with that message's file if a person posted it.
func (m *message) addQuote(in *bots.Inbound, me *models.User) {
	quoted, author := m.ReplyTo, ""
	if m.Elsewhere != nil {
		quoted, author = &message{Message: m.Elsewhere.Message}, m.Elsewhere.Origin.name()
		in.RepeatsBot = in.RepeatsBot || m.Elsewhere.Origin.User.ID == me.ID
	}
	// Every message in a topic replies to the notice that opened the topic.
	if quoted != nil && quoted.ForumTopicCreated == nil {
		text, _ := quoted.words(me)
		files := quoted.attachments()
		if text == "" && len(files) > 0 {
			text = describe(string(files[0].Kind), files[0].Name)
		}
		in.Quote = bots.Quote{Author: cmp.Or(author, quoted.sender().Name), Text: cmp.Or(text, quoted.description(), bots.NotUnderstood("the quoted message"))}
		if quoted.From != nil && quoted.From.ID == me.ID {
			in.Addressed, in.RepeatsBot, files = true, true, nil
		}
		for _, file := range files {
			if file.Kind == bots.AttachedVoice { // so that its transcript does not pass for the asker's words
				file.Name = "quoted-" + file.Name
			}
			file.PostedBy = quoted.sender().ID
			in.Attachments = append(in.Attachments, file)
		}
	}
	if m.Quote != nil {
		in.Quote.Text = m.Quote.Text
	}
	if m.ReplyToStory != nil {
		in.Quote.Text = bots.NotUnderstood("story")
	}
}
