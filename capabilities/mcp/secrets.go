package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"skillgate/internal/text/plainjson"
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
// url hold, and the keys among its args, with the name of that setting.
func (s Server) hideSecrets(text string) string {
	found := s.resultSecrets()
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

func (s secrets) hide(text string) string { return s.replacer().Replace(text) }

func (s secrets) replacer() *strings.Replacer {
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s), longestFirst) {
		for _, spelling := range spellings(value) {
			pairs = append(pairs, spelling, "["+s[value]+"]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// spellings returns a value as it is, and as it stands in JSON and in an address.
func spellings(value string) []string {
	plain, _ := plainjson.Marshal(value) // a string always encodes
	htmlSafe, _ := json.Marshal(value)
	return slices.Compact([]string{value, string(plain[1 : len(plain)-1]), string(htmlSafe[1 : len(htmlSafe)-1]), url.QueryEscape(value)})
}

// resultSecrets are the values to mask in a successful result. They are fewer than in an error,
// because a result is of no use without the folder, the host or the word "production" that a setting holds.
func (s Server) resultSecrets() secrets {
	found := secrets{}
	for name, value := range s.Env {
		found.addIfSecret("env."+name, name, value)
	}
	for name, value := range s.Headers {
		found.addIfSecret("headers."+name, name, value)
	}
	if s.OAuth != nil {
		found.add("oauth.client_secret", s.OAuth.ClientSecret)
	}
	found.addFromURL("url", s.URL)
	for i, arg := range s.Args {
		setting := fmt.Sprint("args.", i)
		found.addFromURL(setting, arg)
		if flag, value, joined := strings.Cut(arg, "="); joined {
			found.addFromFlag(setting, flag, value)
		}
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") && !strings.HasPrefix(arg, "-") {
			found.addFromFlag(setting, s.Args[i-1], arg)
		}
	}
	return found
}

// addFromFlag adds the keys in the value of a command's flag.
func (s secrets) addFromFlag(setting, flag, value string) {
	switch {
	case soundsSecret(flag):
		s.add(setting, value)
	case flag == "-H" || strings.Contains(flag, "header"):
		name, value, _ := strings.Cut(value, ":")
		s.addIfSecret(setting, name, strings.TrimSpace(value))
	}
	s.addFromURL(setting, value)
	s.addFromJSON(setting, value)
}

// addFromJSON adds the members of a JSON object whose names say that they are secret.
func (s secrets) addFromJSON(setting, text string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &members) // any other text has none
	for name, member := range members {
		var value string
		if json.Unmarshal(member, &value) != nil {
			s.addFromJSON(setting, string(member))
		} else if soundsSecret(name) {
			s.addIfSecret(setting, name, value)
		}
	}
}

// addIfSecret leaves out paths, addresses and plain words, unless their name says that they are secret.
func (s secrets) addIfSecret(setting, name, value string) {
	s.addFromJSON(setting, value)
	switch address, err := url.Parse(value); {
	case err == nil && address.Host != "":
		s.addFromURL(setting, value)
	case soundsSecret(name):
		s.add(setting, value)
	case strings.Contains(strings.TrimRight(value, "="), "="): // options, or a connection string
		for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" ;,&?", r) }) {
			name, value, _ := strings.Cut(pair, "=")
			s.addIfSecret(setting, name, value)
		}
	case len(value) >= minSecretWord && !strings.ContainsAny(value[:1], "/.~") && strings.ContainsFunc(value, isNotLetter):
		s[value] = setting
	}
}

// addFromURL adds the parts of an address that may be keys.
func (s secrets) addFromURL(setting, text string) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return
	}
	if password, ok := address.User.Password(); ok {
		s.add(setting, password, address.User.String())
	} else {
		s.add(setting, address.User.Username())
	}
	for name, values := range address.Query() {
		for _, value := range values {
			s.addIfSecret(setting, name, value)
		}
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= minSecretWord && strings.ContainsAny(segment, "0123456789") {
			s.add(setting, segment)
		}
	}
}

func soundsSecret(name string) bool {
	return slices.ContainsFunc([]string{"key", "token", "secret", "passw", "auth", "credential", "cookie"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

func isNotLetter(r rune) bool { return !unicode.IsLetter(r) && r != ' ' }
