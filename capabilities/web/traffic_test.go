package web

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnceADocumentIsPublicAPageReachesNoPrivateAddress(t *testing.T) {
	var arrived atomic.Int64
	intranet := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer intranet.Close()
	// The operator's proxy stands in for the public web, so nothing is dialled but this server.
	f, err := newFetcher(groupOptions{AllowPrivate: []string{"127.0.0.1"}, Proxy: intranet.URL})
	require.NoError(t, err)
	traffic := f.newTraffic(t.Context())
	defer traffic.CloseIdleConnections()
	load := func(address string, isDocument bool) error {
		request, err := http.NewRequest(http.MethodGet, address, http.NoBody)
		require.NoError(t, err)
		if isDocument {
			request.Header.Set("Upgrade-Insecure-Requests", "1")
		}
		response, err := traffic.RoundTrip(request)
		if err == nil {
			response.Body.Close()
		}
		return err
	}
	const public = "http://192.88.99.1/"
	require.NoError(t, load(intranet.URL, true))
	require.NoError(t, load(public+"library.js", false))
	require.NoError(t, load(intranet.URL+"/data", false))
	require.NoError(t, load(public, true))
	require.ErrorIs(t, load(intranet.URL+"/data", false), errPublicPage)
	require.ErrorIs(t, load(intranet.URL, true), errPublicPage)
	assert.EqualValues(t, 4, arrived.Load())
}
