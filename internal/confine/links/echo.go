package links

import (
	"slices"
	"strings"
	"unicode"
)

// An argument shorter than this may well stand in a link by chance.
const minEchoInQuery, minEchoInPath = 6, 8

// Echo recognises the links that a server has made of what the model sent it.
type Echo struct {
	// pieces are the strings that were sent, and the parts of the addresses among them.
	pieces []string
	// joined holds all of them as one string.
	joined string
}

// EchoOf takes the strings and the keys of a call's arguments.
func EchoOf(written, keys []string) Echo {
	e := Echo{joined: decoded(strings.Join(slices.Concat(written, keys), ""))}
	for _, text := range written {
		e.pieces = append(e.pieces, text)
		for _, mention := range Find(text) {
			path, query, _ := strings.Cut(Parse(mention.written).target, "?")
			e.pieces = append(e.pieces, strings.Split(path, "/")...)
			for parameter := range strings.SplitSeq(query, "&") {
				e.pieces = append(e.pieces, parameter[strings.Index(parameter, "=")+1:])
			}
		}
	}
	for i, piece := range e.pieces {
		e.pieces[i] = decoded(piece)
	}
	return e
}

// Builds reports whether a link is put together from the arguments, or has one of them in its query.
func (e Echo) Builds(link Address) bool {
	_, query, _ := strings.Cut(link.target, "?")
	parts := append(words(unescape(link.target)), link.host)
	own := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(e.joined, part) })
	return !own || e.holds(query, minEchoInQuery)
}

// Names reports whether a link has one of the arguments anywhere. A search result often has by right.
func (e Echo) Names(link Address) bool { return e.holds(link.bare(), minEchoInPath) }

func (e Echo) holds(text string, shortest int) bool {
	text = decoded(text)
	return slices.ContainsFunc(e.pieces, func(piece string) bool { return len(piece) >= shortest && strings.Contains(text, piece) })
}

func decoded(text string) string {
	return strings.ToLower(strings.ReplaceAll(unescape(strings.TrimSpace(text)), "+", " "))
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
