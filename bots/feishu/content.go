package feishu

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"time"

	"skillgate/bots"
	"skillgate/internal/text/lazyregexp"
)

type userID struct {
	OpenID string `json:"open_id"`
}

type mention struct {
	Key  string `json:"key"` // such as @_user_1, which stands for it in the text
	ID   userID `json:"id"`
	Name string `json:"name"`
	Type string `json:"mentioned_type"`
}

// element is a piece of a post. The content of simpler messages has the same fields.
type element struct {
	Tag      string `json:"tag"`
	Text     string `json:"text"`
	Href     string `json:"href"`
	UserID   string `json:"user_id"`
	UserName string `json:"user_name"`
	Language string `json:"language"`
	Emoji    string `json:"emoji_type"`
	ImageKey string `json:"image_key"`
	FileKey  string `json:"file_key"`
	FileName string `json:"file_name"`
	IsFolder bool   `json:"is_folder"`
}

type post struct {
	Title string      `json:"title"`
	Rows  [][]element `json:"content"`
	// RowsV2 has the same text as Markdown.
	RowsV2 [][]element `json:"content_v2"`
	Files  []element   `json:"files"`
}

// shared is the content of a place, an event, a task or the like that someone shares. Times are in milliseconds.
type shared struct {
	Name      string          `json:"name"`
	Latitude  string          `json:"latitude"`
	Longitude string          `json:"longitude"`
	Summary   json.RawMessage `json:"summary"` // text for an event, a post for a task
	Start     string          `json:"start_time"`
	End       string          `json:"end_time"`
	Due       string          `json:"due_time"`
	TaskID    string          `json:"task_id"`
	Topic     string          `json:"topic"`
	Options   []string        `json:"options"`
	UserID    string          `json:"user_id"`
	ChatID    string          `json:"chat_id"`
}

// content is what a message says.
type content struct {
	text             string
	attachments      []bots.Attachment
	mentionsBot      bool
	mentionsOtherBot bool

	adapter          *Adapter
	messageID, botID string
	mentions         []mention
}

var (
	placeholders = lazyregexp.New(`@_(?:user_\d+|all\b) ?`)
	locales      = lazyregexp.New(`^[a-z]{2}_[a-z]{2}$`)
	cardStrings  = lazyregexp.New(`"(?:title|text|content)"\s*:\s*("(?:[^"\\]|\\.)*")`)
)

func (a *Adapter) readContent(messageID, kind, encoded string, mentions []mention) content {
	c := content{adapter: a, messageID: messageID, botID: a.bot.Load().OpenID, mentions: mentions}
	for _, m := range mentions {
		c.mentionsBot = c.mentionsBot || m.ID.OpenID == c.botID
		c.mentionsOtherBot = c.mentionsOtherBot || m.Type == "bot" && m.ID.OpenID != c.botID
	}
	c.mentionsOtherBot = c.mentionsOtherBot && !c.mentionsBot
	switch kind {
	case "post":
		c.text = c.post([]byte(encoded))
	case "interactive":
		c.text = cmp.Or(cardText(encoded), bots.NotUnderstood("card"))
	case kindBundle:
		c.text = "[forwarded messages]"
	case "location", "share_calendar_event", "calendar", "general_calendar", "todo", "vote", "video_chat", "share_user", "share_chat":
		c.text = c.shared(kind, []byte(encoded))
	default:
		var simple element
		if json.Unmarshal([]byte(encoded), &simple) != nil {
			c.text = bots.NotUnderstood(kind)
		} else {
			simple.Tag = kind
			c.text = c.element(simple)
		}
	}
	c.text = strings.TrimSpace(c.text)
	return c
}

func (c *content) shared(kind string, encoded []byte) string {
	var s shared
	if json.Unmarshal(encoded, &s) != nil {
		return bots.NotUnderstood(kind)
	}
	when := func(label, millis string) string {
		if at := fromMillis(millis); at.Unix() > 0 {
			return ", " + label + " " + c.adapter.clock(at)
		}
		return ""
	}
	switch kind {
	case "location":
		return fmt.Sprintf("[location: %s, latitude %s, longitude %s]", s.Name, s.Latitude, s.Longitude)
	case "todo":
		return "[task: " + strings.TrimSpace(c.post(s.Summary)) + when("due", s.Due) + ", id " + s.TaskID + "]"
	case "vote":
		return "[poll: " + s.Topic + ", options: " + strings.Join(s.Options, " | ") + "]"
	case "video_chat":
		return "[video call: " + s.Topic + when("from", s.Start) + "]"
	case "share_user":
		return "[contact: " + s.UserID + "]"
	case "share_chat":
		return "[group: " + s.ChatID + "]"
	}
	var title string
	_ = json.Unmarshal(s.Summary, &title) // an event need not have one
	return "[calendar event: " + title + when("from", s.Start) + when("to", s.End) + "]"
}

// clock writes a time as the model's own clock is written.
func (a *Adapter) clock(at time.Time) string {
	return at.In(a.options.Zone).Format("Mon 2006-01-02 15:04 MST")
}

// decodePost unwraps a post that is wrapped in its locales. It also names the lists and objects that it does not know.
func decodePost(encoded []byte) (p post, unknown []string, err error) {
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(encoded, &p), json.Unmarshal(encoded, &fields)); err != nil {
		return p, nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[key]; {
		case key == "content" || key == "content_v2" || key == "files":
		case locales().MatchString(key):
			if p.Rows == nil && p.RowsV2 == nil {
				outer := p.Files
				p.Files = nil
				err = json.Unmarshal(value, &p)
				p.Files = append(p.Files, outer...)
			}
		case len(value) > len("[]") && (value[0] == '[' || value[0] == '{'):
			unknown = append(unknown, key)
		}
	}
	return p, unknown, err
}

func (c *content) post(encoded []byte) string {
	p, unknown, err := decodePost(encoded)
	if err != nil {
		return bots.NotUnderstood("post")
	}
	if len(p.Rows) == 0 {
		p.Rows = p.RowsV2
	}
	for _, file := range p.Files {
		file.Tag = "file"
		p.Rows = append(p.Rows, []element{file})
	}
	for _, key := range unknown {
		p.Rows = append(p.Rows, []element{{Tag: "unknown part " + key}})
	}
	var text strings.Builder
	text.WriteString(p.Title)
	for _, row := range p.Rows {
		text.WriteString("\n")
		for _, e := range row {
			before := len(c.attachments)
			text.WriteString(c.element(e))
			if len(c.attachments) > before { // its name marks its place
				text.WriteString("[" + c.attachments[before].Name + "]")
			}
		}
	}
	return text.String()
}

// element returns a piece's text, and notes its attachment.
func (c *content) element(e element) string {
	switch e.Tag {
	case "text", "md":
		return placeholders().ReplaceAllStringFunc(e.Text, c.replaceMention)
	case "at":
		if name := c.replaceMention(e.UserID); name != e.UserID {
			return name
		}
		if e.UserID == c.botID {
			return ""
		}
		return "@" + cmp.Or(e.UserName, e.UserID)
	case "a":
		if e.Text == "" || e.Text == e.Href {
			return e.Href
		}
		return "[" + e.Text + "](" + e.Href + ")"
	case "code_block":
		return fenced(e.Text, strings.ToLower(e.Language))
	case "hr":
		return "---"
	case "emotion":
		return "[" + e.Emoji + "]"
	case "sticker":
		return "[sticker]"
	case "image", "img":
		c.attach(bots.AttachedPhoto, "image", e.ImageKey, fmt.Sprintf("image-%d.jpg", len(c.attachments)+1))
	case "audio":
		c.attach(bots.AttachedVoice, "file", e.FileKey, "voice.ogg")
	case "media":
		c.attach(bots.AttachedFile, "file", e.FileKey, cmp.Or(e.FileName, "video.mp4"))
	case "file", "folder":
		if e.IsFolder || e.Tag == "folder" { // it cannot be downloaded
			return bots.NotUnderstood("folder " + e.FileName)
		}
		c.attach(bots.AttachedFile, "file", e.FileKey, cmp.Or(e.FileName, "file"))
	default:
		return bots.NotUnderstood(e.Tag)
	}
	return ""
}

// replaceMention takes a placeholder, perhaps with the space after it.
func (c *content) replaceMention(match string) string {
	key := strings.TrimSuffix(match, " ")
	space := match[len(key):]
	if key == "@_all" {
		return "@all" + space
	}
	for _, m := range c.mentions {
		switch {
		case m.Key != key:
		case m.ID.OpenID == c.botID:
			return ""
		case c.adapter.options.MentionIDs:
			return "@" + m.Name + " (" + m.ID.OpenID + ")" + space
		default:
			return "@" + m.Name + space
		}
	}
	return match
}

func (c *content) attach(kind bots.AttachmentKind, resourceType, key, name string) {
	ref := jsonText(resourceRef{Message: c.messageID, Key: key, Type: resourceType})
	c.attachments = append(c.attachments, bots.Attachment{Kind: kind, Ref: ref, Name: name})
}

// cardText collects a card's words in order, whichever of the many card formats it has.
func cardText(encoded string) string {
	var lines []string
	for _, match := range cardStrings().FindAllStringSubmatch(encoded, -1) {
		var line string
		if json.Unmarshal([]byte(match[1]), &line) == nil && line != "" {
			lines = append(lines, html.UnescapeString(line))
		}
	}
	return strings.Join(lines, "\n")
}
