package address

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// rule says which addresses may be fetched: the public ones, and those that the
// operator lists.
type rule struct {
	ranges []netip.Prefix
	hosts  []string
	// onlyListed refuses the public addresses that are not listed.
	onlyListed bool
}

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	notPublic  = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // unspecified
		netip.MustParsePrefix("10.0.0.0/8"),       // private
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("127.0.0.0/8"),      // loopback
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's services for its own machines
		netip.MustParsePrefix("169.254.0.0/16"),   // link-local
		netip.MustParsePrefix("172.16.0.0/12"),    // private
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.168.0.0/16"),   // private
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("224.0.0.0/3"),      // multicast, reserved and broadcast
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

func newRule(allowed []string) (rule, error) {
	var r rule
	for _, entry := range allowed {
		entry = strings.TrimSpace(entry)
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			r.ranges = append(r.ranges, prefix)
		} else if ip, err := netip.ParseAddr(entry); err == nil {
			ip = plain(ip)
			r.ranges = append(r.ranges, netip.PrefixFrom(ip, ip.BitLen()))
		} else if host := canonical(entry); isName(host) {
			r.hosts = append(r.hosts, host)
		} else {
			return rule{}, fmt.Errorf("web.allow_private: %q is not an IP address, a CIDR range or a host name (leave out any scheme and port)", entry)
		}
	}
	return r, nil
}

func (r rule) allows(ip netip.Addr) bool {
	ip = plain(ip)
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(ip) }
	public := (ip.Is4() || globalIPv6.Contains(ip)) && !slices.ContainsFunc(notPublic, holds)
	return public && !r.onlyListed || slices.ContainsFunc(r.ranges, holds)
}

func (r rule) lists(host string) bool { return slices.Contains(r.hosts, canonical(host)) }

// plain drops an address's zone, and unwraps an IPv4 address written as IPv6.
func plain(ip netip.Addr) netip.Addr {
	if ip = ip.WithZone(""); nat64.Contains(ip) {
		return netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.Unmap()
}

// canonical spells a host as net/http will dial it, in lower case and with no final dot.
func canonical(host string) string {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// isName tells a canonical host name from all else, such as 127.1 and 0x7f000001,
// which some resolvers read as addresses.
func isName(host string) bool {
	last := lastLabel(host)
	return strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "" &&
		strings.Trim(last, "0123456789") != "" && !strings.HasPrefix(last, "0x")
}

// looksPublic judges a canonical name by its spelling, for when it does not resolve here.
func looksPublic(host string) bool {
	local := []string{"localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "svc", "arpa"}
	return isName(host) && strings.Contains(host, ".") && !slices.Contains(local, lastLabel(host))
}

func lastLabel(host string) string { return host[strings.LastIndex(host, ".")+1:] }
