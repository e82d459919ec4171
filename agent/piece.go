package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ResultReader is the tool that gives back what has shrunk. Nothing shrinks for a caller who is not offered it.
const ResultReader = "result_read"

const (
	// minPieceBytes is the size from which a result, or a call's arguments, can shrink.
	minPieceBytes = 1 << 10
	// maxLabelBytes bounds what a shrunk line says of its call, and the arguments that a shrunk call keeps.
	maxLabelBytes = 200

	goneResult = `{"ok":false,"error":"what this call read back is no longer kept"}`
)

// Piece is the part of a stored message that can shrink: a result, a user's pictures,
// or the arguments of one call. Its JSON is a stored format.
type Piece struct {
	Message int64 `json:"message"`
	// Call counts the message's calls from 1. It is zero for a result or pictures.
	Call int `json:"call,omitempty"`
}

// String is the id by which the model knows the piece.
func (p Piece) String() string {
	if p.Call > 0 {
		return fmt.Sprintf("r%d.%d", p.Message, p.Call)
	}
	return fmt.Sprintf("r%d", p.Message)
}

// ParsePiece reads what String wrote.
func ParsePiece(id string) (piece Piece, ok bool) {
	message, call, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(id), "r"), ".")
	var messageErr, callErr error
	piece.Message, messageErr = strconv.ParseInt(message, 10, 64)
	piece.Call, callErr = strconv.Atoi(cmp.Or(call, "0"))
	return piece, messageErr == nil && callErr == nil && piece.Message > 0 && piece.Call >= 0
}

// ReadBack returns a piece of the message as a tool's result, and false if it has no such piece.
func (m Message) ReadBack(piece Piece) (Result, bool) {
	result := Result{Images: m.Images, Repeats: piece, Original: &m}
	switch {
	case m.Role == RoleTool && piece.Call == 0 && m.Source != (Source{}): // without a source, who may see it is not known
		result.JSON = json.RawMessage(m.Text)
	case m.Role == RoleUser && piece.Call == 0 && hasPictures(m):
		result.JSON = json.RawMessage(`{"ok":true,"pictures":"they follow, and are those that a user sent earlier"}`)
	case 0 < piece.Call && piece.Call <= len(m.Calls):
		result.JSON = json.RawMessage(`{"ok":true,"arguments":` + m.Calls[piece.Call-1].Arguments + `}`)
	}
	return result, result.JSON != nil
}

// FillFrom gives a stored result that Repeats a piece its content. original is the zero value if that is gone.
func (m *Message) FillFrom(original Message) {
	m.Text = goneResult
	if result, ok := original.ReadBack(m.Repeats); ok {
		m.Text, m.Images = string(result.JSON), result.Images
	}
}

// asStored leaves a result that was read back with only its reference, so that erasing the original erases it too.
func (m Message) asStored() Message {
	if m.Repeats != (Piece{}) {
		m.Text, m.Images = fmt.Sprintf(`{"ok":true,"repeats":%q}`, m.Repeats), nil
	}
	return m
}

// markReadBack copies the sources and the outside-text mark of the original to a result that was read back.
func (r *run) markReadBack(message *Message, result Result) {
	original := result.Original
	message.Repeats, message.OnlyFrom = result.Repeats, r.onlyFrom(original.outsideTo(r.turn.Caller.Speaker))
	message.Source, message.DrawsOn = cmp.Or(original.Source, message.Source), withSources(message.DrawsOn, original.DrawsOn...)
}

// pieceBytes is what a result, or a user's pictures, take of a request. It is zero if they cannot shrink.
func pieceBytes(message Message) int {
	size := len(message.Images) * tokensPerImage * bytesPerToken
	if message.Role == RoleTool {
		size += len(message.Text)
	}
	if size < minPieceBytes || message.Role == RoleTool && message.Source == (Source{}) {
		return 0
	}
	return size
}

// shrunkLine stands where a piece was.
type shrunkLine struct {
	OK       *bool  `json:"ok,omitempty"`
	ID       string `json:"id"`
	Shrunk   string `json:"shrunk"`
	Bytes    int    `json:"bytes,omitempty"`
	ReadWith string `json:"read_with"`
}

func (line shrunkLine) String() string {
	line.ReadWith = ResultReader
	return encodeJSON(line)
}

// encodeJSON leaves <, > and & as they are. Its callers pass only what always encodes.
func encodeJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}

func resultLine(result Message, call ToolCall) string {
	label := strings.Join(append([]string{call.Name}, subjectsOf(call)...), " ")
	return shrunkLine{
		OK: new(Succeeded([]byte(result.Text))), ID: cmp.Or(result.Repeats, Piece{Message: result.ID}).String(),
		Shrunk: "result of " + clip(label, maxLabelBytes), Bytes: len(result.Text),
	}.String()
}

func picturesLine(message Message) string {
	label := "pictures"
	for _, image := range message.Images {
		label += " " + image.Path
	}
	return shrunkLine{ID: Piece{Message: message.ID}.String(), Shrunk: clip(label, maxLabelBytes)}.String()
}

// argumentsLine names the long arguments and holds no stand-in for their values, which a model might copy into a new call.
func argumentsLine(piece Piece, call ToolCall) string {
	label := strings.Join(append([]string{"arguments of", call.Name}, subjectsOf(call)...), " ")
	return shrunkLine{ID: piece.String(), Shrunk: clip(label, maxLabelBytes), Bytes: len(call.Arguments)}.String()
}

// subjectsOf returns a call's short text arguments, such as a path or an address.
func subjectsOf(call ToolCall) (subjects []string) {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal([]byte(call.Arguments), &arguments) // then it has no subjects
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		var text string
		if value := arguments[name]; len(value) <= 2*maxLabelBytes && json.Unmarshal(value, &text) == nil && text != "" {
			subjects = append(subjects, text)
		}
	}
	return subjects
}

// ResultLines returns, oldest first, the line that each large result among the messages shrinks to.
func ResultLines(messages []Message) (lines []string) {
	var calls []ToolCall
	for _, message := range messages {
		if message.Role == RoleAssistant {
			calls = message.Calls
		} else if message.Role == RoleTool && pieceBytes(message) > 0 && message.Repeats == (Piece{}) && !message.Waiting {
			lines = append(lines, resultLine(message, callFor(message, calls)))
		}
	}
	return lines
}

func callFor(result Message, calls []ToolCall) ToolCall {
	if i := slices.IndexFunc(calls, func(call ToolCall) bool { return call.ID == result.CallID }); i >= 0 {
		return calls[i]
	}
	return ToolCall{}
}
