package feishu

import (
	"encoding/json"
	"slices"
	"strings"

	"skillgate/bots"
	"skillgate/internal/format/markdown"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

const (
	// maxCardBytes leaves room, within Feishu's 30 KB, for the rest of the request.
	maxCardBytes = 28_000
	// maxCardTables is one below the documented limit, at which cards are known to fail.
	maxCardTables   = 3
	maxTableColumns = 50
	maxCardButtons  = 30
	maxLabelRunes   = 100
	// cardRefBytes is what a button gains when it is shown in a CardKit card.
	cardRefBytes = 64
	// maxTextBytes is the longest answer without markup that goes as a text message.
	maxTextBytes = 4000

	textElementID = "text"
	placeholder   = "…"
)

// payload is a message's type and content.
type payload struct {
	Type, Content string
}

// part is what one message shows.
type part struct {
	blocks   []markdown.Block
	buttons  []bots.Button
	language string
	to       bots.Address
	// shownIn is the CardKit card that shows the part, if one does.
	shownIn messageRef
	rows    rowLines
}

// buttonValue comes back with a press, which itself tells neither the thread nor the kind of chat.
type buttonValue struct {
	Command string `json:"command"`
	Thread  string `json:"thread,omitempty"`
	Private bool   `json:"private,omitempty"`
	// Language is that of the card, in which a press is answered.
	Language string `json:"language,omitempty"`
	// Card and Created are set in a CardKit card, which is changed by its own id.
	Card    string `json:"card,omitempty"`
	Created int64  `json:"created,omitempty"`
}

// card is card JSON 2.0.
type card struct {
	Schema string     `json:"schema"`
	Config cardConfig `json:"config"`
	Body   component  `json:"body"`
}

type cardConfig struct {
	Shared    bool `json:"update_multi"`
	Streaming bool `json:"streaming_mode"`
	// Forwardable is off under buttons, whose values hold only in their own chat.
	Forwardable bool `json:"enable_forward"`
}

type component struct {
	Tag       string      `json:"tag,omitempty"`
	ID        string      `json:"element_id,omitempty"`
	Content   string      `json:"content,omitempty"`
	Text      *component  `json:"text,omitempty"`
	Behaviors []behavior  `json:"behaviors,omitempty"`
	FlexMode  string      `json:"flex_mode,omitempty"`
	Width     string      `json:"width,omitempty"`
	Columns   []component `json:"columns,omitempty"`
	Elements  []component `json:"elements,omitempty"`
}

type behavior struct {
	Type  string      `json:"type"`
	Value buttonValue `json:"value"`
}

// split divides a message's text and buttons into parts that each fit a card.
func split(message bots.Outbound) []part {
	return withButtons(splitText(message.Markdown, message.Mentions...), message)
}

func splitText(source string, mentions ...markdown.Mention) [][]markdown.Block {
	blocks := markdown.Parse(source)
	markdown.MarkMentions(blocks, mentions)
	rows := rowLines{}
	return markdown.Split(blocks, func(blocks []markdown.Block) bool { return part{blocks: blocks, rows: rows}.fits() })
}

func withButtons(text [][]markdown.Block, message bots.Outbound) (parts []part) {
	newPart := func(blocks []markdown.Block, buttons []bots.Button) part {
		return part{blocks: blocks, buttons: buttons, language: message.Language, to: message.To}
	}
	for _, blocks := range text {
		parts = append(parts, newPart(blocks, nil))
	}
	for buttons := range slices.Chunk(message.Buttons, maxCardButtons) {
		last := len(parts) - 1
		if last >= 0 && parts[last].buttons == nil && newPart(parts[last].blocks, buttons).fits() {
			parts[last].buttons = buttons
		} else {
			parts = append(parts, newPart(nil, buttons))
		}
	}
	return parts
}

func (p part) fits() bool {
	tables := 0
	for _, block := range p.blocks {
		if block.Kind == markdown.Table {
			tables++
		}
		if tables > maxCardTables || len(block.Align) > maxTableColumns {
			return false
		}
	}
	quoted, _ := json.Marshal(p.card(false)) // as the request will hold it
	return len(quoted)+len(p.buttons)*cardRefBytes <= maxCardBytes
}

func (p part) markdown() string {
	if len(p.blocks) == 0 {
		return placeholder
	}
	return cardMarkdown(p.blocks, p.rows)
}

func (p part) card(streaming bool) string {
	c := card{Schema: "2.0", Config: cardConfig{Shared: true, Streaming: streaming, Forwardable: len(p.buttons) == 0}}
	c.Body.Elements = []component{{Tag: "markdown", ID: textElementID, Content: p.markdown()}}
	row := component{Tag: "column_set", FlexMode: "flow"}
	for _, b := range p.buttons {
		button := component{
			Tag:       "button",
			Text:      &component{Tag: "plain_text", Content: plaintext.Cut(b.Label, maxLabelRunes)},
			Behaviors: []behavior{{"callback", buttonValue{b.Command, p.to.Thread, p.to.Private || isUser(p.to.Chat), p.language, p.shownIn.Card, p.shownIn.Created}}},
		}
		row.Columns = append(row.Columns, component{Tag: "column", Width: "auto", Elements: []component{button}})
	}
	if len(row.Columns) > 0 {
		c.Body.Elements = append(c.Body.Elements, row)
	}
	return jsonText(c)
}

// payload is a card, unless a text message would look the same.
func (p part) payload() payload {
	if len(p.buttons) == 0 && !slices.ContainsFunc(p.blocks, hasMarkup) {
		if text := markdown.Plain(p.blocks); len(text) <= maxTextBytes && defuse(text) == text {
			return textPayload(p.text())
		}
	}
	return payload{Type: "interactive", Content: p.card(false)}
}

// degraded is the part without markup, with its buttons as commands to type.
func (p part) degraded() payload {
	text := p.text()
	for _, button := range p.buttons {
		text += "\n" + defuse(button.Label+": "+button.Command)
	}
	return textPayload(strings.TrimLeft(text, "\n"))
}

func textPayload(text string) payload {
	return payload{Type: "text", Content: jsonText(struct {
		Text string `json:"text"`
	}{text})}
}

func hasMarkup(block markdown.Block) bool {
	return block.Kind != markdown.Paragraph || block.Depth > 0 || block.Quoted ||
		slices.ContainsFunc(block.Text, func(span markdown.Span) bool {
			return span.Style != 0 || span.Link != "" && span.Link != span.Text
		})
}

// jsonText encodes a value of this package's own types, which cannot fail.
func jsonText(value any) string {
	text, _ := plainjson.Marshal(value)
	return string(text)
}
