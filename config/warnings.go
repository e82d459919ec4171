package config

import (
	"maps"
	"net"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

var (
	warnRootDir   = phrase.Phrase{En: "is /, so file tools reach every file that this process can", Zh: "为 /，文件工具可以访问本进程能访问的所有文件"}
	warnSharedDir = phrase.Phrase{En: "has no %s, so all sessions share their files", Zh: "不含 %s，所有会话将共用文件"}
	warnNobody    = phrase.Phrase{
		En: "neither admins nor allow is set, so nobody is admitted; write to the bot to learn your id, then %s",
		Zh: "admins 和 allow 都未设置，因此没有人获准使用；请给机器人发消息获取你的 ID，然后%s",
	}
	advisePut      = phrase.Phrase{En: "put it under %s", Zh: "把它填入 %s"}
	warnEveryone   = phrase.Phrase{En: `"*" lets anyone spend your tokens; consider budget.daily_tokens`, Zh: `"*" 允许任何人消耗你的 token；建议设置 budget.daily_tokens`}
	warnMetrics    = phrase.Phrase{En: "serves /metrics beside the public webhooks; set http.metrics_listen to move it", Zh: "在公开的 webhook 旁提供 /metrics；可设置 http.metrics_listen 将其移开"}
	warnHookPort   = phrase.Phrase{En: "serves /metrics beside the hooks; set http.metrics_listen to move it", Zh: "在事件钩子旁提供 /metrics；可设置 http.metrics_listen 将其移开"}
	warnWebhookURL = phrase.Phrase{
		En: "telegram.webhook_url is not set, so you must register the webhook with Telegram yourself",
		Zh: "未设置 telegram.webhook_url，需要你自己向 Telegram 注册 webhook",
	}
	warnMessageText   = phrase.Phrase{En: "what people write goes into the log", Zh: "用户写的内容会进入日志"}
	warnNoDescription = phrase.Phrase{En: "has no description, so the model cannot tell when to activate it", Zh: "没有 description，模型无法判断何时开启它"}
	warnShortSecret   = phrase.Phrase{En: "is short enough to be guessed; `openssl rand -hex 24` makes a good one", Zh: "太短，可能被猜中；可用 `openssl rand -hex 24` 生成"}
	warnNoTLS         = phrase.Phrase{
		En: "can be reached from other machines without TLS; listen on 127.0.0.1, or set console.public_url to a proxy's https address",
		Zh: "其他机器可以不经 TLS 访问；请监听 127.0.0.1，或把 console.public_url 设为代理的 https 地址",
	}
	warnNoOperator = phrase.Phrase{En: "%s is not in console.operators, and so cannot sign in", Zh: "%s 不在 console.operators 中，因此无法登录"}
	warnNoListen   = phrase.Phrase{En: "has no effect without console.listen", Zh: "未设置 console.listen 时不起作用"}
)

// Warnings lists settings that are allowed but probably not meant.
func (c *Config) Warnings() []string { return c.WarningsIn("en") }

// WarningsIn is Warnings in a language.
func (c *Config) WarningsIn(language string) []string {
	f := findings{source: c.Source}
	warn := func(holds bool, key string, message phrase.Phrase, args ...any) {
		f.add(holds, key, message.In(language, args...))
	}
	warn(c.Files.Dir == "/", "files.dir", warnRootDir)
	warn(!strings.Contains(c.Files.Dir, perSession), "files.dir", warnSharedDir, perSession)
	warn(c.Telegram.Enabled() && len(c.Telegram.Admins)+len(c.Telegram.Allow) == 0, "telegram", warnNobody, c.whereAdminsGo("telegram"))
	warn(c.Feishu.Enabled() && len(c.Feishu.Admins)+len(c.Feishu.Allow) == 0, "feishu", warnNobody, c.whereAdminsGo("feishu"))
	warn(slices.Contains(c.Telegram.Allow, "*") && !c.Budget.hasCap(), "telegram.allow", warnEveryone)
	warn(slices.Contains(c.Feishu.Allow, "*") && !c.Budget.hasCap(), "feishu.allow", warnEveryone)
	webhooks := c.Telegram.Mode == "webhook" || c.Feishu.Mode == "webhook"
	warn(webhooks && c.HTTP.Listen != "" && c.HTTP.MetricsListen == "", "http.listen", warnMetrics)
	warn(c.Telegram.Mode == "webhook" && c.Telegram.WebhookURL == "", "telegram.mode", warnWebhookURL)
	warn(c.Log.MessageText, "log.message_text", warnMessageText)
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		warn(c.MCP[name].Description == "", "mcp."+name, warnNoDescription)
	}
	for _, name := range slices.Sorted(maps.Keys(c.APIs)) {
		warn(c.APIs[name].Description == "", "apis."+name, warnNoDescription)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Hooks)) {
		warn(len(c.Hooks[name].Secret) < shortHookSecret, "hooks."+name+".secret", warnShortSecret)
	}
	warn(len(c.Hooks) > 0 && c.HTTP.MetricsListen == "" && !webhooks, "http.listen", warnHookPort)

	host, _, _ := net.SplitHostPort(c.Console.Listen)
	local := host == "localhost" || net.ParseIP(host).IsLoopback()
	warn(c.Console.Listen != "" && !local && !strings.HasPrefix(c.Console.PublicURL, "https://"), "console.listen", warnNoTLS)
	for _, admin := range c.Console.Admins {
		warn(admin != "operator" && !slices.Contains(c.Console.Operators, admin), "console.admins", warnNoOperator, admin)
	}
	warn(len(c.Console.Operators) > 0 && c.Console.Listen == "" && c.Console.PublicURL == "", "console.operators", warnNoListen)
	return f.lines
}

func (c *Config) whereAdminsGo(platform string) agent.Wording {
	advice := advisePut.With(platform + ".admins")
	if c.Source.Path == "" {
		advice = agent.Wording{En: c.advice(platform + ".admins"), Zh: advisePut.In("zh", strings.ToUpper(platform)+"_ADMINS")}
	}
	return advice
}
