package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// Shorter values, and shorter words of a value, are left alone: hiding each
	// "1" or "Bearer" would make an error unreadable.
	minSecret     = 4
	minSecretWord = 8
)

// secrets maps a value to the name of the setting that holds it.
type secrets map[string]string

// hideSecrets replaces, in an error's text, what the server's env, headers and
// url hold with the name of that setting.
func (s Server) hideSecrets(text string) string {
	found := secrets{}
	for name, value := range s.Env {
		found.add("env."+name, value)
	}
	for name, value := range s.Headers {
		found.add("headers."+name, value)
	}
	found.add("url", s.URL)
	if address, err := url.Parse(s.URL); err == nil && address.Host != "" {
		// net/http prints the address in forms of its own, and a key may be in the path.
		anyForm := regexp.MustCompile(`\w+://([^\s"/]*@)?` + regexp.QuoteMeta(strings.ToValidUTF8(address.Host, "")) + `[^\s"]*`)
		text = anyForm.ReplaceAllLiteralString(text, "[url]")
		password, _ := address.User.Password()
		found.add("url", address.User.Username(), password)
		for _, values := range address.Query() {
			found.add("url", values...)
		}
		for segment := range strings.SplitSeq(address.Path, "/") {
			if len(segment) >= minSecretWord {
				found.add("url", segment)
			}
		}
	}
	return found.hide(text)
}

// hideArgs does the same for the command's arguments, which may carry keys too.
func (s Server) hideArgs(text string) string {
	found := secrets{}
	for i, arg := range s.Args {
		if strings.HasPrefix(arg, "--") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		found.add(fmt.Sprint("args.", i), arg)
	}
	return found.hide(text)
}

func (s secrets) add(setting string, values ...string) {
	for _, value := range values {
		if len(value) >= minSecret {
			s[value] = setting
		}
		for word := range strings.FieldsSeq(value) {
			if len(word) >= minSecretWord {
				s[word] = setting
			}
		}
	}
}

func (s secrets) hide(text string) string {
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s), longestFirst) {
		pairs = append(pairs, value, "["+s[value]+"]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
