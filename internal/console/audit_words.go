package console

import (
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// auditDetails translate the details that the trail has in English, besides the gate's reasons.
var auditDetails = []phrase.Phrase{
	{En: "there is no such tool", Zh: "没有这个工具"},
	{En: "invalid arguments", Zh: "参数无效"},
	{En: "an account is needed", Zh: "需要连接账号"},
	{En: "proposal allowed", Zh: "提案：仅该会话"},
	{En: "proposal allowed_for_all", Zh: "提案：所有会话"},
	{En: "proposal denied", Zh: "提案已拒绝"},
	{En: "proposal withdrawn", Zh: "提案已撤回"},
	{En: "proposal outdated", Zh: "提案已失效"},
	{En: "groups: %s", Zh: "工具组：%s"},
	{En: "with the secret %s", Zh: "使用了密钥 %s"},
	{En: "activate: skill not found", Zh: "开启：没有这个技能"},
	{En: "deactivate: skill not found", Zh: "关闭：没有这个技能"},
	{En: "activate: %s", Zh: "开启：%s"},
	{En: "deactivate: %s", Zh: "关闭：%s"},
	{En: "register: %s", Zh: "注册：%s"},
	{En: "unregister: %s", Zh: "注销：%s"},
}

// auditSubjects translate the subjects of the actions in ownSubjects. Other subjects are names.
var (
	ownSubjects = []agent.Action{
		agent.ActionErase, actionStop, actionAdmit, actionTurnAway, actionBlock, actionUnblock, actionExpel, actionRetry, actionDrop, actionExport, actionTest,
	}
	auditSubjects = []phrase.Phrase{
		{En: "pairing", Zh: "准入申请"}, {En: "chat", Zh: "会话"}, {En: "person", Zh: "个人数据"}, {En: "file", Zh: "文件"}, {En: "audit", Zh: "审计记录"},
		{En: "history", Zh: "历史记录"}, {En: "models", Zh: "模型"}, {En: "turn %s", Zh: "第 %s 号轮次"}, {En: "usage-%s", Zh: "%s 的用量"},
		{En: "outbox all", Zh: "全部待发消息"}, {En: "outbox %s", Zh: "待发消息 %s"},
	}
)

func (l *language) subject(entry store.AuditEntry) string {
	if slices.Contains(ownSubjects, entry.Action) {
		return phrase.Translate(entry.Subject, l.code, auditSubjects)
	}
	return l.clipped(entry.Subject)
}
