package oauth

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/capabilities/accounts"
)

func TestOnlyAFinalRefusalOfARefreshCostsTheAccount(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status              int
		code                string
		registered, revoked bool
	}{
		{status: 400, code: "invalid_grant", revoked: true},
		{status: 400, revoked: true},
		{status: 401, code: "invalid_client", registered: true, revoked: true},
		{status: 401, code: "invalid_client"},
		{status: 403},
		{status: 429, code: "rate_limited"},
		{status: 503, code: "invalid_grant"},
	} {
		endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"error":%q,"error_description":"about the-refresh-token"}`, c.code)
		}))
		t.Cleanup(endpoint.Close)
		data, err := json.Marshal(grant{TokenURL: endpoint.URL, Registered: c.registered})
		require.NoError(t, err)

		flow := codeFlow{Server{URL: endpoint.URL}}
		_, err = flow.Refresh(t.Context(), accounts.Token{Refresh: "the-refresh-token", Data: data})
		require.Error(t, err)
		assert.Equal(t, c.revoked, errors.Is(err, accounts.ErrRevoked), "%+v", c)
		assert.NotContains(t, err.Error(), "the-refresh-token")
	}
}
