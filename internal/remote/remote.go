// Package remote has what MCP servers and APIs share as sources of tools: the tools' names, the
// masking of secrets, and the saving of files that an answer holds.
package remote

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

const (
	// MaxRedirects is how many are followed for one request.
	MaxRedirects = 5
	// MaxError and MaxSummary are where a server's error, and a skill's summary, are cut.
	MaxError   = 2000
	MaxSummary = 70
)

// SameOrigin reports whether two addresses have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// StayOnHost is a client's CheckRedirect. It keeps headers, session ids and arguments from any other host.
func StayOnHost(next *http.Request, via []*http.Request) error {
	if !SameOrigin(next.URL, via[0].URL) {
		return errors.New("it redirects to another scheme, host or port: set its url to the final address")
	}
	if len(via) > MaxRedirects {
		return errors.New("it redirects too many times")
	}
	return nil
}
