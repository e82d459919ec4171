package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const (
	longRequest    = 10 * time.Minute
	preferenceLife = 365 * 24 * time.Hour
)

// viaConsole is the detail of the console's audit entries.
var viaConsole = agent.Wording{En: "web console", Zh: "网页控制台"}

// visit is one request, and what is known of who made it.
type visit struct {
	console *Console
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context
	ops     ops.Operator
	lang    *language
	theme   string
	// body is the request's, without the limit of a plain form.
	body io.ReadCloser
	// operator is empty until the visitor is known to be signed in.
	operator string
}

type handler func(*visit) error

// refusal is an error that the visitor is shown, in their language.
type refusal struct {
	status      int
	title, text string
}

func (r *refusal) Error() string { return r.title }

func (c *Console) serve(page handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, ctx: r.Context(), ops: ops.Operator{Config: c.config.Load(), Store: c.store}}
		v.body, r.Body = r.Body, http.MaxBytesReader(w, r.Body, maxFormBytes)
		v.lang = c.languages[cmp.Or(v.preference("lang", "en", "zh"), v.defaultLanguage())]()
		v.theme = cmp.Or(v.preference("theme", "auto", "light", "dark"), "auto")
		err := v.checkAddress()
		if err == nil {
			err = page(v)
		}
		if err != nil && v.ctx.Err() == nil {
			v.showError(err)
		}
	}
}

// checkAddress refuses what is not text, on which PostgreSQL would fail.
func (v *visit) checkAddress() error {
	texts := []string{v.r.URL.Path}
	for _, values := range v.r.URL.Query() {
		texts = append(texts, values...)
	}
	if all := strings.Join(texts, " "); !utf8.ValidString(all) || strings.Contains(all, "\x00") {
		return &refusal{http.StatusBadRequest, v.t("Not an address"), v.t("It has characters that are not text.")}
	}
	return nil
}

// preference reads a choice from the query, and then keeps it in a cookie, or else from that cookie.
func (v *visit) preference(name string, choices ...string) string {
	if chosen := v.query(name); slices.Contains(choices, chosen) {
		v.setCookie("skillgate_"+name, chosen, preferenceLife)
		return chosen
	}
	if kept := v.cookie("skillgate_" + name); slices.Contains(choices, kept) {
		return kept
	}
	return ""
}

// defaultLanguage is the config's, or else the browser's first.
func (v *visit) defaultLanguage() string {
	switch configured := v.ops.Config.Language; {
	case configured == "en" || configured == "zh":
		return configured
	case strings.HasPrefix(strings.ToLower(v.r.Header.Get("Accept-Language")), "zh"):
		return "zh"
	}
	return "en"
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie removes the cookie if life is negative.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: cmp.Or(v.console.base, "/"), MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: v.console.secure, SameSite: http.SameSiteStrictMode,
	})
}

func (v *visit) query(name string) string { return strings.TrimSpace(v.r.URL.Query().Get(name)) }

// typed is what was typed into a search field, up to a length that no real search has.
func (v *visit) typed(name string) string { return plaintext.Cut(v.query(name), maxQueryRunes) }

// number reads an id or an offset. Anything else is 0, the start of a list.
func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0
	}
	return n
}

func (v *visit) t(text string, args ...any) string { return v.lang.translate(text, args...) }

// frame is what the layout shows around a page.
type frame struct {
	Title, Section, Theme, Operator string
	// OperatorName may be empty.
	OperatorName string
	// Done says what the last action did.
	Done    string
	Waiting int
	// Here is the page's own address, ready for one more parameter.
	Here string
	Page any
}

// render sends a page. section is the entry of the menu that it belongs to.
func (v *visit) render(name, section, title string, page any) error {
	return v.renderWith(http.StatusOK, name, frame{Section: section, Title: title, Page: page})
}

func (v *visit) renderWith(status int, name string, f frame) error {
	query := v.r.URL.Query()
	for _, passing := range []string{"lang", "theme", "done"} {
		query.Del(passing)
	}
	f.Theme, f.Operator, f.Done, f.Here = v.theme, v.operator, v.query("done"), v.console.link("/")+"?"
	if v.r.Method == http.MethodGet {
		f.Here = "?" + strings.TrimPrefix(query.Encode()+"&", "&")
	}
	if v.operator != "" {
		waiting, _ := countWaiting(v) // the page that says that the store is away has the menu too
		f.Waiting = waiting.total()
		f.OperatorName, _ = v.db().personName(v.ctx, v.operator) // the id will do
	}
	return v.send(status, name+".html", f)
}

// renderPart sends a part of a page, for its script.
func (v *visit) renderPart(name string, part any) error { return v.send(http.StatusOK, name, part) }

func (v *visit) send(status int, template string, data any) error {
	var page bytes.Buffer
	if err := v.lang.templates.ExecuteTemplate(&page, template, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = v.w.Write(page.Bytes()) // the visitor may have left
	return nil
}

func (v *visit) showError(err error) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		slog.Error("a page of the web console failed", "route", v.r.Pattern, "error", err)
		refused = &refusal{http.StatusInternalServerError, v.t("Something went wrong"), v.t("The bot's log has the cause. Try again in a moment.")}
	}
	if v.renderWith(refused.status, "message", frame{Title: refused.title, Page: refused.text}) != nil {
		http.Error(v.w, refused.title, refused.status)
	}
}

func (v *visit) notFound() error {
	return &refusal{http.StatusNotFound, v.t("Not found"), v.t("There is nothing at this address. It may have been deleted.")}
}

func (v *visit) tooLate() error {
	return &refusal{http.StatusConflict, v.t("Nothing was changed"), v.t("That no longer waits: someone has dealt with it, or it has expired.")}
}

// audit records what the operator did, even if they have left meanwhile.
func (v *visit) audit(session agent.SessionID, action agent.Action, subject string) error {
	entry := store.AuditEntry{Session: session, Actor: v.operator, Action: action, Subject: subject, Detail: viaConsole}
	return v.ops.Store.Record(context.WithoutCancel(v.ctx), entry)
}

// acted answers an action on one row with a page that says what was done, and leads back. The page has no button,
// on which a second click could land. The script shows its sentence in the row, and stays on the list.
func (v *visit) acted(back, sentence string) error {
	return v.render("acted", "", v.t("Done"), struct{ Sentence, Back string }{sentence, v.console.link(back)})
}

// finish ends an action on the page that says what was done.
func (v *visit) finish(path, done string) error {
	http.Redirect(v.w, v.r, v.console.link(path, "done", done), http.StatusSeeOther)
	return nil
}

// takeTime lifts the listener's time limit, which is meant for pages.
func (v *visit) takeTime() {
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(longRequest)) // else that limit stays
}
