package address

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Split reads host or host:port, and spells the host in one way.
func Split(authority, defaultPort string) (host, port string) {
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host, port = strings.Trim(authority, "[]"), defaultPort
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.WithZone("").String()
	}
	return strings.TrimSuffix(strings.ToLower(host), "."), port
}

// Listed reports whether one of the patterns matches host or host:port. A pattern without
// a port stands for every port, and *.example.org for the names below example.org.
func Listed(authority, defaultPort string, patterns []string) bool {
	host, port := Split(authority, defaultPort)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		listedHost, listedPort := Split(pattern, port)
		suffix, isWildcard := strings.CutPrefix(listedHost, "*")
		return listedPort == port && (listedHost == host || isWildcard && strings.HasSuffix(host, suffix))
	})
}
