package egress

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/confine/address"
)

const maxHostBytes = 253

var errBadHost = errors.New("that is not a host name or an IP address with a port")

// target is where a request goes, in one spelling.
type target struct{ host, port string }

func (t target) String() string { return net.JoinHostPort(t.host, t.port) }

// split reads host or host:port.
func split(authority, defaultPort string) target {
	host, port := address.Split(authority, defaultPort)
	return target{host, port}
}

// parseTarget reads a command's words, which go into the audit trail and to the model.
func parseTarget(authority, defaultPort string) (target, error) {
	t := split(authority, defaultPort)
	port, err := strconv.ParseUint(t.port, 10, 16)
	_, notIP := netip.ParseAddr(t.host)
	isName := t.host != "" && len(t.host) <= maxHostBytes && strings.Trim(t.host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	if err != nil || notIP != nil && !isName {
		return target{}, errBadHost
	}
	t.port = strconv.FormatUint(port, 10)
	return t, nil
}

func (t target) listedIn(patterns []string) bool { return address.Listed(t.String(), "", patterns) }

// Unproxied returns, for no_proxy, the loopback names that no pattern lists. A command
// finds its own servers there, and the host's only where the operator has listed them.
func Unproxied(patterns []string) []string {
	return slices.DeleteFunc([]string{"localhost", "127.0.0.1", "::1"}, func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return split(pattern, "").host == name })
	})
}
