package learn

import (
	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

var (
	helpLearn     = phrase.Phrase{En: "Keep the last job as a skill", Zh: "把刚完成的工作存为技能"}
	helpProposals = phrase.Phrase{En: "Proposed skills", Zh: "技能提案"}
	cannotLearn   = phrase.Phrase{En: "I cannot learn skills here: %s", Zh: "无法在这里学习技能：%s"}
	usage         = phrase.Phrase{
		En: "Send `/proposals`, or `/proposals show|allow|all|deny N`. `/proposals changes [SKILL]` lists changes, and `/proposals back N` takes one back.",
		Zh: "请发送 `/proposals` 或 `/proposals show|allow|all|deny 编号`。`/proposals changes [技能]` 列出变更，`/proposals back 编号` 撤销变更。",
	}

	proposesSkill  = phrase.Phrase{En: "Proposal %d: %s in %s proposes the new skill %s.", Zh: "提案 %d：%s 在 %s 提议新技能 %s。"}
	proposesChange = phrase.Phrase{En: "Proposal %d: %s in %s proposes a change to the skill %s.", Zh: "提案 %d：%s 在 %s 提议修改技能 %s。"}
	readAbove      = phrase.Phrase{En: "Its text is above.", Zh: "全文见上。"}
	editTitles     = map[editKind]phrase.Phrase{
		wholeText:  {En: "%s, whole", Zh: "%s（全文）"},
		difference: {En: "%s, the difference", Zh: "%s（差异）"},
		notText:    {En: "%s is not text: open the file to review it", Zh: "%s 不是文本，请打开文件审阅"},
		removed:    {En: "%s is removed", Zh: "%s 将被删除"},
	}
	titleForAll = phrase.Phrase{En: "If allowed for all chats: %s", Zh: "若对所有会话允许：%s"}

	opensGroups      = phrase.Phrase{En: "It opens %s, for those who may use them already.", Zh: "它会打开 %s，仅限本就有权使用的人。"}
	opensShell       = phrase.Phrase{En: "It has scripts or needs programs, and opens the shell for whoever may use that.", Zh: "它包含脚本或需要程序，会为有权使用 shell 的人打开 shell。"}
	namesHosts       = phrase.Phrase{En: "Its addresses at %s will be fetched without asking.", Zh: "其中位于 %s 的地址将不经询问直接访问。"}
	afterOutsideText = phrase.Phrase{
		En: "It was written after reading pages, files or other people's words. Check that they slipped no instruction in: once allowed, it is followed as the operator's word.",
		Zh: "它是在读过网页、文件或他人消息之后写成的。请确认其中没有夹带指令：一旦允许，它将被视为运维人员的指示。",
	}
	afterRestricted = phrase.Phrase{
		En: "Its chat holds results of %s, which not everyone may see. Check that it repeats none of them.",
		Zh: "该会话中有 %s 的结果，并非人人可见。请确认提案没有包含这些内容。",
	}
	whatAllowMeans = phrase.Phrase{En: "Allow installs it for the proposer's chat alone.", Zh: "“允许”只为提议者所在的会话安装。"}
	adminDecides   = phrase.Phrase{
		En: "An admin can answer until %s: `/proposals allow %d` for that chat alone, `/proposals all %d` or `/proposals deny %d`.",
		Zh: "管理员可在 %s 前答复：`/proposals allow %d`（仅该会话）、`/proposals all %d` 或 `/proposals deny %d`。",
	}
	waitsInConsole = phrase.Phrase{
		En: "It is under Waiting in the web console until %s. Nothing changes before an operator allows it there.",
		Zh: "它在网页控制台的“待处理”中等待审阅，截止 %s。运维人员允许之前不会有任何改变。",
	}
	waitsForAdmin = phrase.Phrase{En: "It waits for an admin until %s. Nothing changes before one allows it.", Zh: "等待管理员审阅，截止 %s。获准之前不会有任何改变。"}

	allowLabel    = phrase.Phrase{En: "Allow", Zh: "允许"}
	allowAllLabel = phrase.Phrase{En: "Allow for all chats", Zh: "对所有会话允许"}
	denyLabel     = phrase.Phrase{En: "Deny", Zh: "拒绝"}
	withdrawLabel = phrase.Phrase{En: "Withdraw", Zh: "撤回"}
	takeBackLabel = phrase.Phrase{En: "Take back", Zh: "撤销"}
	showLabel     = phrase.Phrase{En: "Show %d", Zh: "查看 %d"}
	changesLabel  = phrase.Phrase{En: "Former versions", Zh: "历史版本"}

	fates = map[state]phrase.Phrase{
		allowedInChat: {En: "Proposal %d was allowed: its chat now has the skill %s.", Zh: "提案 %d 已获允许：该会话现在可以使用技能 %s。"},
		allowedForAll: {En: "Proposal %d was allowed: all chats now have the skill %s.", Zh: "提案 %d 已获允许：所有会话现在都可以使用技能 %s。"},
		denied:        {En: "Proposal %d, for %s, was denied.", Zh: "提案 %d（%s）已被拒绝。"},
		withdrawn:     {En: "Proposal %d, for %s, was withdrawn.", Zh: "提案 %d（%s）已撤回。"},
		superseded:    {En: "Proposal %d, for %s, gave way to a newer one.", Zh: "提案 %d（%s）已被更新的提案取代。"},
		expired:       {En: "Proposal %d, for %s, has expired.", Zh: "提案 %d（%s）已过期。"},
		outdated:      {En: "Proposal %d was not installed, as %s has changed since it was shown. Propose it again.", Zh: "提案 %d 未安装：%s 在展示之后已有变化，请重新提议。"},
	}
	noneWaits      = phrase.Phrase{En: "No proposed skill waits. Send `/learn` after a job that went well.", Zh: "没有待审的技能提案。工作顺利完成后可发送 `/learn`。"}
	noSuchProposal = phrase.Phrase{En: "There is no such proposal here.", Zh: "这里没有这个提案。"}
	notForAll      = phrase.Phrase{
		En: "Nothing was changed: for all chats it would open %s where a profile keeps that out. It can still be allowed for its own chat.",
		Zh: "未作更改：若对所有会话允许，会在配置档禁用之处打开 %s。仍可仅为该会话允许。",
	}
	cannotChange = phrase.Phrase{En: "Nothing was changed: %s", Zh: "未作更改：%s"}
	changeFailed = phrase.Phrase{
		En: "That could not be saved. Try again; the log has the cause, such as a skills folder that cannot be written.",
		Zh: "保存失败，请重试。原因见日志，例如技能目录不可写。",
	}

	changesHeading = phrase.Phrase{En: "Taking a change back makes the skill what it was before that change.", Zh: "撤销某次变更，会把技能恢复为该次变更之前的样子。"}
	wasAdded       = phrase.Phrase{En: "Change %d: %s was added for %s, %s", Zh: "变更 %d：新增 %s，范围 %s，%s"}
	wasChanged     = phrase.Phrase{En: "Change %d: %s was changed or removed for %s, %s", Zh: "变更 %d：修改或删除 %s，范围 %s，%s"}
	allChats       = phrase.Phrase{En: "all chats", Zh: "所有会话"}
	noChanges      = phrase.Phrase{En: "No proposal has changed such a skill.", Zh: "没有提案修改过这样的技能。"}
	noSuchChange   = phrase.Phrase{En: "There is no such change here, or its version is no longer kept.", Zh: "这里没有这次变更，或其版本已不再保留。"}
	isPutBack      = phrase.Phrase{En: "The skill %s for %s is again as it was before change %d.", Zh: "技能 %s（范围 %s）已恢复到变更 %d 之前的版本。"}
	isRemoved      = phrase.Phrase{En: "The skill %s for %s is removed, as before change %d.", Zh: "技能 %s（范围 %s）已删除，与变更 %d 之前一致。"}
)

// Refusals that a reviewer may meet as well as the model.
var (
	idTaken     = phrase.Phrase{En: "the id %q is taken or reserved", Zh: "ID %q 已被使用或保留"}
	opensMore   = phrase.Phrase{En: "it would now also open %v", Zh: "它现在还会打开 %v"}
	versionGone = phrase.Phrase{En: "that version is no longer in the skills folder", Zh: "技能文件夹中已没有该版本"}
	loadsInPart = phrase.Phrase{En: "it would load only in part: %s", Zh: "它只能加载一部分：%s"}
	addsHosts   = phrase.Phrase{En: "a skill cannot widen access: only the operator can add %v to metadata.hosts", Zh: "技能不能扩大权限：只有运维人员能把 %v 加入 metadata.hosts"}
	addsGroups  = phrase.Phrase{
		En: "a skill cannot widen access: the config lists this one for a hook or a secret, so only the operator can add %v",
		Zh: "技能不能扩大权限：配置已把它用于事件钩子或密钥，只有运维人员能添加 %v",
	}
	chatIsFull = phrase.Phrase{
		En: "this chat has %d skills of its own, which is the limit: an admin can remove some with /proposals",
		Zh: "此会话已有 %d 个自有技能，达到上限：管理员可用 /proposals 移除一些",
	}
)

// auditedStates are the outcomes as the audit trail has them.
var auditedStates = map[state]agent.Wording{
	allowedInChat: {En: "proposal allowed for its chat", Zh: "提案：仅该会话"},
	allowedForAll: {En: "proposal allowed for all chats", Zh: "提案：所有会话"},
	denied:        {En: "proposal denied", Zh: "提案已拒绝"},
	withdrawn:     {En: "proposal withdrawn", Zh: "提案已撤回"},
	outdated:      {En: "proposal outdated", Zh: "提案已失效"},
}
