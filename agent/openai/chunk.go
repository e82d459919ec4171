package openai

import "encoding/json"

// chunk is one event of a stream, or a whole answer. It is looser than the
// SDK's types, which drop some of these fields and fail on others.
type chunk struct {
	Object  string `json:"object"`
	Error   loose  `json:"error"`
	Choices []struct {
		Index   int    `json:"index"`
		Delta   *delta `json:"delta"`
		Message *delta `json:"message"`
		Finish  string `json:"finish_reason"`
		Usage   *usage `json:"usage"` // where Kimi puts it
	} `json:"choices"`
	Usage       *usage `json:"usage"`
	Fingerprint loose  `json:"system_fingerprint"`
}

func (c *chunk) decode(data []byte) error {
	if data[0] == '[' { // Gemini wraps an error in a list
		c.Error = loose(data)
		return nil
	}
	return json.Unmarshal(data, c)
}

type delta struct {
	Content content `json:"content"`
	Refusal string  `json:"refusal"`
	reasoning
	Calls []callPiece `json:"tool_calls"`
}

type callPiece struct {
	Index    *int  `json:"index"`
	ID       loose `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments loose  `json:"arguments"`
	} `json:"function"`
	Extra loose `json:"extra_content"`
}

// loose is a string's value, nothing for null, and the JSON of anything else.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = loose(data)
	return nil
}

// content is a string, or Mistral's list of text and thinking parts.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		Thinking   loose
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if part.Type == "text" {
			c.text += part.Text
		}
		var inner []struct{ Text string }
		if json.Unmarshal([]byte(part.Thinking), &inner) == nil {
			for _, thought := range inner {
				c.thinking += thought.Text
			}
		}
	}
	return nil
}
