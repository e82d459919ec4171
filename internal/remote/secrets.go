package remote

import (
	"cmp"
	"encoding/json"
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

// Secrets maps a value to the name of the setting that holds it.
type Secrets map[string]string

// Add adds values that are secret whatever they look like, and their longer words.
func (s Secrets) Add(setting string, values ...string) {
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

// Hide replaces each secret with its setting's name in brackets.
func (s Secrets) Hide(text string) string { return s.Replacer().Replace(text) }

// HideWithURL is Hide for an error. It also hides an address in any form, and every part of it that may be a key.
func (s Secrets) HideWithURL(setting, address, text string) string {
	all := maps.Clone(s)
	all.Add(setting, address)
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		// net/http prints the address in forms of its own, and a key may be in the path.
		anyForm := regexp.MustCompile(`\w+://([^\s"/]*@)?` + regexp.QuoteMeta(strings.ToValidUTF8(parsed.Host, "")) + `[^\s"]*`)
		text = anyForm.ReplaceAllLiteralString(text, "["+setting+"]")
		password, _ := parsed.User.Password()
		all.Add(setting, parsed.User.Username(), password)
		for _, values := range parsed.Query() {
			all.Add(setting, values...)
		}
		for segment := range strings.SplitSeq(parsed.Path, "/") {
			if len(segment) >= minSecretWord {
				all.Add(setting, segment)
			}
		}
	}
	return all.Hide(text)
}

// Replacer is Hide for many texts.
func (s Secrets) Replacer() *strings.Replacer {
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

// AddFromFlag adds the keys in the value of a command's flag.
func (s Secrets) AddFromFlag(setting, flag, value string) {
	switch {
	case soundsSecret(flag):
		s.Add(setting, value)
	case flag == "-H" || strings.Contains(flag, "header"):
		name, value, _ := strings.Cut(value, ":")
		s.AddIfSecret(setting, name, strings.TrimSpace(value))
	}
	s.AddFromURL(setting, value)
	s.addFromJSON(setting, value)
}

// addFromJSON adds the members of a JSON object whose names say that they are secret.
func (s Secrets) addFromJSON(setting, text string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &members) // any other text has none
	for name, member := range members {
		var value string
		if json.Unmarshal(member, &value) != nil {
			s.addFromJSON(setting, string(member))
		} else if soundsSecret(name) {
			s.AddIfSecret(setting, name, value)
		}
	}
}

// AddIfSecret leaves out paths, addresses and plain words, unless their name says that they are secret.
func (s Secrets) AddIfSecret(setting, name, value string) {
	s.addFromJSON(setting, value)
	switch address, err := url.Parse(value); {
	case err == nil && address.Host != "":
		s.AddFromURL(setting, value)
	case soundsSecret(name):
		s.Add(setting, value)
	case strings.Contains(strings.TrimRight(value, "="), "="): // options, or a connection string
		for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" ;,&?", r) }) {
			name, value, _ := strings.Cut(pair, "=")
			s.AddIfSecret(setting, name, value)
		}
	case len(value) >= minSecretWord && !strings.ContainsAny(value[:1], "/.~") && strings.ContainsFunc(value, isNotLetter):
		s[value] = setting
	}
}

// AddFromURL adds the parts of an address that may be keys.
func (s Secrets) AddFromURL(setting, text string) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return
	}
	if password, ok := address.User.Password(); ok {
		s.Add(setting, password, address.User.String())
	} else {
		s.Add(setting, address.User.Username())
	}
	for name, values := range address.Query() {
		for _, value := range values {
			s.AddIfSecret(setting, name, value)
		}
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= minSecretWord && strings.ContainsAny(segment, "0123456789") {
			s.Add(setting, segment)
		}
	}
}

func soundsSecret(name string) bool {
	return slices.ContainsFunc([]string{"key", "token", "secret", "passw", "auth", "credential", "cookie"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

func isNotLetter(r rune) bool { return !unicode.IsLetter(r) && r != ' ' }
