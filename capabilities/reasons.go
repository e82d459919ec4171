package capabilities

import (
	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// Why a tool is open or closed.
var (
	whyAlwaysOpen     = phrase.Phrase{En: "always open", Zh: "始终开放"}
	whyOpenedBySkill  = phrase.Phrase{En: "opened by the skill %s", Zh: "由技能 %s 开放"}
	whyActivateFirst  = phrase.Phrase{En: "activate the skill %s first", Zh: "需先开启技能 %s"}
	whyNoOpener       = phrase.Phrase{En: "no skill that is allowed here opens the group %s", Zh: "此处可用的技能都不会开放工具组 %s"}
	whySkillWouldOpen = phrase.Phrase{En: "the skill %s would open it", Zh: "技能 %s 可开放它"}
	whyOnlySkillFiles = phrase.Phrase{En: "only for the files of active skills", Zh: "仅限已开启技能的文件"}
	whyOnlyOnPlatform = phrase.Phrase{En: "only for chats on %s", Zh: "仅限 %s 上的会话"}
	whyNotNeeded      = phrase.Phrase{En: "it opens by itself once a request has left something out", Zh: "请求中有内容被省略时自动开放"}
	whyOnlyAdmins     = phrase.Phrase{En: "only for admins", Zh: "仅限管理员"}
	whyNotInSession   = phrase.Phrase{En: "not allowed in this session", Zh: "此会话不可用"}
	whyNotForPerson   = phrase.Phrase{En: "not allowed for this person", Zh: "此人不可用"}
	whyForWhom        = phrase.Phrase{En: "for %s", Zh: "限 %s"}
	whyNeedsApproval  = phrase.Phrase{En: "needs approval", Zh: "需要审批"}
	whyOperatorOnly   = phrase.Phrase{En: "it is only for the operator's console", Zh: "仅供命令行使用"}
	whyServerAway     = phrase.Phrase{En: "the server of %s cannot be reached for now", Zh: "暂时无法连接 %s 的服务器"}
	whyNoRoomForTools = phrase.Phrase{En: "the tools of %s do not fit under llm.max_tools until another skill is deactivated", Zh: "%s 的工具超出 llm.max_tools，需先关闭其他技能"}
	whyForAdmins      = phrase.Phrase{En: "for admins", Zh: "限管理员"}
	whyGroupIs        = phrase.Phrase{En: "the group %s is %s", Zh: "工具组 %s %s"}
	whyClosedTo       = phrase.Phrase{En: "closed to %s", Zh: "不对 %s 开放"}
	whyNeedsPerson    = phrase.Phrase{En: "closed to %s, as it acts with a person's account", Zh: "要使用个人账号，因此不对 %s 开放"}
	whyOnlyOwnSkills  = phrase.Phrase{En: "this turn has only the skills that were listed for it", Zh: "这一轮只有为它列出的技能"}
	whyOutOfScope     = phrase.Phrase{En: "a profile or skills.profile_only keeps the skill %s out of this chat", Zh: "配置档或 skills.profile_only 使技能 %s 在此会话不可用"}
	bothReasons       = phrase.Phrase{En: "%s; %s", Zh: "%s；%s"}
	withCause         = phrase.Phrase{En: "%s: %v", Zh: "%s：%v"}
	whyTooManyTools   = phrase.Phrase{
		En: "the tools of %s do not fit under llm.max_tools until another skill is deactivated, or the operator lists fewer in %s",
		Zh: "%s 的工具超出 llm.max_tools，需先关闭其他技能，或由运维人员在 %s 中减少工具",
	}
)

// Why a call, or a change to the skills, is refused.
var (
	whyUnknownTool   = phrase.Phrase{En: "there is no such tool", Zh: "没有这个工具"}
	whyBadArguments  = phrase.Phrase{En: "invalid arguments", Zh: "参数无效"}
	whyOutsideSkills = phrase.Phrase{En: "for paths outside @skills/, %s", Zh: "对于 @skills/ 之外的路径，%s"}
	whyCannotBeDone  = phrase.Phrase{En: "it cannot be done", Zh: "无法执行"}
	whyNeedsAccount  = phrase.Phrase{En: "an account is needed", Zh: "需要连接账号"}
	whyNotActivated  = phrase.Phrase{En: "this skill cannot be activated: %s", Zh: "无法开启此技能：%s"}
	whyNoWidening    = phrase.Phrase{
		En: "a skill cannot widen access, and the speaker cannot open the group %s here. They can open %v",
		Zh: "技能不能扩大权限，而发起人在此无法开启工具组 %s。可开启的有 %v",
	}
	whyPastMaxTools = phrase.Phrase{
		En: "this skill would make %d tools, and llm.max_tools is %d: deactivate another skill first, or ask the operator to %s",
		Zh: "此技能会使工具达到 %d 个，而 llm.max_tools 为 %d：请先关闭其他技能，或请运维人员%s",
	}
	whySkillTooLarge = phrase.Phrase{
		En: "this skill is too large: its %d bytes (about %d tokens) would bring the instructions and tools to about %d tokens, " +
			"and they may take %d of the %d in llm.context_tokens; deactivate another skill first, or ask the operator to shorten it or to %s",
		Zh: "此技能过大：其 %d 字节（约 %d token）会使说明和工具达到约 %d token，" +
			"而它们最多可占 %d（llm.context_tokens 为 %d）；请先关闭其他技能，或请运维人员缩短它，或%s",
	}
	remedyRaise  = phrase.Phrase{En: "raise the limit", Zh: "提高上限"}
	remedyNarrow = phrase.Phrase{En: "list only the tools that are needed in %s, or to raise the limit", Zh: "在 %s 中只列出需要的工具，或提高上限"}

	refusedAction = map[agent.Action]phrase.Phrase{
		agent.ActionActivate:   {En: "activate: %s", Zh: "开启：%s"},
		agent.ActionDeactivate: {En: "deactivate: %s", Zh: "关闭：%s"},
		agent.ActionRegister:   {En: "register: %s", Zh: "注册：%s"},
		agent.ActionUnregister: {En: "unregister: %s", Zh: "注销：%s"},
	}
)
