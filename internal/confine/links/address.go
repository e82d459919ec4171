// Package links finds web addresses in text, and remembers for each session who named
// them. That decides where a model may send a request after it has read outside text.
package links

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"skillgate/internal/confine/address"
)

// Address is a web address, without the differences that do not count: the host's case, a
// fragment, and percent-encoding that changes no meaning.
type Address struct {
	// scheme is empty if none was written.
	scheme, user, host, port string
	// target is the path and the query.
	target string
}

// Parse reads one address, with or without a scheme. It never fails: what is malformed equals no other address.
func Parse(written string) (a Address) {
	rest, _, _ := strings.Cut(strings.TrimSpace(written), "#")
	if scheme, after, found := strings.Cut(rest, "://"); found && !strings.ContainsAny(scheme, "/?.") {
		a.scheme, rest = strings.ToLower(scheme), after
	}
	authority := rest
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		authority = rest[:end]
	}
	a.target = recode("/"+strings.TrimPrefix(rest[len(authority):], "/"), " \"'(),:@!$*[]{}|^`<>")
	at := strings.LastIndex(authority, "@")
	a.user, a.host = authority[:at+1], authority[at+1:]
	if host, port, err := net.SplitHostPort(a.host); err == nil {
		a.host, a.port = host, port
	}
	a.host = strings.ToLower(strings.Trim(unescape(a.host), "[]"))
	if ascii, err := idna.Lookup.ToASCII(a.host); err == nil {
		a.host = ascii
	}
	return a
}

// Host is the host that a request would reach, in ASCII and with any port that was written.
func (a Address) Host() string {
	host := strings.Trim(strconv.QuoteToASCII(a.host), `"`)
	if a.port != "" {
		return net.JoinHostPort(host, a.port)
	}
	return host
}

// Same reports whether two addresses differ at most in their scheme.
func (a Address) Same(b Address) bool { return a.bare() == b.bare() }

// Among reports whether one of the named addresses is this one. One without a scheme stands for any.
func (a Address) Among(named []Address) bool {
	return slices.ContainsFunc(named, func(b Address) bool { return a == b || b.scheme == "" && a.Same(b) })
}

// SameSite reports whether two addresses have one host and port, with or without "www.".
func (a Address) SameSite(b Address) bool {
	return a.port == b.port && strings.TrimPrefix(a.host, "www.") == strings.TrimPrefix(b.host, "www.")
}

// HostIn reports whether a pattern such as example.org or *.example.org:8443 lists the host.
// Programs disagree about the host of an address with a user or a backslash, so no pattern lists one.
func (a Address) HostIn(patterns []string) bool {
	defaultPort := "443"
	if a.scheme == "http" {
		defaultPort = "80"
	}
	return a.user == "" && !strings.ContainsAny(a.Host(), `\ %/`) && address.Listed(a.Host(), defaultPort, patterns)
}

// bare is the address without its scheme.
func (a Address) bare() string { return a.user + a.Host() + a.target }

func (a Address) String() string {
	if a.scheme == "" {
		return a.bare()
	}
	return a.scheme + "://" + a.bare()
}

// Normalize removes from a URL what two equal addresses may differ in, so that the difference carries no data.
func Normalize(u *url.URL) {
	u.Host, u.Fragment, u.RawFragment = strings.ToLower(u.Host), "", ""
	u.RawPath, u.RawQuery = recode(u.EscapedPath(), ""), recode(u.RawQuery, "")
}

// recode decodes the escapes of letters, digits, "-._~" and the characters in alike. It writes the
// other escapes in upper case, and escapes spaces, quotes and non-ASCII bytes as a browser does.
func recode(text, alike string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		b, escaped := text[i], false
		if b == '%' && i+2 < len(text) {
			if value, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				b, escaped, i = byte(value), true, i+2
			}
		}
		plain := isAlphanumeric(rune(b)) || strings.IndexByte("-._~"+alike, b) >= 0
		if plain || !escaped && b > ' ' && b <= '~' && b != '"' {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
