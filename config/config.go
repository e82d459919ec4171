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
	Models        map[string]Model     `key:"models" names:"name" is:"reload" doc:"Further models by name, for profiles and /model. One without base_url has llm's address, key and headers."`
	Profiles      []Profile            `key:"profiles" is:"reload" doc:"Settings for some chats. The first profile whose sessions match applies."`
	Transcription Transcription        `key:"transcription" is:"reload" doc:"Speech to text, for voice messages and media_transcribe."`
	Images        Images               `key:"images" is:"reload" doc:"Making and changing pictures, for media_draw."`
	Embeddings    Embeddings           `key:"embeddings" is:"reload" doc:"Search by meaning, beside search by words."`
	Agent         Agent                `key:"agent" doc:"How turns run."`
	Telegram      Telegram             `key:"telegram" doc:"The Telegram bot, on when it has a token."`
	Feishu        Feishu               `key:"feishu" doc:"The Feishu or Lark bot, on when it has an app id and secret."`
	Files         Files                `key:"files" doc:"The sandbox of file tools, scripts and attachments."`
	Skills        Skills               `key:"skills" doc:"The skill catalog."`
	Library       map[string]Library   `key:"library" names:"server" is:"reload" doc:"Folders of documents by name. Each becomes the group and skill library_NAME."`
	MCP           map[string]MCPServer `key:"mcp" names:"server" is:"reload" doc:"MCP servers by name. Each becomes the group and skill mcp_NAME."`
	APIs          map[string]API       `key:"apis" names:"server" is:"reload" doc:"HTTP APIs by name. Each becomes the group and skill api_NAME."`
	Access        map[string]Access    `key:"access" names:"name" is:"reload" doc:"Who may use a tool group, by the group's name."`
	Accounts      Accounts             `key:"accounts" doc:"The accounts that people connect with /connect."`
	Hooks         map[string]Hook      `key:"hooks" names:"name" is:"reload" doc:"Hooks by name. Each takes another system's events at POST /hooks/NAME."`
	Lua           Lua                  `key:"lua" doc:"Limits on Lua scripts."`
	Shell         Shell                `key:"shell" doc:"Commands in a sandbox. It needs Linux, bubblewrap and a user who is not root."`
	Tasks         Tasks                `key:"tasks" doc:"Limits on work that is handed over."`
	Scheduler     Scheduler            `key:"scheduler" doc:"Limits on scheduled prompts."`
	Memory        Memory               `key:"memory" doc:"Limits on a session's notes."`
	Web           Web                  `key:"web" doc:"Fetching web pages."`
	Budget        Budget               `key:"budget" is:"reload" doc:"Caps on model tokens and cost."`
	Store         Store                `key:"store" doc:"The database."`
	HTTP          HTTP                 `key:"http" doc:"The HTTP listeners."`
	Console       Console              `key:"console" doc:"The web console."`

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
	// ConsoleAlone is set once UseConsoleIfAlone has found nothing else to serve.
	ConsoleAlone bool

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

// Store is the store section.
type Store struct {
	PostgresURL string        `key:"postgres_url" rule:"postgres" is:"secret" doc:"A postgres:// address, for several nodes. Left out: SQLite in data_dir."`
	Retention   time.Duration `key:"retention" default:"168h" min:"48h" doc:"How long finished inbox and outbox rows are kept. They are what catches a redelivered message."`

	HistoryRetention time.Duration `key:"history_retention" min:"0s" doc:"How long turns and kept group talk are stored, such as 2160h. Left out or 0s: for ever."`
}

// HTTP is the http section.
type HTTP struct {
	Listen        string `key:"listen" rule:"listen" doc:"host:port for webhooks, /healthz, /readyz and /metrics. Left out: no listener."`
	PublicURL     string `key:"public_url" rule:"base_url" doc:"Address at which browsers reach listen, such as https://bot.example.org. A sign-in comes back to /oauth/callback under it."`
	MetricsListen string `key:"metrics_listen" rule:"listen" doc:"host:port that takes /metrics away from listen, and also serves /healthz and /readyz."`
}
