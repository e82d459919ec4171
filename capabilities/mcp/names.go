package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

const maxToolName = 64 // what every provider accepts

// namespace gives one server's tools names that every provider accepts and that
// no other tool has. A name never depends on the server's other tools, so it
// means the same tool after a list change, after a restart and on every node.
type namespace struct {
	prefix string
	// inner are other servers' prefixes that start with this one, as "git_lab_"
	// does with "git_". The names under them are theirs.
	inner    []string
	reserved []string
}

func newNamespace(server string, all []Server, reserved []string) namespace {
	n := namespace{prefix: server + "_", reserved: reserved}
	for _, other := range all {
		if prefix := other.Name + "_"; prefix != n.prefix && strings.HasPrefix(prefix, n.prefix) {
			n.inner = append(n.inner, prefix)
		}
	}
	slices.Sort(n.inner)
	return n
}

func (n namespace) owns(name string) bool {
	return strings.HasPrefix(name, n.prefix) && !slices.Contains(n.reserved, name) &&
		!slices.ContainsFunc(n.inner, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// name is the prefix and the tool's own name, if that will do. Otherwise a
// digest of its own name goes between them.
func (n namespace) name(tool string) string {
	name := n.prefix + tool
	if len(name) <= maxToolName && portable(name) == name && n.owns(name) {
		return name
	}
	name = fmt.Sprintf("%s%.4x_%s", n.prefix, sha256.Sum256([]byte(tool)), portable(tool))
	return name[:min(len(name), maxToolName)]
}

func portable(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}
