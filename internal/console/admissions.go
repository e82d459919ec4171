package console

import (
	"cmp"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

func nameOf(pairing store.Pairing) string { return cmp.Or(pairing.Person.Name, pairing.Person.ID) }

// admissionsPage lists whom an admin or an operator has let in or blocked, the latest first.
func admissionsPage(v *visit) error {
	all, err := v.db().settledPairings(v.ctx)
	if err != nil {
		return err
	}
	typed := v.typed("q")
	words := wordsOf(typed)
	all = slices.DeleteFunc(all, func(p store.Pairing) bool {
		return !words.allIn(p.Person.Name + " @" + p.Person.Username + " " + agent.PersonOf(p.Session, p.Person))
	})
	skip := min(number(v.query("skip")), int64(len(all)))
	return v.render("admissions", "people", v.t("Let in and blocked"), struct {
		Typed string
		paged[store.Pairing]
	}{typed, pageOf(all[skip:], func(store.Pairing) string {
		return v.console.link("/admissions", "q", typed, "skip", fmt.Sprint(skip+pageSize))
	})})
}

// pairingAmong returns the one whose code is in the path.
func (v *visit) pairingAmong(pairings []store.Pairing, err error) (store.Pairing, error) {
	i := slices.IndexFunc(pairings, func(p store.Pairing) bool { return p.Code == v.r.PathValue("code") })
	if i < 0 {
		return store.Pairing{}, cmp.Or(err, v.tooLate())
	}
	return pairings[i], nil
}

// answerRequest changes a request that waits. The admins' chats are then shown result in place of their buttons.
func (v *visit) answerRequest(action agent.Action, result phrase.Phrase, change func(code string) (changed bool, err error)) (store.Pairing, error) {
	request, err := v.pairingAmong(v.db().waitingPairings(v.ctx))
	if err != nil {
		return request, err
	}
	if changed, err := change(request.Code); !changed {
		return request, cmp.Or(err, v.tooLate())
	}
	v.replaceButtons("/pair deny "+request.Code, nil, func(language string) string { return result.In(language, phrase.Code(bots.Label(request.Person))) })
	return request, v.audit(request.Session, action, "pairing")
}

var (
	requestAdmitted = phrase.Phrase{En: "An operator has let %s in.", Zh: "运维人员已允许 %s 使用。"}
	requestDenied   = phrase.Phrase{En: "An operator has turned %s away.", Zh: "运维人员已拒绝 %s 的申请。"}
	requestBlocked  = phrase.Phrase{En: "An operator has blocked %s.", Zh: "运维人员已屏蔽 %s。"}
)

func admit(v *visit) error {
	request, err := v.answerRequest(actionAdmit, requestAdmitted, func(code string) (bool, error) {
		_, err := v.ops.Admit(v.ctx, code)
		return err == nil, err
	})
	if err != nil {
		return err
	}
	return v.acted("/waiting", v.t("%s was let in, and is being told.", nameOf(request)))
}

func turnAway(v *visit) error {
	request, err := v.answerRequest(actionTurnAway, requestDenied, func(code string) (bool, error) { return v.ops.Store.DenyPairing(v.ctx, "", code) })
	if err != nil {
		return err
	}
	return v.acted("/waiting", v.t("The request was denied: %s.", nameOf(request)))
}

func blockRequest(v *visit) error {
	request, err := v.answerRequest(actionBlock, requestBlocked, func(code string) (bool, error) { return v.db().blockPairing(v.ctx, code) })
	if err != nil {
		return err
	}
	return v.acted("/waiting", v.t("%s is blocked, and cannot ask again.", nameOf(request)))
}

// removePairing takes back an admission or a block.
func removePairing(v *visit) error {
	pairing, err := v.pairingAmong(v.db().settledPairings(v.ctx))
	if err != nil {
		return err
	}
	if removed, err := v.ops.Store.RevokePairing(v.ctx, pairing.Session.Platform(), pairing.Person.ID); !removed {
		return cmp.Or(err, v.tooLate())
	}
	action, sentence := actionExpel, v.t("The admission of %s was revoked.", nameOf(pairing))
	if pairing.Blocked {
		action, sentence = actionUnblock, v.t("%s may ask to be let in again.", nameOf(pairing))
	}
	if err := v.audit(pairing.Session, action, "pairing"); err != nil {
		return err
	}
	return v.acted("/admissions", sentence)
}
