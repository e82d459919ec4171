package links

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"skillgate/internal/text/lazyregexp"
)

// A tool may take an address in parts, such as {"host": …, "path": …}. The keys say which part a value is.
var (
	hostKey = lazyregexp.New(`(?i)host|domain|server|site|origin|ur[il]|endpoint|addr|authority`)
	restKey = lazyregexp.New(`(?i)^(?:(?:url|sub|request)[_-]?)?(?:path(?:name)?|route|resource|endpoint|suffix|query[_-]?string|qs|(?:query[_-]?)?param(?:eter)?s|headers|cookies|body)$`)
)

// parts are the pieces of addresses among a call's arguments.
type parts struct {
	// bases are the values that are a whole address, or a host under a key that says so.
	bases       []string
	port        string
	path, query []string
}

// partsOf takes a value for the rest of an address if its key says so, or if it starts as a path or a query does.
func partsOf(arguments json.RawMessage) (p parts) {
	var visit func(key string, value any, inRest bool)
	visit = func(key string, value any, inRest bool) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(key, item, inRest)
			}
		case map[string]any:
			for _, inner := range slices.Sorted(maps.Keys(value)) {
				visit(inner, value[inner], inRest || restKey().MatchString(key) || strings.EqualFold(key, "query"))
			}
		case string:
			p.add(key, strings.TrimSpace(value), inRest)
		case float64:
			if strings.EqualFold(key, "port") {
				p.port = fmt.Sprint(":", value)
			} else if inRest {
				p.add(key, fmt.Sprint(value), inRest)
			}
		}
	}
	var decoded any
	_ = json.Unmarshal(arguments, &decoded) // what is no JSON has no parts
	visit("", decoded, false)
	return p
}

func (p *parts) add(key, value string, inRest bool) {
	switch {
	case value == "":
	case isBase(key, value):
		p.bases = append(p.bases, value)
	case inRest:
		p.query = append(p.query, key+"="+value)
	case value[0] == '?', strings.Contains(value, "=") && (restKey().MatchString(key) || strings.EqualFold(key, "query")) && value[0] != '/':
		p.query = append(p.query, strings.TrimPrefix(value, "?"))
	case value[0] == '/', restKey().MatchString(key):
		p.path = append(p.path, strings.TrimPrefix(value, "/"))
	}
}

func isBase(key, value string) bool {
	found := Find(value)
	if len(found) == 0 || found[0].written != value {
		return false
	}
	a := Parse(value)
	_, notIP := netip.ParseAddr(a.host)
	_, registered := publicsuffix.PublicSuffix(a.host)
	return a.scheme != "" || hostKey().MatchString(key) && (notIP == nil || registered || !slices.Contains(codeEndings, a.host[strings.LastIndex(a.host, ".")+1:]))
}

// joined returns the address that a base makes with the other parts.
func (p parts) joined(base string) Mention {
	if a := Parse(base); a.port == "" && a.target == "/" && p.port != ":80" && p.port != ":443" {
		base = strings.TrimSuffix(base, "/") + p.port
	}
	for _, piece := range p.path {
		base = strings.TrimSuffix(base, "/") + "/" + piece
	}
	if len(p.query) > 0 {
		base += "?" + strings.Join(p.query, "&")
	}
	return Mention{strings.ReplaceAll(base, "#", "%23")} // in a part, it may be sent like any other character
}
