package accounts

import "skillgate/internal/text/phrase"

// What the chat is told, in Markdown.
var (
	linkForYou = phrase.Phrase{
		En: "Sign in here to connect your %s account:\n\n%s\n\nThe link works once, for %d minutes. Do not pass it on.",
		Zh: "请通过此链接登录，连接你的 %s 账号：\n\n%s\n\n链接仅可使用一次，%d 分钟内有效，请勿转发。",
	}
	linkForBot = phrase.Phrase{
		En: "Sign in here to connect the bot's %s account. Everyone who may use its tools will act as that account.\n\n%s\n\nThe link works once, for %d minutes. Do not pass it on.",
		Zh: "请通过此链接登录，连接机器人的 %s 账号。所有可使用其工具的人都将以该账号操作。\n\n%s\n\n链接仅可使用一次，%d 分钟内有效，请勿转发。",
	}
	pasteAddress = phrase.Phrase{
		En: "Afterwards your browser will land on a page that does not load. Copy its address and send it here as `/connect ADDRESS`.",
		Zh: "登录后浏览器会停在一个打不开的页面。请复制该页面的地址，以 `/connect 地址` 的形式发到这里。",
	}
	sentInPrivate = phrase.Phrase{En: "I am sending you the link in private.", Zh: "我会私聊把链接发给你。"}
	cannotWrite   = phrase.Phrase{
		En: "%s, I cannot write to you in private. Open a private chat with me and send %s there.",
		Zh: "%s，我无法私聊你。请打开与我的私聊，并发送 %s。",
	}
	linkOnItsWay = phrase.Phrase{En: "A link is already being made for you. Wait a moment.", Zh: "正在为你生成链接，请稍候。"}
	noLink       = phrase.Phrase{En: "No link for %s could be made: %s. Try again later, or tell the operator.", Zh: "无法生成 %s 的链接：%s。请稍后重试，或告知运维人员。"}
	needsSetup   = phrase.Phrase{En: "Nobody can sign in to %s until the operator changes its settings: %s.", Zh: "运维人员修改设置之前，无法登录 %s：%s。"}
	linkVoid     = phrase.Phrase{
		En: "That address is not from a link of yours, or the link has expired or was used. Send `/connect NAME` for a new one.",
		Zh: "该地址并非来自你的链接，或链接已过期、已使用。请发送 `/connect 名称` 获取新链接。",
	}
	connectedForYou     = phrase.Phrase{En: "Your %s account is connected. You can ask again now.", Zh: "你的 %s 账号已连接，现在可以重新提问了。"}
	connectedAndGoingOn = phrase.Phrase{En: "The %s account is connected. I am going on with your request where you made it.", Zh: "%s 账号已连接，我会在你提问的会话里继续处理。"}
	connectedForBot     = phrase.Phrase{En: "The bot's %s account is connected.", Zh: "机器人的 %s 账号已连接。"}
	signInFailed        = phrase.Phrase{En: "The sign-in to %s failed: %s. Send %s for a new link.", Zh: "登录 %s 失败：%s。请发送 %s 获取新链接。"}
	disconnected        = phrase.Phrase{En: "The %s account is disconnected, and its tokens are deleted here.", Zh: "%s 账号已断开，这里保存的令牌已删除。"}
	wasNotConnected     = phrase.Phrase{En: "No %s account was connected.", Zh: "尚未连接 %s 账号。"}
	anonymous           = phrase.Phrase{En: "An anonymous admin or a channel has no account. Write under your own name.", Zh: "匿名管理员或频道没有账号，请以本人身份发送。"}
	noSuchService       = phrase.Phrase{En: "There is no such account for you to connect.", Zh: "没有可供你连接的这个账号。"}
	sharedNeedsAdmin    = phrase.Phrase{En: "%s is the bot's own account, which only an admin can change.", Zh: "%s 是机器人自己的账号，只有管理员可以更改。"}
	nothingToConnect    = phrase.Phrase{En: "Nothing that you can use here needs an account.", Zh: "你在这里可用的功能都不需要连接账号。"}
	tryAgain            = phrase.Phrase{En: "That could not be checked just now. Try again in a moment.", Zh: "暂时无法核对，请稍后重试。"}

	ownLine           = phrase.Phrase{En: "- %s: %s", Zh: "- %s：%s"}
	sharedLine        = phrase.Phrase{En: "- %s (the bot's own): %s", Zh: "- %s（机器人的账号）：%s"}
	stateConnected    = phrase.Phrase{En: "connected", Zh: "已连接"}
	stateNotConnected = phrase.Phrase{En: "not connected", Zh: "未连接"}
	stateUnknown      = phrase.Phrase{En: "cannot be checked just now", Zh: "暂时无法查询"}
	howToConnect      = phrase.Phrase{
		En: "`/connect NAME` gives a sign-in link, and `/disconnect NAME` removes an account.",
		Zh: "发送 `/connect 名称` 获取登录链接，发送 `/disconnect 名称` 移除账号。",
	}
)

// What the callback's page says, in plain text.
var (
	pageAskForYou = phrase.Phrase{
		En: "The %s account that you signed in to will become that of the chat user “%s” (%s). The bot will use it whenever that person asks.",
		Zh: "你刚登录的 %s 账号将归聊天用户“%s”（%s）使用。此人提出请求时，机器人会使用该账号。",
	}
	pageAskForBot = phrase.Phrase{
		En: "The %s account that you signed in to will become the bot's own, for everyone who may use its tools. The chat user “%s” (%s) asked for this.",
		Zh: "你刚登录的 %s 账号将成为机器人的账号，供所有可使用其工具的人使用。此请求来自聊天用户“%s”（%s）。",
	}
	pageWarning = phrase.Phrase{
		En: "Go on only if that is you, and the bot itself gave you the link. If someone else sent it, close this page: nothing has been stored.",
		Zh: "仅当此人就是你、且链接由机器人直接发给你时才继续。如果链接是别人发来的，请关闭本页，目前尚未保存任何内容。",
	}
	pageButton = phrase.Phrase{En: "That is me: connect", Zh: "是我本人，连接"}
	pageDone   = phrase.Phrase{En: "The account is connected. You can close this page and go back to the chat.", Zh: "账号已连接。你可以关闭本页，返回聊天。"}
	pageFailed = phrase.Phrase{En: "The sign-in failed, and nothing was stored. The chat says why.", Zh: "登录失败，未保存任何内容。原因见聊天消息。"}
	pageVoid   = phrase.Phrase{En: "This link has expired or was used. Send /connect to the bot for a new one.", Zh: "此链接已过期或已使用。请向机器人发送 /connect 获取新链接。"}
)
