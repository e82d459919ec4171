package accounts

import (
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"skillgate/internal/text/phrase"
)

const maxCallbackBytes = 32 << 10

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Parse(`<!doctype html>
<html lang="{{.Language}}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Skillgate</title>
<style>body{font:1.1rem/1.5 system-ui,sans-serif;max-width:34rem;margin:3rem auto;padding:0 1rem}button{font:inherit;padding:.5rem 1.5rem}</style>
{{range .Paragraphs}}<p>{{.}}</p>
{{end}}{{if .Button}}<form method="post" action="{{.Action}}">
{{range $name, $value := .Fields}}<input type="hidden" name="{{$name}}" value="{{$value}}">
{{end}}<button type="submit">{{.Button}}</button>
</form>{{end}}
</html>
`))
})

type page struct {
	status     int
	Language   string
	Paragraphs []string
	// Button, if set, posts Fields to Action.
	Button, Action string
	Fields         map[string]string
}

// ServeHTTP answers at callbackPath. A link can be passed on, and whoever signs in through it would
// hand their account to the one who asked. So GET only names that person, and POST confirms.
func (m *Manager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxCallbackBytes)
	_ = r.ParseForm() // what is malformed names no link
	shown := m.callback(r)
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY",
		"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
	} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(shown.status)
	_ = pageTemplate().Execute(w, shown) // fails only if the browser has left
}

func (m *Manager) callback(r *http.Request) page {
	ctx, language := context.WithoutCancel(r.Context()), "en"
	if strings.HasPrefix(r.Header.Get("Accept-Language"), "zh") {
		language = "zh"
	}
	say := func(status int, sentence phrase.Phrase, args ...any) page {
		return page{status: status, Language: language, Paragraphs: []string{sentence.In(language, args...)}}
	}
	p, err := m.byState(ctx, r.Form.Get("state"))
	if errors.Is(err, errStore) {
		return say(http.StatusServiceUnavailable, tryAgain)
	} else if err != nil {
		return say(http.StatusGone, pageVoid)
	}
	if p.Asker.Language == "zh" {
		language = "zh"
	}
	if r.Method != http.MethodPost && r.Form.Get("error") == "" {
		shown := say(http.StatusOK, pick(p.Shared, pageAskForBot, pageAskForYou), p.service.Name, p.Asker.Name, p.row.Person)
		shown.Paragraphs = append(shown.Paragraphs, pageWarning.In(language))
		shown.Button, shown.Action, shown.Fields = pageButton.In(language), callbackPath, map[string]string{}
		if public, err := url.Parse(m.redirectURL()); err == nil {
			shown.Action = public.EscapedPath()
		}
		for _, name := range []string{"state", "code", "iss"} {
			if r.Form.Has(name) {
				shown.Fields[name] = r.Form.Get(name)
			}
		}
		return shown
	}
	token, err := m.exchange(ctx, p, r.Form)
	if errors.Is(err, errNoSuchLink) {
		return say(http.StatusGone, pageVoid)
	} else if err == nil {
		_, err = m.save(ctx, p, token, false)
	}
	if err != nil {
		_ = storeFailed(ctx, m.store.Enqueue(ctx, p.notice(p.failed(err)))) // which logs it
		return say(http.StatusBadRequest, pageFailed)
	}
	return say(http.StatusOK, pageDone)
}
