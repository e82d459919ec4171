package web

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"skillgate/internal/text/lazyregexp"
)

// maxSignInRunes is more text than a sign-in page has. A longer page is taken for content with a login box beside it.
const maxSignInRunes = 2000

var (
	signInAddress = lazyregexp.New(`(?i)^(login|signin|sso|auth|passport|accounts)\.|[/_](log[-_]?[io]n|sign[-_]?in|sso|saml2?|authorize|servicelogin)([/.;]|$)`)
	passwordField = lazyregexp.New(`(?i)<input[^>]*\stype\s*=\s*["']?password`)
)

// checkNotSignIn refuses a sign-in page to which a request for another page was redirected.
func checkNotSignIn(asked string, got download, text string) error {
	place := func(address *url.URL) string {
		return strings.TrimPrefix(strings.ToLower(address.Hostname()), "www.") + strings.TrimSuffix(address.Path, "/")
	}
	from, _ := url.Parse(strings.TrimSpace(asked)) // it was fetched
	if place(from) == place(got.url) || signInAddress().MatchString(place(from)) ||
		!strings.Contains(got.contentType, "html") || utf8.RuneCountInString(text) > maxSignInRunes {
		return nil
	}
	if !signInAddress().MatchString(place(got.url)) && !passwordField().Match(got.body) {
		return nil
	}
	return fmt.Errorf("the page seems to need a login: it redirects to a sign-in page at %.200s, and this tool cannot sign in; "+
		"ask the user to send its text or a file", place(got.url))
}
