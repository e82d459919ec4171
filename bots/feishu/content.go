package feishu

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"skillgate/bots"
)

// userID is an open id. Events wrap it in an object, and the API does not.
type userID string

func (id *userID) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(id)) == nil {
		return nil
	}
	return json.Unmarshal(data, &struct {
		OpenID *string `json:"open_id"`
	}{(*string)(id)})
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
	Name     string `json:"name"` // of a location
}

type post struct {
	Title string      `json:"title"`
	Rows  [][]element `json:"content"`
	// RowsV2 has the same text as Markdown.
	RowsV2 [][]element `json:"content_v2"`
}

// content is what a message says.
type content struct {
	text             string
	attachments      []bots.Attachment
	mentionsBot      bool
	mentionsOtherBot bool

	messageID, botID string
	mentions         []mention
}

var (
	placeholders = lazyPattern(`@_(?:user_\d+|all\b) ?`)
	cardStrings  = lazyPattern(`"(?:title|text|content)"\s*:\s*("(?:[^"\\]|\\.)*")`)
)

func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func readContent(messageID, kind, encoded string, mentions []mention, botID string) content {
	c := content{messageID: messageID, botID: botID, mentions: mentions}
	for _, m := range mentions {
		c.mentionsBot = c.mentionsBot || string(m.ID) == botID
		c.mentionsOtherBot = c.mentionsOtherBot || m.Type == "bot" && string(m.ID) != botID
	}
	c.mentionsOtherBot = c.mentionsOtherBot && !c.mentionsBot
	var simple element
	switch {
	case kind == "post":
		c.text = c.post(encoded)
	case kind == "interactive":
		c.text = cmp.Or(cardText(encoded), "[card]")
	case json.Unmarshal([]byte(encoded), &simple) != nil:
		c.text = describe(kind)
	default:
		simple.Tag = kind
		c.text = c.element(simple)
	}
	c.text = strings.TrimSpace(c.text)
	return c
}

func (c *content) post(encoded string) string {
	var p post
	var byLocale map[string]post
	if json.Unmarshal([]byte(encoded), &p) != nil {
		return describe("post")
	}
	if p.Rows == nil && p.RowsV2 == nil && json.Unmarshal([]byte(encoded), &byLocale) == nil && len(byLocale) > 0 {
		p = byLocale[slices.Min(slices.Collect(maps.Keys(byLocale)))]
	}
	if len(p.Rows) == 0 {
		p.Rows = p.RowsV2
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
	case "location":
		return "[location: " + e.Name + "]"
	case "image", "img":
		c.attach(bots.AttachedPhoto, "image", e.ImageKey, fmt.Sprintf("image-%d.jpg", len(c.attachments)+1))
	case "audio":
		c.attach(bots.AttachedVoice, "file", e.FileKey, "voice.ogg")
	case "media":
		c.attach(bots.AttachedFile, "file", e.FileKey, cmp.Or(e.FileName, "video.mp4"))
	case "file":
		c.attach(bots.AttachedFile, "file", e.FileKey, cmp.Or(e.FileName, "file"))
	default:
		return describe(e.Tag)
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
		if m.Key == key && string(m.ID) == c.botID {
			return ""
		} else if m.Key == key {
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

func describe(kind string) string {
	return "[content of the kind " + kind + ", which cannot be read here]"
}
