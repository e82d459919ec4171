package telegram

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const proxy = "http://127.0.0.1:3128"

// TestMain sets the proxy first, since net/http reads it only once. The fakes
// speak plain HTTP, so no request goes to it.
func TestMain(m *testing.M) {
	if os.Setenv("HTTPS_PROXY", proxy) != nil || os.Unsetenv("NO_PROXY") != nil || os.Unsetenv("no_proxy") != nil {
		os.Exit(1)
	}
	m.Run()
}

func TestHTTPSProxyIsChosenForTelegram(t *testing.T) {
	chosen, err := newHTTPClient().Transport.(*http.Transport).Proxy(httptest.NewRequest(http.MethodPost, defaultAPIURL, nil))
	require.NoError(t, err)
	assert.Equal(t, proxy, chosen.String())
}
