package openai

import (
	"encoding/json"
	"strings"
)

// reasoning is the fields beside content in which providers give their
// reasoning. An empty one is kept, since DeepSeek wants even that back.
type reasoning struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        *string           `json:"reasoning,omitempty"`
	Details          []json.RawMessage `json:"reasoning_details,omitempty"`
}

// replay is the stored format of agent.Replay.Fields.
type replay struct {
	reasoning
	// Thinking is the reasoning that Mistral gives as a part of the content.
	Thinking string `json:"thinking,omitempty"`
}

// blank keeps only the field that a provider which gave it would miss.
func (r replay) blank() (blank replay) {
	if r.ReasoningContent != nil {
		blank.ReasoningContent = new(blankReasoning)
	}
	return blank
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Thinking []part `json:"thinking,omitempty"`
}

func (r replay) content(text string) any {
	if r.Thinking == "" {
		return text
	}
	parts := []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: r.Thinking}}}}
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	return parts
}

// thoughts adds up the reasoning of a stream.
type thoughts struct {
	content, plain streamed
	thinking       strings.Builder
	details        []*detail
}

// streamed is a string that may never have been sent.
type streamed struct {
	strings.Builder
	sent bool
}

func (s *streamed) add(piece *string) int {
	if piece == nil {
		return 0
	}
	s.sent = true
	s.WriteString(*piece)
	return len(*piece)
}

func (s *streamed) value() *string {
	if !s.sent {
		return nil
	}
	return new(s.String())
}

// detail is one of OpenRouter's reasoning_details. Its text comes in pieces and
// its signature last, and it is only valid again when they are joined.
type detail struct {
	fields map[string]json.RawMessage
	text   streamed
}

// add returns the number of bytes it took in.
func (t *thoughts) add(d *delta) int {
	t.thinking.WriteString(d.Content.thinking)
	size := t.content.add(d.ReasoningContent) + t.plain.add(d.Reasoning) + len(d.Content.thinking)
	for _, data := range d.Details {
		var fields map[string]json.RawMessage
		if json.Unmarshal(data, &fields) == nil && fields != nil {
			size += t.addDetail(fields)
		}
	}
	return size
}

func (t *thoughts) addDetail(fields map[string]json.RawMessage) (size int) {
	if len(t.details) == 0 || !t.details[len(t.details)-1].continuedBy(fields) {
		t.details = append(t.details, &detail{fields: map[string]json.RawMessage{}})
	}
	last := t.details[len(t.details)-1]
	for name, value := range fields {
		var piece *string
		if name == textField(fields) && json.Unmarshal(value, &piece) == nil {
			size += last.text.add(piece)
		} else if isBlank(last.fields[name]) {
			size += len(name) + len(value) - len(last.fields[name])
			last.fields[name] = value
		}
	}
	return size
}

func (d *detail) continuedBy(fields map[string]json.RawMessage) bool {
	same := func(name string) bool { return string(fields[name]) == string(d.fields[name]) }
	return textField(fields) != "" && same("type") && same("index") && isBlank(d.fields["signature"])
}

// textField names the field that grows, for the kinds of detail that have one.
func textField(fields map[string]json.RawMessage) string {
	switch string(fields["type"]) {
	case `"reasoning.text"`:
		return "text"
	case `"reasoning.summary"`:
		return "summary"
	}
	return ""
}

func isBlank(value json.RawMessage) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == `""`
}

// fields returns the stored form, or nil when there was no reasoning. All of it
// came from JSON, so encoding cannot fail.
func (t *thoughts) fields() json.RawMessage {
	stored := replay{reasoning{ReasoningContent: t.content.value(), Reasoning: t.plain.value()}, t.thinking.String()}
	for _, d := range t.details {
		if d.text.sent {
			d.fields[textField(d.fields)], _ = json.Marshal(d.text.String())
		}
		data, _ := json.Marshal(d.fields)
		stored.Details = append(stored.Details, data)
	}
	data, _ := json.Marshal(stored)
	if string(data) == "{}" {
		return nil
	}
	return data
}
