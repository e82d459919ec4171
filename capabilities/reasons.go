package capabilities

import (
	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// Why a tool is open or closed. The model and the store get the English.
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
	whyTooManyTools   = phrase.Phrase{
		En: "the tools of %s do not fit under llm.max_tools until another skill is deactivated, or the operator lists fewer in %s",
		Zh: "%s 的工具超出 llm.max_tools，需先关闭其他技能，或由运维人员在 %s 中减少工具",
	}
)

// Reasons lists the gate's reasons, for phrase.Translate.
func Reasons() []phrase.Phrase {
	reasons := []phrase.Phrase{
		{En: whyForWhom.In("en", admins), Zh: "限管理员"}, {En: agent.LeftOutOfRequest, Zh: "部分工具因空间不足或被服务商拒绝，未随请求发送"},
		whyAlwaysOpen, whyOpenedBySkill, whyActivateFirst, whyNoOpener, whySkillWouldOpen, whyOnlySkillFiles, whyOnlyOnPlatform, whyOnlyAdmins,
		whyNotInSession, whyNotForPerson, whyForWhom, whyNeedsApproval, whyOperatorOnly, whyServerAway, whyTooManyTools, whyNoRoomForTools, whyNotNeeded,
	}
	for _, denial := range []phrase.Phrase{whyOnlyAdmins, whyNotInSession, whyNotForPerson} {
		reasons = append(reasons, phrase.Phrase{En: "the group %s is " + denial.En, Zh: "工具组 %s " + denial.Zh})
	}
	return reasons
}
