package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"
)

const passCookie = "skillgate_console"

// signedIn refuses a page to anyone who is not signed in, or is no longer an operator.
func signedIn(page handler) handler {
	return func(v *visit) error {
		person, err := v.db().tokenOwner(v.ctx, cookieToken, v.cookie(passCookie))
		if err != nil {
			return err
		}
		if !mayOperate(v.ops, person) {
			return v.askToSignIn(v.t("Sign in with a link"))
		}
		v.operator = person
		return page(v)
	}
}

// askToSignIn says how to get a link.
func (v *visit) askToSignIn(title string) error {
	return v.renderWith(http.StatusUnauthorized, "signin", frame{Title: title})
}

func (v *visit) refuseLink() error {
	return v.askToSignIn(v.t("This link has been used, or has expired"))
}

// signInPage only shows a button, so that a chat's preview of the link does not use it up.
func signInPage(v *visit) error {
	token := v.query(linkParameter)
	if token == "" {
		return v.askToSignIn(v.t("Sign in with a link"))
	}
	person, err := v.db().tokenOwner(v.ctx, linkToken, token)
	if err != nil {
		return err
	}
	if !mayOperate(v.ops, person) {
		return v.refuseLink()
	}
	action := v.console.link(signInPath, linkParameter, token)
	return v.render("signin", "", v.t("Sign in to the web console"), struct{ Action, Form string }{action, rand.Text()})
}

func signIn(v *visit) error {
	// The first of a double click's two requests is cancelled, and must still leave its record.
	ctx := context.WithoutCancel(v.ctx)
	person, repeated, err := v.db().redeemLink(ctx, v.query(linkParameter), v.r.PostFormValue("form"))
	if err != nil {
		return err
	}
	if !mayOperate(v.ops, person) {
		return v.refuseLink()
	}
	life := v.ops.Config.Console.SessionLifetime
	token, err := v.db().issueToken(ctx, cookieToken, person, life)
	if err != nil {
		return err
	}
	v.operator = person
	if !repeated {
		if err := v.audit("", actionSignIn, ""); err != nil {
			return err
		}
	}
	v.setCookie(passCookie, token, life)
	if v.ops.Config.Source.ConsoleAlone {
		return v.finish("/chat", "")
	}
	return v.finish("/", "")
}

func signOut(v *visit) error {
	if _, err := v.db().useToken(v.ctx, cookieToken, v.cookie(passCookie)); err != nil {
		return err
	}
	if err := v.audit("", actionSignOut, ""); err != nil {
		return err
	}
	v.setCookie(passCookie, "", -time.Second)
	v.operator = ""
	return v.renderWith(http.StatusOK, "signin", frame{Title: v.t("You are signed out")})
}
