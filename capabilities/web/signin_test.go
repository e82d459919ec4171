package web

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARedirectToASignInPageIsNotTakenForThePage(t *testing.T) {
	const form = `<h1>Sign in</h1><input name=p type="password">`
	pages := map[string]string{
		"/users/sign_in": "<p>Continue with your company account</p>", "/gate": form,
		"/short": "<p>We have moved</p>", "/story": form + strings.Repeat("<p>A long story, and a login box beside it.</p>", 100),
	}
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, pages[r.URL.Path])
	})
	for _, address := range []string{"/wiki?to=/users/sign_in", "/wiki?to=/gate"} {
		_, err := fetch(t, local, site+address)
		assert.ErrorContains(t, err, "seems to need a login", address)
	}
	for _, address := range []string{"/gate", "/login?to=/gate", "/gate/?to=/gate", "/wiki?to=/short", "/wiki?to=/story"} {
		_, err := fetch(t, local, site+address)
		assert.NoError(t, err, address)
	}
}
