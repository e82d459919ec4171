package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// maxAllowanceButtons is how many entries of /allowed get a button.
const maxAllowanceButtons = 40

var (
	helpApprove = phrase.Phrase{En: "Allow the calls that wait for your answer", Zh: "允许等待你答复的调用"}
	helpDeny    = phrase.Phrase{En: "Deny the calls that wait for your answer", Zh: "拒绝等待你答复的调用"}
	helpAllowed = phrase.Phrase{En: "Show or revoke what you always allow here", Zh: "查看或撤销你在这里始终允许的操作"}

	approveUsage = phrase.Phrase{
		En: "Write `/approve` or `/deny`, with the request's number if there are several. `/approve` may end in `job` or `always`.",
		Zh: "请发送 `/approve` 或 `/deny`；有多条请求时加上编号。`/approve` 后可加 `job` 或 `always`。",
	}
	approvalGone       = phrase.Phrase{En: "No such request is waiting: it was answered, or has expired.", Zh: "没有这条待批准的请求：已被处理或已过期。"}
	approvalWhich      = phrase.Phrase{En: "Several requests are waiting. Add the number of the one you mean:", Zh: "有多条请求在等待，请加上编号："}
	approvalElsewhere  = phrase.Phrase{En: "No request waits here, but in another part of this group. Add the number of the one you mean:", Zh: "这里没有等待答复的请求，但本群其他位置有。请加上编号："}
	approvalNotYours   = phrase.Phrase{En: "Only the person who asked can answer this.", Zh: "只有提问者本人可以答复。"}
	approvalDenied     = phrase.Phrase{En: "%s was denied by %s.", Zh: "%s 已被 %s 拒绝。"}
	approvalGiven      = phrase.Phrase{En: "%s was allowed by %s.", Zh: "%s 已由 %s 批准。"}
	allowedForJob      = phrase.Phrase{En: "I will not ask about %s again in this job.", Zh: "本次任务中不再就 %s 询问。"}
	allowedAlways      = phrase.Phrase{En: "I will not ask about %s again in that chat; `/allowed` there takes this back.", Zh: "在该会话中不再就 %s 询问；可在那里用 `/allowed` 撤销。"}
	stillAwaitsAdmin   = phrase.Phrase{En: "It still needs an admin's answer.", Zh: "仍需管理员答复。"}
	stillAwaitsSpeaker = phrase.Phrase{En: "It still needs the answer of the person who asked.", Zh: "仍需提问者本人答复。"}

	nothingAllowed   = phrase.Phrase{En: "You have no standing permissions in this chat.", Zh: "你在本会话中没有始终允许的操作。"}
	allowedHeading   = phrase.Phrase{En: "In this chat I do not ask you about:\n", Zh: "在本会话中，以下操作不再询问你：\n"}
	allowedUsage     = phrase.Phrase{En: "Write `/allowed`, or `/allowed revoke` and a number.", Zh: "请发送 `/allowed`，或 `/allowed revoke` 加编号。"}
	allowanceUnknown = phrase.Phrase{En: "You have no such permission here. `/allowed` lists yours.", Zh: "你在这里没有这条许可。`/allowed` 可查看列表。"}
	allowanceRevoked = phrase.Phrase{En: "Permission %d is revoked.\n\n", Zh: "已撤销许可 %d。\n\n"}
	allowanceFor     = phrase.Phrase{En: ", for %s", Zh: "，适用于 %s"}
	revokeLabel      = phrase.Phrase{En: "Revoke %d", Zh: "撤销 %d"}
	allowanceKinds   = map[agent.ConsentReason]phrase.Phrase{
		agent.UnknownAddress: {En: "any address at %s", Zh: "访问 %s 的任意地址"},
		agent.ManyLinks:      {En: "%s following many links", Zh: "%s 打开大量链接"},
		agent.ActsElsewhere:  {En: "%s acting outside this chat", Zh: "%s 在本会话之外执行操作"},
		agent.OwnAccount:     {En: "%s using your own account", Zh: "%s 使用你的个人账号"},
		agent.NoUndo:         {En: "%s making changes that cannot be undone", Zh: "%s 作出无法撤销的修改"},
	}
)

// decideCommand is "/approve [N] [job|always]" or "/deny [N]". Without a number it means
// the one card in this chat that waits for this person.
func decideCommand(decision agent.Decision) func(context.Context, Received, []string) (store.Outgoing, error) {
	return func(ctx context.Context, in Received, args []string) (store.Outgoing, error) {
		number, scope, ok := parseDecision(args)
		if !ok {
			return in.Say(approveUsage), nil
		}
		answer := store.Answer{Decision: decision, Scope: scope, Actor: in.Person(), Admin: in.From.Admin}
		pending, err := in.platform.store.PendingApprovals(ctx)
		nearby := slices.DeleteFunc(slices.Clone(pending), func(a store.Approval) bool { return number != 0 || !in.sharesChat(a.Session) || !answer.Counts(a) })
		calls := slices.DeleteFunc(pending, func(a store.Approval) bool { return !in.refersTo(a, number) })
		answerable := slices.DeleteFunc(slices.Clone(calls), func(a store.Approval) bool { return !answer.Counts(a) })
		switch {
		case len(calls) == 0 && len(nearby) > 0:
			return in.whichCard(approvalElsewhere, nearby), err
		case err != nil || len(calls) == 0:
			return in.Say(approvalGone), err
		case len(answerable) == 0:
			return in.notYours(calls), nil
		case slices.ContainsFunc(answerable, func(a store.Approval) bool { return a.Card != answerable[0].Card }):
			return in.whichCard(approvalWhich, answerable), nil
		}
		calls = slices.DeleteFunc(calls, func(a store.Approval) bool { return a.Card != answerable[0].Card })
		waiting, err := in.platform.store.Decide(ctx, calls, answer)
		if errors.Is(err, store.ErrNotPending) || errors.Is(err, store.ErrNotYours) {
			return in.Say(approvalGone), nil
		}
		if err == nil && len(waiting) == 0 && (calls[0].Forwarded || in.Pressed == "") {
			in.closeCopies(ctx, decision, answerable)
		}
		return in.verdict(answer, answerable, waiting), err
	}
}

// whichCard lists the numbers of the cards, with their tools.
func (in Received) whichCard(heading Phrase, calls []store.Approval) store.Outgoing {
	tools := map[int64][]string{}
	for _, call := range calls {
		tools[call.Card] = append(tools[call.Card], call.Tool)
	}
	reply := in.Say(heading)
	reply.Markdown += "\n"
	for _, card := range slices.Sorted(maps.Keys(tools)) {
		reply.Markdown += fmt.Sprintf("\n- **%d**: %s", card, codeList(tools[card]))
	}
	return reply
}

// closeCopies says who has decided a card on each copy that was not pressed, and not what else that person has allowed.
// It only logs a failure, since the decision stands.
func (in Received) closeCopies(ctx context.Context, decision agent.Decision, answered []store.Approval) {
	var pressedIn []agent.SessionID
	if in.Pressed != "" {
		pressedIn = append(pressedIn, in.Session)
	}
	err := in.platform.store.ReplaceButtons(ctx, fmt.Sprintf(denyCommand, answered[0].Card), pressedIn, func(language string) string {
		reader := in
		reader.From.Language = language
		return reader.verdict(store.Answer{Decision: decision}, answered, nil).Markdown
	})
	if err != nil {
		slog.Warn("a card keeps its buttons", "error", err)
	}
}

// parseDecision returns the number 0 if there is none.
func parseDecision(args []string) (number int64, scope agent.Scope, ok bool) {
	for _, arg := range args {
		word := agent.Scope(strings.ToLower(arg))
		if n, err := strconv.ParseInt(arg, 10, 64); err == nil && n > 0 && number == 0 {
			number = n
		} else if scope == agent.Once && (word == agent.ForJob || word == agent.Always) {
			scope = word
		} else {
			return 0, "", false
		}
	}
	return number, scope, true
}

// refersTo reports whether an /approve or /deny with this number, or 0 for none, is about this call.
func (in Received) refersTo(call store.Approval, number int64) bool {
	if call.Session.Platform() != in.Session.Platform() {
		return false // ids and admins are those of one platform
	}
	concerned := in.From.Admin && call.AwaitsAdmin || call.Speaker.ID == in.From.ID
	if number != 0 {
		return number == call.Card && (concerned || call.Session == in.Session)
	}
	return call.Session == in.Session || call.Forwarded && in.At.Private && concerned
}

// sharesChat reports whether a session is of the message's chat, in whichever thread.
func (in Received) sharesChat(session agent.SessionID) bool {
	here, _ := in.Session.Chat()
	there, _ := session.Chat()
	return here == there && session.Platform() == in.Session.Platform()
}

func (in Received) notYours(calls []store.Approval) store.Outgoing {
	if slices.ContainsFunc(calls, func(a store.Approval) bool { return a.AwaitsSpeaker }) {
		return in.Say(approvalNotYours)
	}
	return in.Say(AdminsOnly)
}

// verdict says what an answer has done. It takes the card's place, unless someone else has yet to press there.
func (in Received) verdict(answer store.Answer, answered, waiting []store.Approval) store.Outgoing {
	var tools, subjects []string
	for _, call := range answered {
		tools = append(tools, call.Tool)
		if answer.Consents(call) && answer.Scope != agent.Once {
			allowances, _ := call.Consent.Allowances(call.Tool, answer.Scope)
			for _, allowance := range allowances {
				subjects = append(subjects, cmp.Or(allowance.Subject, call.Tool))
			}
		}
	}
	language, outcome, wider := in.From.Language, approvalDenied, allowedForJob
	if answer.Decision == agent.Approved {
		outcome = approvalGiven
	}
	if answer.Scope == agent.Always {
		wider = allowedAlways
	}
	reply := in.Say(outcome, codeList(tools), phrase.Code(Label(in.From)))
	if len(subjects) > 0 {
		reply.Markdown += " " + wider.In(language, codeList(subjects))
	}
	switch {
	case len(waiting) == 0:
		reply.Replaces = string(in.Pressed)
	case waiting[0].AwaitsSpeaker:
		reply.Markdown += " " + stillAwaitsSpeaker.In(language)
	default:
		reply.Markdown += " " + stillAwaitsAdmin.In(language)
	}
	return reply
}

// allowedCommand is "/allowed", or "/allowed revoke ID", which is what its buttons say.
func allowedCommand(ctx context.Context, in Received, args []string) (store.Outgoing, error) {
	revoked := ""
	if len(args) > 0 {
		id, err := strconv.ParseInt(args[len(args)-1], 10, 64)
		if err != nil || len(args) != 2 || !slices.Contains([]string{"revoke", "remove"}, strings.ToLower(args[0])) {
			return in.Say(allowedUsage), nil
		}
		if existed, err := in.platform.store.RevokeAllowance(ctx, in.Caller(), id); !existed {
			return in.Say(allowanceUnknown), err
		}
		revoked = allowanceRevoked.In(in.From.Language, id)
	}
	allowances, err := in.platform.store.ListAllowances(ctx, in.Caller())
	reply := allowanceList(in, allowances)
	reply.Markdown, reply.Replaces = revoked+reply.Markdown, string(in.Pressed)
	return reply, err
}

func allowanceList(in Received, allowances []store.Allowance) store.Outgoing {
	if len(allowances) == 0 {
		return in.Say(nothingAllowed)
	}
	reply, language := in.Say(allowedHeading), in.From.Language
	for _, allowance := range allowances {
		what := phrase.Code(allowance.Subject)
		if kind, known := allowanceKinds[allowance.Reason]; known {
			what = kind.In(language, what)
		}
		if allowance.Person != in.Person() {
			_, whose, _ := strings.Cut(allowance.Person, ":@")
			what += allowanceFor.In(language, phrase.Code(whose))
		}
		reply.Markdown += fmt.Sprintf("\n- **%d**: %s", allowance.ID, what)
		if len(reply.Buttons) < maxAllowanceButtons {
			reply.Buttons = append(reply.Buttons, store.Button{Label: revokeLabel.In(language, allowance.ID), Command: fmt.Sprint("/allowed revoke ", allowance.ID)})
		}
	}
	return reply
}
