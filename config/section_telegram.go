package config

// Telegram is the telegram section.
type Telegram struct {
	Token                  string   `key:"token" rule:"bot_token" is:"secret" doc:"The token from BotFather."`
	APIURL                 string   `key:"api_url" default:"https://api.telegram.org" rule:"base_url" doc:"Address of the Bot API."`
	LocalFiles             string   `key:"local_files" rule:"path" doc:"Folder of a self-hosted Bot API server in local mode, at the same path as the server has it. Its files are read from there, and from nowhere else."`
	Mode                   string   `key:"mode" default:"polling" enum:"polling|webhook" doc:"How updates arrive. A webhook is served at /telegram/updates."`
	WebhookURL             string   `key:"webhook_url" rule:"base_url" doc:"Public address of /telegram/updates, to register with Telegram."`
	WebhookSecret          string   `key:"webhook_secret" rule:"webhook_secret" is:"secret" doc:"A secret of your choice that Telegram sends with each update."`
	Allow                  []string `key:"allow" rule:"telegram_id" is:"reload" doc:"User or chat ids to admit; \"*\" is everyone, and \"members:-100123\" that group and its members in private. Empty admits only admins."`
	Admins                 []string `key:"admins" rule:"telegram_user" is:"reload" doc:"User ids of the admins."`
	LinkPreviews           bool     `key:"link_previews" default:"false" doc:"Let Telegram preview links in answers."`
	RichMessages           bool     `key:"rich_messages" default:"true" doc:"Send headings and tables as rich messages. Turn it off if your clients show those blank."`
	Streaming              bool     `key:"streaming" default:"true" doc:"Show an answer while it is written."`
	MessagesPerSecond      int      `key:"messages_per_second" default:"30" min:"0" doc:"Sending rate over all chats; 0 lifts the limit."`
	ChatMessagesPerMinute  int      `key:"chat_messages_per_minute" default:"60" min:"0" doc:"Sending rate in a private chat; 0 lifts the limit."`
	GroupMessagesPerMinute int      `key:"group_messages_per_minute" default:"20" min:"0" doc:"Sending rate in a group; 0 lifts the limit."`
}

// Enabled reports whether the bot has its credentials.
func (t Telegram) Enabled() bool { return t.Token != "" }
