package remote

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"skillgate/capabilities"
)

const maxToolName = 64 // what every provider accepts

// Namespace gives one server's tools names that every provider accepts and that
// no other tool has. A name never depends on the server's other tools, so it
// means the same tool after a list change, after a restart and on every node.
type Namespace struct {
	Prefix string
	// inner are other servers' prefixes that start with this one, as "git_lab_"
	// does with "git_". The names under them are theirs.
	inner    []string
	reserved []string
}

// NewNamespace is that of one server among all. Reserved are the built-in tools' names.
func NewNamespace(server string, all, reserved []string) Namespace {
	n := Namespace{Prefix: server + "_", reserved: reserved}
	for _, other := range all {
		if prefix := other + "_"; prefix != n.Prefix && strings.HasPrefix(prefix, n.Prefix) {
			n.inner = append(n.inner, prefix)
		}
	}
	slices.Sort(n.inner)
	return n
}

// ToolNames lists the tools of groups that have no Source.
func ToolNames(groups []capabilities.Group) (names []string) {
	for _, group := range groups {
		for _, tool := range group.Tools {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Owns reports whether a name could be that of one of the server's tools.
func (n Namespace) Owns(name string) bool {
	return strings.HasPrefix(name, n.Prefix) && !slices.Contains(n.reserved, name) &&
		!slices.ContainsFunc(n.inner, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Name is the prefix and the tool's own name, if that will do. Otherwise a
// digest of its own name goes between them.
func (n Namespace) Name(tool string) string {
	name := n.Prefix + tool
	if len(name) <= maxToolName && portable(name) == name && n.Owns(name) {
		return name
	}
	name = fmt.Sprintf("%s%.4x_%s", n.Prefix, sha256.Sum256([]byte(tool)), portable(tool))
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
