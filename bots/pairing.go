package bots

import (
	"context"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// Invitation says that someone has added the bot to a group.
type Invitation struct {
	Chat, Title string
	By          agent.Speaker
	// MayBeMove is set if the group could be a known one under a new id, which ChatMoved would tell a moment later.
	MayBeMove bool
}

// moveNoticeDelay is how long the admins' question waits for that.
const moveNoticeDelay = 3 * time.Second

var (
	groupRequest = phrase.Phrase{
		En: "%s has added me to the group %s. May everyone in it talk to me there?\n\nYou can also answer with %s or %s, within %d days.",
		Zh: "%s 把我加入了群 %s。是否允许群里所有人在该群和我对话？\n\n也可以发送 %s 或 %s，%d 天内有效。",
	}
	groupWelcome = phrase.Phrase{
		En: "An admin has let this group in. Mention me, or reply to me, to ask something.",
		Zh: "管理员已允许本群使用。@我或回复我即可提问。",
	}
	pairHereInGroup = phrase.Phrase{En: "Send `/pair here` in the group that you want to let in.", Zh: "请在要允许的群里发送 `/pair here`。"}
)

// AcceptInvitation asks each admin, in private, whether a group may use the bot. The group hears nothing until one agrees.
func (p *platform) AcceptInvitation(ctx context.Context, invitation Invitation) error {
	settings, session := p.settings.Load(), agent.NewSessionID(p.name, invitation.Chat, "")
	if admitted, err := p.admission.chatAdmitted(ctx, settings, session); admitted || err != nil {
		return err
	}
	by := p.admission.speaker(settings, invitation.By)
	group := agent.Speaker{ID: invitation.Chat, Name: invitation.Title, Language: by.Language}
	var delay time.Duration
	if invitation.MayBeMove {
		delay = moveNoticeDelay
	}
	return p.store.RequestGroupPairing(ctx, session, group, delay, func(code string) (questions []store.Outgoing) {
		allow, deny := "/pair "+code, "/pair deny "+code
		for _, admin := range settings.Rosters[p.name].Admins {
			question := toPrivateChat(p.name, admin, by.Language)
			question.Kind, question.Markdown = string(KindQuestion), groupRequest.In(by.Language, phrase.Code(Label(by)), phrase.Code(Label(group)),
				phrase.Code(allow), phrase.Code(deny), int(store.GroupPairingLife.Hours()/24))
			question.Buttons = []store.Button{{Label: allowLabel.In(by.Language), Command: allow}, {Label: denyLabel.In(by.Language), Command: deny}}
			questions = append(questions, question)
		}
		return questions
	})
}

// offerPairing tells a stranger, in private and seldom, how to be admitted.
func (p *platform) offerPairing(ctx context.Context, in Received) error {
	if !in.At.Private {
		return nil
	}
	return p.store.RequestPairing(ctx, in.Session, in.From, func(code string) store.Outgoing {
		return in.Reply(notAdmitted.In(in.From.Language, phrase.Code(in.From.ID), phrase.Code("/pair "+code)))
	})
}

// Welcome is what a person or a group is told once an admin has admitted them.
func Welcome(admitted store.Pairing) string {
	if admitted.Group {
		return groupWelcome.In(admitted.Person.Language)
	}
	return welcome.In(admitted.Person.Language)
}

// pairCommand is "/pair", "/pair [approve] CODE", "/pair here", "/pair deny CODE" or "/pair revoke ID".
func pairCommand(ctx context.Context, in Received, args []string) (store.Outgoing, error) {
	switch {
	case !in.From.Admin:
		return in.Say(AdminsOnly), nil
	case len(args) == 0 || strings.EqualFold(args[0], "list"):
		return listPairings(ctx, in)
	case len(args) == 1 && strings.EqualFold(args[0], "here"):
		return pairHere(ctx, in)
	}
	reply, err := decidePairing(ctx, in, strings.ToLower(args[0]), args[len(args)-1])
	reply.Replaces = string(in.Pressed)
	return reply, err
}

func decidePairing(ctx context.Context, in Received, verb, who string) (store.Outgoing, error) {
	var known bool
	var err error
	switch verb {
	case "deny":
		known, err = in.platform.store.DenyPairing(ctx, in.platform.name, who)
	case "revoke":
		known, err = in.platform.store.RevokePairing(ctx, in.platform.name, who)
	default:
		pairing, known, err := in.platform.store.ApprovePairing(ctx, in.platform.name, who, Welcome)
		if !known {
			return in.Say(pairingUnknown), err
		}
		return in.Say(pairingApproved, phrase.Code(Label(pairing.Person))), err
	}
	if !known {
		return in.Say(pairingUnknown), err
	}
	return in.Say(pairingRevoked, phrase.Code(who)), err
}

// pairHere admits the group in which an admin asks, such as one whose request has expired.
func pairHere(ctx context.Context, in Received) (store.Outgoing, error) {
	if in.At.Private {
		return in.Say(pairHereInGroup), nil
	}
	group := agent.Speaker{ID: in.At.Chat, Name: in.ChatTitle, Language: in.From.Language}
	return in.Say(groupWelcome), in.platform.store.AdmitGroup(ctx, agent.NewSessionID(in.platform.name, in.At.Chat, ""), group)
}

func listPairings(ctx context.Context, in Received) (store.Outgoing, error) {
	pairings, err := in.platform.store.Pairings(ctx)
	var lines []string
	for _, pairing := range pairings {
		if pairing.Session.Platform() == in.platform.name && pairing.ApprovedAt.IsZero() {
			lines = append(lines, "- "+phrase.Code(Label(pairing.Person))+": "+phrase.Code("/pair "+pairing.Code))
		}
	}
	if len(lines) == 0 {
		return in.Say(nobodyWaits), err
	}
	return in.Reply(strings.Join(lines, "\n")), err
}
