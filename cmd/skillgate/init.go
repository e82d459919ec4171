package main

import (
	"context"

	"skillgate/config"
	"skillgate/internal/setup"
)

// initCommand has the fields of setup.Answers.
type initCommand struct {
	Platform            string `placeholder:"NAME" help:"telegram, feishu, lark, or none for the chat page and the terminal alone."`
	TelegramToken       string `placeholder:"TOKEN" help:"The bot's token (or TELEGRAM_BOT_TOKEN)."`
	TelegramAPIURL      string `name:"telegram-api-url" env:"TELEGRAM_API_URL" placeholder:"URL" help:"Another Bot API server than Telegram's."`
	FeishuAppID         string `placeholder:"ID" help:"The app's id (or FEISHU_APP_ID)."`
	FeishuAppSecret     string `placeholder:"SECRET" help:"The app's secret (or FEISHU_APP_SECRET)."`
	FeishuAPIURL        string `name:"feishu-api-url" env:"FEISHU_API_URL" placeholder:"URL" help:"Another API server than Feishu's or Lark's."`
	FeishuAccountsURL   string `name:"feishu-accounts-url" placeholder:"URL" help:"Another sign-in server than the one that goes with the API server."`
	FeishuScan          bool   `help:"Create the app by scanning a QR code, in place of giving its id and secret."`
	FeishuWorkspace     string `placeholder:"MODE" help:"Tools for documents, tables, calendar and tasks: off, person or bot."`
	FeishuGroupMessages string `placeholder:"yes|no" help:"With a scan, also ask for the sensitive scope that delivers every group message."`
	Provider            string `placeholder:"NAME|URL" help:"openai, azure, anthropic, deepseek, qwen, kimi, glm, gemini, openrouter, mistral, ollama, vllm, llama.cpp, or an API's URL (or OPENAI_BASE_URL)."`
	BaseURL             string `placeholder:"URL" help:"Another address for a named provider. Azure needs it."`
	APIKey              string `placeholder:"KEY" help:"The provider's key (or its usual variable, such as OPENAI_API_KEY or DEEPSEEK_API_KEY)."`
	Model               string `placeholder:"NAME" help:"The model (or OPENAI_MODEL)."`
	Admin               string `placeholder:"ID" help:"The admin's user id, several with commas, or none (or TELEGRAM_ADMINS, FEISHU_ADMINS)."`
	Search              string `placeholder:"NAME" help:"The web search service: searxng, brave, tavily, bocha or none."`
	SearchKey           string `placeholder:"KEY" help:"Its key (or BRAVE_API_KEY, TAVILY_API_KEY, BOCHA_API_KEY)."`
	SearchURL           string `name:"search-url" placeholder:"URL" help:"Its address. SearXNG needs it."`
	Timezone            string `placeholder:"ZONE" help:"The team's time zone, such as Asia/Shanghai (default UTC)."`
	Library             string `placeholder:"DIR" help:"A folder of documents to answer from, or none."`
	LibraryAbout        string `placeholder:"TEXT" help:"What they are about, in a few words."`
	NoCheck             bool   `help:"Do not try the credentials."`
	Force               bool   `help:"Replace an existing config, and other values of the same variables in .env."`
}

func (c initCommand) Run(ctx context.Context, path configFlag) error {
	return setup.Run(ctx, setup.Answers(c), setup.Program{
		ConfigPath: string(path), Report: printFindings,
		Load: func(draft string) (*config.Config, error) { return configFlag(draft).load() },
	})
}
