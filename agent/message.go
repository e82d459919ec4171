package agent

import "encoding/json"

// Role says who wrote a message.
type Role string

// The roles of a stored history. The system prompt is never stored.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a history. Its JSON is a stored format.
type Message struct {
	// ID rises with each stored message. It is zero until then.
	ID     int64   `json:"-"`
	Role   Role    `json:"role"`
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	// OnlyFrom is the speaker's id if only they and the operator wrote this message and all that the model had read before it. It is
	// empty once outside text may have influenced the message.
	OnlyFrom string `json:"only_from,omitempty"`
	// Joined marks a user's message that came during the turn, and did not begin it.
	Joined bool `json:"joined,omitempty"`
	// AfterPause marks a user's message that came so long after the previous one that the provider's cache has expired.
	AfterPause bool `json:"after_pause,omitempty"`
	// Opens names the tools that become available at this message. It is never stored.
	Opens []string `json:"-"`
	// Background is what others said before a user's message. Its words, BackgroundText, are loaded
	// for each request and never stored. A Model gets them as a part of Text.
	Background     BackgroundSpan `json:"talk,omitzero"`
	BackgroundText string         `json:"-"`

	// Waiting marks an earlier message whose turn waits for a press, and will go on. It is never stored.
	Waiting bool `json:"-"`

	// Transient marks a message of a request that the next turn's requests will not repeat. It is never stored.
	Transient bool `json:"-"`

	// Calls, Replay and Usage belong to the assistant's messages.
	Calls  []ToolCall `json:"calls,omitempty"`
	Replay Replay     `json:"replay,omitzero"`
	Usage  Usage      `json:"usage,omitzero"`
	// Step belongs to them too. A Journal may keep it apart, and need not give it back.
	Step *Step `json:"-"`

	// CallID names the call that a tool's message answers.
	CallID string `json:"call_id,omitempty"`
	// Source is where that call's result came from.
	Source Source `json:"source,omitzero"`
	// DrawsOn lists the other sources whose content a result or a reply may repeat. It has only those that someone in the chat was not
	// allowed to see at the time.
	DrawsOn []Source `json:"draws_on,omitempty"`
	// FollowedLink marks the result of a call that requested a link from outside text.
	FollowedLink bool `json:"followed_link,omitempty"`
	// Repeats is set for a result that gave back an earlier piece. Only this reference is stored, and a Journal restores the content
	// with FillFrom.
	Repeats Piece `json:"repeats,omitzero"`
	// Quotes is what that call's tool declared.
	Quotes Quotes `json:"quotes,omitempty"`
}

// Image is a picture in the session's sandbox.
type Image struct {
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
	// Data is loaded for each request and never stored.
	Data []byte `json:"-"`
}

// ToolCall is a model's request to run a tool. A Model returns it as it came; the loop makes ID unique and Arguments a JSON object
// before it is stored.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	// Extra is the provider's own data for this call, such as a thought
	// signature. It is replayed under the rule of the message's Replay.
	Extra json.RawMessage `json:"extra,omitempty"`
	// Fault says why the call must not run: it was cut off or malformed.
	Fault string `json:"fault,omitempty"`
}

// Replay is what a provider wants back with its own message, such as
// reasoning. Only the Model that wrote it reads it, and no chat ever sees it.
type Replay struct {
	Provider string          `json:"provider"`
	Fields   json.RawMessage `json:"fields,omitempty"`
	// Transient marks reasoning that may repeat a transient note. No later turn gets it.
	Transient bool `json:"transient,omitempty"`
	// Cut is set in a request that has no room for Fields. The Model then sends
	// the least that its provider accepts in their place.
	Cut bool `json:"-"`
}

// Usage counts the tokens of one model call.
type Usage struct {
	Model  string `json:"model"`
	Input  int    `json:"input"`
	Output int    `json:"output"`
	// Cached and CacheWritten are parts of Input, and Reasoning a part of Output.
	Cached       int `json:"cached,omitempty"`
	CacheWritten int `json:"cache_written,omitempty"`
	Reasoning    int `json:"reasoning,omitempty"`
	// Cost is known only if Priced is set. The loop works both out.
	Cost   Money `json:"cost,omitempty"`
	Priced bool  `json:"priced,omitempty"`
	// Estimated is set when the provider reported no figures.
	Estimated bool `json:"estimated,omitempty"`
}
