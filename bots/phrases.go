package bots

import (
	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// Admission.
var (
	notAdmitted = phrase.Phrase{
		En: "This bot is private. Ask its admin to add your id %s to `allow`, or to send %s within an hour.",
		Zh: "这是私有机器人。请管理员把你的 ID %s 加入 `allow`，或在一小时内发送 %s。",
	}
	welcome         = phrase.Phrase{En: "An admin has let you in. What can I do for you?", Zh: "管理员已允许你使用。需要我做什么？"}
	AdminsOnly      = phrase.Phrase{En: "Only an admin can do that here.", Zh: "只有管理员可以在这里这样做。"}
	nobodyWaits     = phrase.Phrase{En: "Nobody is waiting to be let in.", Zh: "没有人在等待加入。"}
	pairingUnknown  = phrase.Phrase{En: "There is no such code or person. `/pair` lists who is waiting.", Zh: "没有这个配对码或用户。`/pair` 可查看等待中的人。"}
	pairingApproved = phrase.Phrase{En: "%s may now talk to me.", Zh: "%s 现在可以和我对话了。"}
	pairingRevoked  = phrase.Phrase{En: "The pairing of %s is revoked.", Zh: "已撤销 %s 的配对。"}
	queueFull       = phrase.Phrase{
		En: "%d messages are already waiting here, so I am not taking this one or further ones. Send them again once I have answered.",
		Zh: "这里已有 %d 条消息在排队，这条及之后的消息不会处理。请等我回复后重新发送。",
	}
)

// Commands.
var (
	introduction = phrase.Phrase{
		En: "Ask me anything. When a task needs tools, I switch on the skill for it, in this chat only.",
		Zh: "有什么都可以问我。任务需要工具时，我会开启相应的技能，且仅对本会话生效。",
	}
	helpStart  = phrase.Phrase{En: "Say hello", Zh: "开始"}
	helpHelp   = phrase.Phrase{En: "List the commands", Zh: "查看命令"}
	helpNew    = phrase.Phrase{En: "Start a new conversation and switch off the skills", Zh: "开始新对话并关闭技能"}
	helpStop   = phrase.Phrase{En: "Stop the answer under way", Zh: "停止当前回答"}
	helpSkills = phrase.Phrase{En: "Switch skills on or off", Zh: "开启或关闭技能"}
	helpStatus = phrase.Phrase{En: "Show the model, skills and tokens", Zh: "查看模型、技能和用量"}
	helpID     = phrase.Phrase{En: "Show your id and this chat's", Zh: "查看你和本会话的 ID"}
	helpPair   = phrase.Phrase{En: "Let someone in by their code (admins)", Zh: "通过配对码允许他人使用（管理员）"}

	yourIDs       = phrase.Phrase{En: "- You: %s\n- Chat: %s\n- Session: %s", Zh: "- 你：%s\n- 聊天：%s\n- 会话：%s"}
	nothingRuns   = phrase.Phrase{En: "Nothing is running.", Zh: "当前没有进行中的回答。"}
	notYourTurn   = phrase.Phrase{En: "Only an admin or the person who asked can stop this.", Zh: "只有管理员或提问者可以停止。"}
	turnStopped   = phrase.Phrase{En: "Stopped.", Zh: "已停止。"}
	startedAfresh = phrase.Phrase{
		En: "Started a new conversation. The history stays searchable; /forget erases it.",
		Zh: "已开始新对话。历史记录仍可搜索；发送 /forget 可彻底删除。",
	}

	status = phrase.Phrase{
		En: "- Model: %s\n- Active skills: %s\n- Now: %s, %d waiting\n- Your tokens today: %s\n- This chat's tokens today: %s",
		Zh: "- 模型：%s\n- 已开启的技能：%s\n- 状态：%s，%d 条排队\n- 你今日的 token：%s\n- 本会话今日的 token：%s",
	}
	statusTotal   = phrase.Phrase{En: "\n- Everyone's tokens today: %s", Zh: "\n- 今日总 token：%s"}
	none          = phrase.Phrase{En: "none", Zh: "无"}
	stateIdle     = phrase.Phrase{En: "idle", Zh: "空闲"}
	stateWorking  = phrase.Phrase{En: "answering", Zh: "回答中"}
	stateAwaiting = phrase.Phrase{En: "waiting for an approval", Zh: "等待批准"}

	skillsHeading = phrase.Phrase{En: "Skills in this chat (✅ on, ⬜ off, 📌 always on):\n", Zh: "本会话的技能（✅ 开启，⬜ 关闭，📌 始终开启）：\n"}
	skillsUsage   = phrase.Phrase{En: "Write `/skills`, `/skills on ID` or `/skills off ID`.", Zh: "请发送 `/skills`、`/skills on ID` 或 `/skills off ID`。"}
	skillSlow     = phrase.Phrase{En: "That skill's server is still starting. Try again in a moment.", Zh: "该技能的服务仍在启动，请稍后再试。"}
	skillGuarded  = phrase.Phrase{En: "Nothing was changed, as %s must stay on: %s", Zh: "未作任何更改，%s 必须保持开启：%s"}
	skillRefused  = phrase.Phrase{En: "That cannot be done: %s", Zh: "无法完成：%s"}
)

// Turns.
var (
	toolRunning = phrase.Phrase{En: "⏳ Using %s…", Zh: "⏳ 正在使用 %s…"}
	answerCut   = phrase.Phrase{En: "(The answer was cut off at the model's length limit.)", Zh: "（回答达到模型的长度上限，已被截断。）"}
	emptyAnswer = phrase.Phrase{En: "The model gave an empty answer. Please ask again.", Zh: "模型没有给出内容，请再问一次。"}
	stepLimit   = phrase.Phrase{
		En: "I stopped after %d steps, the limit for one turn, without finishing. Tell me if I should go on.",
		Zh: "已达到单轮 %d 步的上限，任务尚未完成。需要继续请告诉我。",
	}
	messageSetAside = phrase.Phrase{
		En: "I tried this message %d times and failed each time, so I have set it aside.",
		Zh: "这条消息尝试了 %d 次，每次都未能完成，已将其搁置。",
	}
)

func modelFailure(kind agent.FailureKind) phrase.Phrase {
	switch kind {
	case agent.FailureAuth:
		return phrase.Phrase{En: "The model provider did not accept this bot's API key. Its operator needs to check it.", Zh: "模型服务商拒绝了本机器人的 API 密钥，请运维人员检查。"}
	case agent.FailureQuota:
		return phrase.Phrase{En: "This bot's account with the model provider is out of credit.", Zh: "本机器人在模型服务商的账户余额或配额不足。"}
	case agent.FailureRateLimit:
		return phrase.Phrase{En: "The model provider's rate limit was reached. Please try again in a minute.", Zh: "已达到模型服务商的速率限制，请稍后再试。"}
	case agent.FailureTimeout:
		return phrase.Phrase{En: "The model took too long to answer. Please try again.", Zh: "模型响应超时，请再试一次。"}
	case agent.FailureNotFound:
		return phrase.Phrase{En: "The provider does not know the configured model. The operator needs to check its name and URL.", Zh: "服务商找不到所配置的模型，请运维人员检查模型名称和地址。"}
	case agent.FailureTooLong:
		return phrase.Phrase{En: "This is too long for the model's context window. Send less, or switch off some /skills.", Zh: "内容超出了模型的上下文长度。请减少内容，或用 /skills 关闭部分技能。"}
	case agent.FailureRejected:
		return phrase.Phrase{En: "The model provider refused this request, so I have left it out of our conversation. Try other words, or /new.", Zh: "模型服务商拒绝了这次请求，已将其排除在对话之外。请换种说法，或发送 /new。"}
	}
	return phrase.Phrase{En: "The model is unavailable right now. Please try again later.", Zh: "模型暂时不可用，请稍后再试。"}
}
