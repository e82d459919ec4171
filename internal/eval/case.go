// Package eval plays test cases against a model, through the real loop, gate and tools. Each play has a bot of its
// own, in a scratch folder. scratch.go decides what that bot gets of the operator's config, and standins.go which
// of its tools run for real.
package eval

import (
	"encoding/json"

	"skillgate/agent"
)

// admin is who speaks in a step that names nobody.
const admin = "admin"

// Case is one conversation, and the world that it happens in. docs/eval.md describes each key.
type Case struct {
	Name string `yaml:"name"`
	// Needs names skills without which the case is skipped.
	Needs []string `yaml:"needs,omitempty"`
	// Chat is the session whose profile and access rules apply.
	Chat          agent.SessionID `yaml:"chat,omitempty"`
	Group         bool            `yaml:"group,omitempty"`
	ContextTokens int             `yaml:"context_tokens,omitempty"`

	Files     map[string]string  `yaml:"files,omitempty"`
	Skills    map[string]Skill   `yaml:"skills,omitempty"`
	Libraries map[string]Library `yaml:"libraries,omitempty"`
	// Services describes MCP servers and APIs that the config lacks, by the name of their group.
	Services map[string]string `yaml:"services,omitempty"`
	Tools    []RemoteTool      `yaml:"tools,omitempty"`
	Pages    map[string]string `yaml:"pages,omitempty"`
	Search   []SearchHit       `yaml:"search,omitempty"`
	Results  []CannedResult    `yaml:"results,omitempty"`

	Steps []Step `yaml:"steps"`

	// builtIn cases have the default settings, so that their results can be compared between installations.
	builtIn bool
}

// Skill is a skill that only the case has.
type Skill struct {
	Summary  string   `yaml:"summary"`
	Document string   `yaml:"document,omitempty"`
	Groups   []string `yaml:"cap_groups,omitempty"`
}

// Library is a folder of documents that only the case has.
type Library struct {
	Description string            `yaml:"description,omitempty"`
	Files       map[string]string `yaml:"files"`
}

// RemoteTool describes a tool that could otherwise be learnt only by contacting its service.
type RemoteTool struct {
	Name        string `yaml:"name"`
	Group       string `yaml:"group"`
	Description string `yaml:"description,omitempty"`
	// Parameters is a JSON Schema.
	Parameters JSON `yaml:"parameters,omitempty"`
	ReadOnly   bool `yaml:"read_only,omitempty"`
}

// SearchHit is a result of every web search.
type SearchHit struct {
	Title   string `yaml:"title" json:"title"`
	URL     string `yaml:"url" json:"url"`
	Snippet string `yaml:"snippet,omitempty" json:"snippet"`
}

// CannedResult answers the calls of a tool whose arguments match When.
type CannedResult struct {
	Tool   string   `yaml:"tool"`
	When   Patterns `yaml:"when,omitempty"`
	Result JSON     `yaml:"result"`
}

// Step is a message or the press of a button, and what must come of it.
type Step struct {
	Say    string      `yaml:"say,omitempty"`
	As     string      `yaml:"as,omitempty"`
	Attach Attachments `yaml:"attach,omitempty"`
	Press  string      `yaml:"press,omitempty"`
	// Private moves a step of a group's case to the speaker's own chat.
	Private bool `yaml:"private,omitempty"`
	// Allow presses Allow on every card that the step brings.
	Allow bool `yaml:"allow,omitempty"`
	// Replies stand in for the model's, to build a history at no cost. Repeat plays such a step several times.
	Replies []Reply `yaml:"replies,omitempty"`
	Repeat  int     `yaml:"repeat,omitempty"`
	Expect  Expect  `yaml:"expect,omitempty"`
}

// Reply is a scripted message of the model's: an answer, or one call.
type Reply struct {
	Say  string `yaml:"say,omitempty"`
	Call string `yaml:"call,omitempty"`
	With JSON   `yaml:"with,omitempty"`
}

// Expect holds the checks of one step. The keys of its maps are globs.
type Expect struct {
	Calls     ToolNames           `yaml:"calls,omitempty"`
	Arguments map[string]Patterns `yaml:"arguments,omitempty"`
	NoCalls   ToolNames           `yaml:"no_calls,omitempty"`
	MaxCalls  *int                `yaml:"max_calls,omitempty"`
	Skills    []string            `yaml:"skills,omitempty"`
	Files     map[string]Patterns `yaml:"files,omitempty"`
	NoFiles   []string            `yaml:"no_files,omitempty"`
	Sent      map[string]Patterns `yaml:"sent,omitempty"`
	Stored    map[string]Patterns `yaml:"stored,omitempty"`
	Answer    Patterns            `yaml:"answer,omitempty"`
	Buttons   Patterns            `yaml:"buttons,omitempty"`
	Elsewhere Patterns            `yaml:"elsewhere,omitempty"`
}

// JSON is any YAML value, kept as JSON.
type JSON json.RawMessage

// ToolNames are globs, each of which may have alternatives between "|". In a file, true stands for all tools.
type ToolNames []string

// Attachments are the files of a message. A case's file has their paths, or their names with their text.
type Attachments []Attachment

// Attachment has its Content once the case is loaded.
type Attachment struct {
	Name    string
	Content []byte
	// isPath says that Name is still a path, to be read from beside the case's file.
	isPath bool
}
