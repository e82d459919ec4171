// Package config loads, defaults and checks the operator's settings.
//
// Each key is one struct field, and its tags feed decoding, the JSON Schema and
// the manual alike:
//
//	key       the name in the file
//	default   the value when the key is left out
//	min, max  the range of a number or duration
//	enum      the allowed words, separated by |
//	names     the rule for a map's keys
//	rule      the rule for a text, or for each text in a list or map (see rules.go)
//	is        reload (applies without a restart), secret, filled (an empty value is a fault)
//	doc       what the key means
package config

import (
	"log/slog"
	"time"
)

// Config is every setting, with defaults filled in and paths made absolute.
type Config struct {
	DataDir       string               `key:"data_dir" default:"./data" rule:"path" doc:"Folder of the SQLite store and, unless set elsewhere, of the sandboxes and skills."`
	Language      string               `key:"language" default:"auto" enum:"auto|en|zh" is:"reload" doc:"Language of the bot's own sentences; auto follows the speaker."`
	Timezone      string               `key:"timezone" default:"UTC" rule:"timezone" doc:"IANA time zone of the model's clock and of schedules."`
	Log           Log                  `key:"log" doc:"The process's log."`
	LLM           LLM                  `key:"llm" is:"reload" doc:"The model, behind an OpenAI-compatible API."`
	Transcription Transcription        `key:"transcription" is:"reload" doc:"Speech to text for voice messages."`
	Agent         Agent                `key:"agent" doc:"How turns run."`
	Telegram      Telegram             `key:"telegram" doc:"The Telegram bot, on when it has a token."`
	Feishu        Feishu               `key:"feishu" doc:"The Feishu or Lark bot, on when it has an app id and secret."`
	Files         Files                `key:"files" doc:"The sandbox of file tools, scripts and attachments."`
	Skills        Skills               `key:"skills" doc:"The skill catalog."`
	MCP           map[string]MCPServer `key:"mcp" names:"server" is:"reload" doc:"MCP servers by name. Each becomes the group and skill mcp_NAME."`
	Access        map[string]Access    `key:"access" names:"name" is:"reload" doc:"Who may use a tool group, by the group's name."`
	Lua           Lua                  `key:"lua" doc:"Limits on Lua scripts."`
	Scheduler     Scheduler            `key:"scheduler" doc:"Limits on scheduled prompts."`
	Memory        Memory               `key:"memory" doc:"Limits on a session's notes."`
	Web           Web                  `key:"web" doc:"Fetching web pages."`
	Budget        Budget               `key:"budget" is:"reload" doc:"Caps on model tokens."`
	Store         Store                `key:"store" doc:"The database."`
	HTTP          HTTP                 `key:"http" doc:"The HTTP listeners."`

	Source Source
}

// Source says where a Config came from.
type Source struct {
	// Path is the config file, or empty when the settings are the environment's.
	Path string
	// Dir is where relative paths start.
	Dir string
	// Files are the config, .env and the secret files. The first two are listed
	// even when absent, since creating one changes the settings.
	Files []string
	// Secrets are the values to keep out of logs, longest first.
	Secrets []string
	// Proxy holds the proxy variables that .env sets and the environment does not.
	Proxy map[string]string

	places map[string]string // key to "file:line", or to the variable's name
	// dotenvProxy is what .env says, also once Proxy has been put into the environment.
	dotenvProxy map[string]string
}

// Location returns the zone that Timezone names.
func (c *Config) Location() *time.Location {
	zone, _ := time.LoadLocation(c.Timezone) // Load has checked the name.
	return zone
}

// Log is the log section.
type Log struct {
	Level       string `key:"level" default:"info" enum:"debug|info|warn|error" is:"reload" doc:"Least level that is written."`
	Format      string `key:"format" default:"text" enum:"text|json" doc:"Form of each line."`
	MessageText bool   `key:"message_text" default:"false" doc:"Also log what people write."`
}

// SlogLevel returns Level for log/slog.
func (l Log) SlogLevel() slog.Level {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.Level)) // Load has checked the name.
	return level
}

// Endpoint is an OpenAI-compatible API. Load has applied inheritance from llm.
type Endpoint struct {
	BaseURL string            `key:"base_url" rule:"base_url" is:"filled" doc:"Address of the API. Left out, llm uses https://api.openai.com/v1 and the others use llm's."`
	APIKey  string            `key:"api_key" rule:"word" is:"secret" doc:"Key of the API. A local server may need none."`
	Headers map[string]string `key:"headers" names:"header" rule:"line" is:"secret" doc:"Extra HTTP headers."`
	Model   string            `key:"model" rule:"line" doc:"Name of the model."`
}

// Provider is a chat model.
type Provider struct {
	Endpoint
	ExtraBody        map[string]any `key:"extra_body" names:"line" doc:"Extra fields of each request, sent as they are."`
	Temperature      *float64       `key:"temperature" min:"0" max:"2" doc:"Sampling temperature. Left out, the provider chooses."`
	MaxOutputTokens  int            `key:"max_output_tokens" default:"0" min:"0" doc:"Longest reply; 0 lets the provider choose."`
	TokenLimitField  string         `key:"token_limit_field" default:"max_tokens" enum:"max_tokens|max_completion_tokens" doc:"Request field that carries max_output_tokens."`
	Stream           bool           `key:"stream" default:"true" doc:"Ask for streamed replies."`
	FirstByteTimeout time.Duration  `key:"first_byte_timeout" default:"2m" min:"1ms" doc:"Longest wait for a reply to begin."`
	IdleTimeout      time.Duration  `key:"idle_timeout" default:"2m" min:"1ms" doc:"Longest silence within a reply."`
}

// LLM is the llm section.
type LLM struct {
	Provider
	ContextTokens int           `key:"context_tokens" default:"128000" min:"1000" doc:"The model's context window."`
	MaxTools      int           `key:"max_tools" default:"128" min:"1" doc:"Most tools in a request; an activation past it is refused."`
	Vision        bool          `key:"vision" default:"true" doc:"Show photos to the model."`
	Retries       int           `key:"retries" default:"2" min:"0" max:"10" doc:"Further tries after a passing failure."`
	Cooldown      time.Duration `key:"cooldown" default:"1m" min:"0s" doc:"How long a failed provider is passed over."`
	Fallbacks     []Provider    `key:"fallbacks" doc:"Providers to try, in order, when the main one fails."`
	Summary       *Provider     `key:"summary" doc:"A cheaper provider for summarising old turns."`
}

// Transcription is the transcription section. It is on when Model is set.
type Transcription struct{ Endpoint }

// Agent is the agent section.
type Agent struct {
	Instructions    string        `key:"instructions" is:"reload" doc:"Your persona and rules, added to the system prompt."`
	MaxSteps        int           `key:"max_steps" default:"25" min:"1" is:"reload" doc:"Most model calls in a turn."`
	MaxSessions     int           `key:"max_sessions" default:"128" min:"1" max:"10000" doc:"Most turns running at once."`
	MaxQueue        int           `key:"max_queue" default:"50" min:"1" is:"reload" doc:"Most messages waiting in a session."`
	ApprovalTimeout time.Duration `key:"approval_timeout" default:"15m" min:"1ms" is:"reload" doc:"Wait after which an unanswered approval is a denial."`
}

// Telegram is the telegram section.
type Telegram struct {
	Token                  string   `key:"token" rule:"bot_token" is:"secret" doc:"The token from BotFather."`
	APIURL                 string   `key:"api_url" default:"https://api.telegram.org" rule:"base_url" doc:"Address of the Bot API."`
	Mode                   string   `key:"mode" default:"polling" enum:"polling|webhook" doc:"How updates arrive. A webhook is served at /telegram/updates."`
	WebhookURL             string   `key:"webhook_url" rule:"base_url" doc:"Public address of /telegram/updates, to register with Telegram."`
	WebhookSecret          string   `key:"webhook_secret" rule:"webhook_secret" is:"secret" doc:"A secret of your choice that Telegram sends with each update."`
	Allow                  []string `key:"allow" rule:"telegram_id" is:"reload" doc:"User or chat ids to admit; \"*\" is everyone. Empty admits only admins."`
	Admins                 []string `key:"admins" rule:"telegram_user" is:"reload" doc:"User ids of the admins."`
	LinkPreviews           bool     `key:"link_previews" default:"false" doc:"Let Telegram preview links in answers."`
	Streaming              bool     `key:"streaming" default:"true" doc:"Show an answer while it is written."`
	MessagesPerSecond      int      `key:"messages_per_second" default:"30" min:"0" doc:"Sending rate over all chats; 0 lifts the limit."`
	ChatMessagesPerMinute  int      `key:"chat_messages_per_minute" default:"60" min:"0" doc:"Sending rate in a private chat; 0 lifts the limit."`
	GroupMessagesPerMinute int      `key:"group_messages_per_minute" default:"20" min:"0" doc:"Sending rate in a group; 0 lifts the limit."`
}

// Enabled reports whether the bot has its credentials.
func (t Telegram) Enabled() bool { return t.Token != "" }

// Feishu is the feishu section.
type Feishu struct {
	AppID                 string   `key:"app_id" rule:"word" doc:"The app's id."`
	AppSecret             string   `key:"app_secret" rule:"word" is:"secret" doc:"The app's secret."`
	APIURL                string   `key:"api_url" default:"https://open.feishu.cn" rule:"base_url" doc:"Address of the API; for Lark, https://open.larksuite.com."`
	Mode                  string   `key:"mode" default:"websocket" enum:"websocket|webhook" doc:"How events arrive. A webhook is served at /feishu/events."`
	VerificationToken     string   `key:"verification_token" rule:"word" is:"secret" doc:"The webhook's verification token."`
	EncryptKey            string   `key:"encrypt_key" rule:"line" is:"secret" doc:"The webhook's encrypt key."`
	Allow                 []string `key:"allow" rule:"feishu_id" is:"reload" doc:"Open ids (ou_...) or chat ids (oc_...) to admit; \"*\" is everyone. Empty admits only admins."`
	Admins                []string `key:"admins" rule:"feishu_user" is:"reload" doc:"Open ids of the admins."`
	Streaming             bool     `key:"streaming" default:"true" doc:"Show an answer while it is written."`
	MessagesPerSecond     int      `key:"messages_per_second" default:"16" min:"0" doc:"Sending rate over all chats; 0 lifts the limit."`
	ChatMessagesPerMinute int      `key:"chat_messages_per_minute" default:"300" min:"0" doc:"Sending rate in one chat; 0 lifts the limit."`
}

// Enabled reports whether the bot has its credentials.
func (f Feishu) Enabled() bool { return f.AppID != "" && f.AppSecret != "" }

// Files is the files section.
type Files struct {
	Dir             string `key:"dir" rule:"path" doc:"Root of the sandbox; {session} in it gives each session its own. Left out: files_sandbox/{session} in data_dir."`
	MaxReadBytes    int64  `key:"max_read_bytes" default:"65536" min:"1" doc:"Most that one read returns."`
	MaxFileBytes    int64  `key:"max_file_bytes" default:"52428800" min:"1" doc:"Largest file."`
	MaxSessionBytes int64  `key:"max_session_bytes" default:"524288000" min:"1" doc:"Most that a session may store."`
}

// Skills is the skills section.
type Skills struct {
	Dir           string   `key:"dir" rule:"path" doc:"Folder of the skills. Left out: skills in data_dir."`
	AlwaysActive  []string `key:"always_active" rule:"line" is:"reload" doc:"Skills that are active in every session."`
	ApproveWrites bool     `key:"approve_writes" default:"true" doc:"Writes to @skills/ wait for an admin's approval."`
}

// MCPServer is one entry of the mcp section. It has either a Command or a URL.
type MCPServer struct {
	Description string            `key:"description" doc:"The skill's summary, by which the model chooses it."`
	Command     string            `key:"command" rule:"command" doc:"Program that speaks MCP on its standard input and output."`
	Args        []string          `key:"args" doc:"The program's arguments, as a list."`
	Env         map[string]string `key:"env" names:"variable" is:"secret" doc:"The program's environment, besides PATH and HOME."`
	URL         string            `key:"url" rule:"url" is:"secret" doc:"Address of a streamable HTTP server."`
	Headers     map[string]string `key:"headers" names:"header" rule:"line" is:"secret" doc:"HTTP headers for that address."`
	Tools       []string          `key:"tools" rule:"word" doc:"The only tools to offer, by the server's names. Empty offers all."`
	Timeout     time.Duration     `key:"timeout" default:"60s" min:"1ms" doc:"Longest call."`
}

// Access is one entry of the access section.
type Access struct {
	Who      []string `key:"who" rule:"who" is:"filled" doc:"everyone, admins or user ids, alone or in a list. Left out: admins for MCP groups, everyone for the others."`
	Sessions []string `key:"sessions" rule:"glob" is:"filled" doc:"Globs of the sessions that may use the group, such as \"feishu::*\". Left out: all."`
	Approve  Approve  `key:"approve" rule:"name" doc:"true, or a list of tool names: calls that wait for an admin's approval."`
}

// Approve says which calls of a group need approval.
type Approve struct {
	All   bool
	Tools []string
}

// Lua is the lua section.
type Lua struct {
	MemoryMB          int           `key:"memory_mb" default:"256" min:"16" max:"1048576" doc:"Memory of one script, in MiB."`
	Timeout           time.Duration `key:"timeout" default:"60s" min:"1ms" doc:"Longest direct run."`
	JobTimeout        time.Duration `key:"job_timeout" default:"1h" min:"1ms" doc:"Longest background job."`
	MaxJobsPerSession int           `key:"max_jobs_per_session" default:"4" min:"1" doc:"Most jobs running in a session."`
	MaxJobs           int           `key:"max_jobs" default:"32" min:"1" doc:"Most jobs running in all."`
}

// Scheduler is the scheduler section.
type Scheduler struct {
	MinInterval   time.Duration `key:"min_interval" default:"1m" min:"1ms" doc:"Shortest time between a schedule's runs."`
	MaxPerSession int           `key:"max_per_session" default:"20" min:"1" doc:"Most schedules in a session."`
}

// Memory is the memory section.
type Memory struct {
	MaxNotes     int `key:"max_notes" default:"50" min:"1" doc:"Most notes in a session."`
	MaxNoteBytes int `key:"max_note_bytes" default:"1000" min:"1" doc:"Longest note."`
}

// Web is the web section.
type Web struct {
	AllowPrivate []string      `key:"allow_private" rule:"host" doc:"Private IP addresses, CIDR ranges or host names that may be fetched."`
	Proxy        string        `key:"proxy" rule:"proxy" doc:"HTTP or SOCKS5 proxy for fetches."`
	Timeout      time.Duration `key:"timeout" default:"20s" min:"1ms" doc:"Longest fetch."`
	MaxBytes     int64         `key:"max_bytes" default:"5242880" min:"1" doc:"Most that is read of a page."`
}

// Budget is the budget section.
type Budget struct {
	UserDailyTokens    int64 `key:"user_daily_tokens" default:"0" min:"0" doc:"Tokens a day for one person; 0 is no cap."`
	SessionDailyTokens int64 `key:"session_daily_tokens" default:"0" min:"0" doc:"Tokens a day for one session; 0 is no cap."`
	DailyTokens        int64 `key:"daily_tokens" default:"0" min:"0" doc:"Tokens a day in all; 0 is no cap."`
}

// Store is the store section.
type Store struct {
	PostgresURL string        `key:"postgres_url" rule:"postgres" is:"secret" doc:"A postgres:// address, for several nodes. Left out: SQLite in data_dir."`
	Retention   time.Duration `key:"retention" default:"168h" min:"48h" doc:"How long finished inbox and outbox rows are kept. They are what catches a redelivered message."`
}

// HTTP is the http section.
type HTTP struct {
	Listen        string `key:"listen" rule:"listen" doc:"host:port for webhooks, /healthz, /readyz and /metrics. Left out: no listener."`
	MetricsListen string `key:"metrics_listen" rule:"listen" doc:"host:port that takes /metrics away from listen, and also serves /healthz and /readyz."`
}
