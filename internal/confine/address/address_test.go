package address

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Nothing in this file opens a socket.

func checkRule(t *testing.T, r rule, want bool, addresses string) {
	t.Helper()
	for address := range strings.FieldsSeq(addresses) {
		assert.Equal(t, want, r.allows(netip.MustParseAddr(address)), address)
	}
}

func TestOnlyPublicAddressesAreAllowed(t *testing.T) {
	checkRule(t, rule{}, true, `1.1.1.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
		2606:4700::1111 2001:4860::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1`)
	checkRule(t, rule{}, false, `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.9 168.63.129.16
		169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1%eth0
		fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1`)
	assert.False(t, rule{}.allows(netip.Addr{}))
}

func TestEveryFormOfAnAddressGetsTheSameVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		n := random.Uint32()
		ip := netip.AddrFrom4([4]byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)})
		if ip.IsPrivate() || !ip.IsGlobalUnicast() {
			require.False(t, rule{}.allows(ip), ip)
		}
		checkRule(t, rule{}, rule{}.allows(ip), "::ffff:"+ip.String()+" 64:ff9b::"+ip.String())
	}
}

func TestTheOperatorsListOpensOnlyWhatItNames(t *testing.T) {
	r, err := newRule([]string{"10.1.2.3/16", " 192.168.0.7", "fd00::/8", "Wiki.Corp."})
	require.NoError(t, err)
	checkRule(t, r, true, "10.1.0.1 ::ffff:10.1.255.1 192.168.0.7 fd12::1")
	checkRule(t, r, false, "10.2.0.1 192.168.0.8 127.0.0.1 fc00::1")
	assert.True(t, r.lists("WIKI.corp"))
	assert.False(t, r.lists("my.wiki.corp"))

	for _, entry := range []string{"", "*", "http://wiki", "wiki:8080", "10.0.0.0/33", "10.0.0", "*.corp"} {
		_, err := NewGuard([]string{entry}, "")
		assert.ErrorContains(t, err, "web.allow_private", entry)
	}
}

func TestWhatIsHandedToAProxy(t *testing.T) {
	f, err := NewGuard([]string{"wiki.corp"}, "http://proxy.example:3128")
	require.NoError(t, err)
	f.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		public, private := netip.MustParseAddr("1.1.1.1"), netip.MustParseAddr("10.0.0.1")
		if literal, err := netip.ParseAddr(host); err == nil {
			return []netip.Addr{literal}, nil
		}
		if known, ok := map[string][]netip.Addr{"public.example": {public}, "mixed.example": {public, private}}[host]; ok {
			return known, nil
		}
		return nil, errors.New("no such host")
	}
	for hosts, want := range map[string]error{
		"public.example unresolved.example 1.1.1.1 wiki.corp:8080":                                             nil,
		"mixed.example 10.0.0.1 [::1] 127.1 0x7f000001 0177.0.0.1 １２７.0.0.1 intranet db.internal a.localhost.": ErrNotPublic,
	} {
		for host := range strings.FieldsSeq(hosts) {
			_, err := f.throughProxy(httptest.NewRequest(http.MethodGet, "http://"+host+"/", nil))
			assert.Equal(t, want, err, host)
		}
	}
}
