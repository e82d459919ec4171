package links

import (
	"encoding/json"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"skillgate/internal/text/lazyregexp"
)

// maxFound is the most addresses that are learnt from one text.
const maxFound = 2000

var (
	// pattern matches an address up to the next space, with whatever punctuation follows it.
	pattern = sync.OnceValue(func() *regexp.Regexp {
		const rest = "[^\\s\\pZ<>\"`]"
		return regexp.MustCompile(`(?i)(?:https?|ftps?|wss?)://` + rest + `+|` +
			`(?:(?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]+|\d+\.\d+\.\d+\.\d+|localhost)(?::\d+)?(?:[/?]` + rest + `*)?`)
	})
	// looseScheme and withUser match what a browser's parser takes for an address, though prose does not.
	looseScheme = lazyregexp.New(`(?i)\b(https?):[/\\]*([^\s/\\])`)
	withUser    = lazyregexp.New(`(?i)^[^\s/]+@[a-z0-9.-]+\.[a-z]{2,}(?::\d+)?[/?]\S`)
	// escapes are those of JSON inside a string, of HTML and of Markdown.
	escapes = strings.NewReplacer(`\/`, "/", `\u0026`, "&", `\n`, " ", "&amp;", "&", `\_`, "_", `\(`, "(", `\)`, ")", `\&`, "&")
)

// codeEndings end the names of files and frameworks. None is a top-level domain, or in use as a private one.
var codeEndings = strings.Fields(`js jsx mjs ts tsx vue go rb php cpp hpp css scss html htm json yaml yml toml xml ini txt
	csv tsv pdf doc docx xls xlsx ppt pptx png jpg jpeg gif svg exe dll jar sql`)

// Mention is an address as it stands in a text, where its end is not always clear.
type Mention struct {
	written string
}

// Find returns the addresses of a text, in order.
func Find(text string) (found []Mention) {
	for word := range strings.FieldsSeq(text) {
		if !strings.Contains(strings.Trim(word, "."), ".") && !strings.Contains(word, "://") && !strings.Contains(word, "localhost") {
			continue
		}
		for from := 0; from < len(word); {
			at := pattern().FindStringIndex(word[from:])
			if at == nil {
				break
			}
			before, mention := word[:from+at[0]], Mention{word[from+at[0] : from+at[1]]}
			inPathOrMail := strings.HasSuffix(before, "@") || strings.HasSuffix(before, "/") && !strings.HasSuffix(before, "//")
			if !inPathOrMail || strings.Contains(mention.written, "://") {
				found = append(found, mention)
			}
			from += at[0] + max(1, slices.Min(mention.ends()))
		}
	}
	return found
}

// ends returns the places at which the address may end: at the space, at a bracket that
// it did not open, at a separator, or where a script without spaces goes on.
func (m Mention) ends() []int {
	depth := 0
	ends := []int{len(m.written)}
	for _, stop := range []func(rune) bool{
		func(r rune) bool {
			switch r {
			case '(', '[':
				depth++
			case ')', ']':
				depth--
			}
			return depth < 0
		},
		func(r rune) bool { return strings.ContainsRune(`,'|\`, r) },
		func(r rune) bool { return r > unicode.MaxASCII && unicode.IsPunct(r) },
		func(r rune) bool { return r > unicode.MaxASCII },
	} {
		if end := strings.IndexFunc(m.written, stop); end > len("https://") {
			ends = append(ends, end)
		}
	}
	return ends
}

// readings returns every address that the writer may have meant.
func (m Mention) readings() (all []Address) {
	for _, end := range m.ends() {
		for _, reading := range (Mention{m.written[:end]}).Whole() {
			if !slices.Contains(all, reading) {
				all = append(all, reading)
			}
		}
	}
	return all
}

// Whole returns the address with all that follows it, and without closing punctuation. What a
// model wrote counts as known only in one of these forms, since a longer end could hold data.
func (m Mention) Whole() []Address {
	trimmed := strings.TrimRightFunc(m.written, func(r rune) bool { return unicode.IsPunct(r) && r != '/' })
	// One bracket is given back, for an address such as wiki/Go_(game).
	closed := trimmed
	if strings.HasPrefix(m.written[len(trimmed):], ")") && strings.Contains(trimmed, "(") {
		closed += ")"
	}
	return slices.Compact([]Address{Parse(m.written), Parse(closed), Parse(trimmed)})
}

// Certain tells an address that can carry data from a name such as notes.md, os.path.join or Node.js/React.
func (m Mention) Certain() bool {
	whole := m.Whole()
	a := whole[len(whole)-1]
	if a.scheme != "" {
		return true
	}
	if a.target != "/" {
		return a.port != "" || !slices.Contains(codeEndings, a.host[strings.LastIndex(a.host, ".")+1:])
	}
	if _, err := netip.ParseAddr(a.host); err == nil {
		return false
	}
	suffix, registered := publicsuffix.PublicSuffix(a.host)
	return (registered || strings.Contains(suffix, ".")) && strings.Count(a.host, ".") > 1
}

// In returns every address that someone may have meant by these texts, up to maxFound.
func In(texts ...string) (all []Address) {
	seen := map[Address]bool{}
	for _, text := range texts {
		for _, spelling := range slices.Compact([]string{text, escapes.Replace(text)}) {
			for _, mention := range Find(spelling) {
				for _, reading := range mention.readings() {
					if len(all) == maxFound {
						return all
					}
					if !seen[reading] {
						seen[reading], all = true, append(all, reading)
					}
				}
			}
		}
	}
	return all
}

// Strings returns the keys and the strings of a JSON value, at any depth.
func Strings(encoded json.RawMessage) (keys, values []string) {
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case string:
			values = append(values, value)
		case []any:
			for _, item := range value {
				visit(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				keys = append(keys, key)
				visit(value[key])
			}
		}
	}
	var decoded any
	_ = json.Unmarshal(encoded, &decoded) // what is no JSON has no strings
	visit(decoded)
	return keys, values
}

// Passed returns the addresses in a call's arguments. For a tool that may request them, a value
// that starts with a scheme is one address, spaces and all, since all of it would be sent,
// and an address in several arguments is put together.
func Passed(arguments json.RawMessage, requested bool) (passed []Mention) {
	keys, values := Strings(arguments)
	if requested {
		p := partsOf(arguments)
		for _, base := range p.bases {
			if joined := p.joined(base); len(p.path)+len(p.query) > 0 || p.port != "" || !(Mention{base}).Certain() {
				passed = append(passed, joined)
				values = slices.DeleteFunc(values, func(value string) bool { return strings.TrimSpace(value) == base })
			}
		}
	}
	for _, value := range append(values, keys...) {
		value = strings.TrimSpace(value)
		if requested {
			if value = looseScheme().ReplaceAllString(value, "$1://$2"); withUser().MatchString(value) {
				passed = append(passed, Mention{value})
			}
		}
		for i, mention := range Find(value) {
			if requested && i == 0 && strings.HasPrefix(value, mention.written) && strings.Contains(mention.written, "://") {
				mention.written = value
			}
			if mention.Certain() {
				passed = append(passed, mention)
			}
		}
	}
	return passed
}

// Hosts returns the hosts of the mentions, sorted and each once.
func Hosts(mentions []Mention) (hosts []string) {
	for _, mention := range mentions {
		whole := mention.Whole()
		hosts = append(hosts, whole[len(whole)-1].Host())
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// One is the mention of exactly this address.
func One(written string) Mention { return Mention{written} }
