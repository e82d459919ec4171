package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/llama"
)

func shopSpec(t *testing.T) string {
	file, err := filepath.Abs("../../capabilities/api/testdata/shop.yaml")
	require.NoError(t, err)
	return file
}

func shopAt(t *testing.T, address, more string) string {
	return fmt.Sprintf("apis: {shop: {description: Look up and cancel orders, spec: %q, base_url: %q, %s}}\n", shopSpec(t), address, more)
}

func TestAnAPIIsALineForAdminsAndAChangeAfterALookUpWaitsForAPress(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, r.Method, " of order ", filepath.Base(r.URL.Path))
	}))
	t.Cleanup(server.Close)
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: shopAt(t, server.URL, "")})
	closed := c.echo(c.Private(c.Admin, "hello"))
	assert.Contains(t, closed.System, "api_shop")
	assert.NotContains(t, string(closed.Body), "shop_getOrder")
	c.Ask(c.Private(c.Member, chatUsing("api_shop")), "cannot be activated")

	c.Ask(c.Private(c.Admin, chatUsing("api_shop", "shop_getOrder", `{"id":"7"}`)), "GET of order 7")
	c.Ask(c.Private(c.Admin, `call shop_listOrders {"staus":["open"]}`), "staus")
	c.Ask(c.Private(c.Admin, `call shop_createOrder {"body":{"total":5}}`), "/approve")
	assert.EqualValues(t, 1, requests.Load())
	assert.Contains(t, c.Run("doctor").Stdout, "operations on offer: 6")
}

func TestAnAPIWithTooManyOperationsSaysHowToNarrowIt(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{LLM: "max_tools: 8", Sections: shopAt(t, "http://shop.invalid", "")})
	c.Ask(c.Private(c.Admin, "/skills on api_shop"), "list only the tools that are needed in apis.shop.operations")
}

func TestAnAPIWhoseToolsWouldClashIsAConfigError(t *testing.T) {
	t.Parallel()
	const api = "{spec: a.yaml, base_url: 'http://shop.invalid'}"
	for sections, want := range map[string]string{
		"apis: {files: " + api + "}":                              "clash with the built-in files_",
		"apis: {a: " + api + ", a_b: " + api + "}":                "clash with those of apis.a",
		"apis: {git: " + api + "}\nmcp: {git_lab: {command: sh}}": "clash with those of mcp.git_lab",
	} {
		home := bottest.NewHome(t)
		home.Write("skillgate.yaml", sections)
		assert.Contains(t, home.Run("cap", "list").Stderr, want)
	}
}

// specWithin returns the spec that go-swagger has compiled into a server. Some versions of Alertmanager do not serve it.
func specWithin(t *testing.T, program string) string {
	content, err := os.ReadFile(program)
	require.NoError(t, err)
	start := bytes.Index(content, []byte("{\n  \"consumes\": ["))
	require.Positive(t, start)
	var spec json.RawMessage
	require.NoError(t, json.NewDecoder(bytes.NewReader(content[start:])).Decode(&spec))
	return string(spec)
}

func TestARealAlertmanagerIsCalledByItsOwnSpec(t *testing.T) {
	t.Parallel()
	program := os.Getenv("SKILLGATE_TEST_ALERTMANAGER")
	if program == "" {
		t.Skip("SKILLGATE_TEST_ALERTMANAGER does not name Alertmanager's program")
	}
	home := bottest.NewHome(t)
	home.Write("alertmanager.yml", "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
	address := home.Start(exec.CommandContext(context.Background(), program, "--config.file", filepath.Join(home.Dir, "alertmanager.yml"),
		"--storage.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0", "--cluster.listen-address=")).AwaitLog(`Listening on" address=(\S+)\n`)[1]
	home.Write("am.json", specWithin(t, program))
	home.Write("skillgate.yaml", fmt.Sprintf("apis: {am: {description: Alerts, spec: am.json, base_url: 'http://%s'}}", address))

	home.MustRun("cap", "call", "am_postAlerts", `{"body":[{"labels":{"alertname":"DiskFull","host":"db 1"}},{"labels":{"alertname":"Slow"}}]}`)
	found := home.MustRun("cap", "call", "am_getAlerts", `{"filter":["host=\"db 1\"","alertname=~\"D.*\""],"active":true}`)
	assert.Contains(t, found, "DiskFull")
	assert.NotContains(t, found, "Slow")

	var made struct{ Body struct{ SilenceID string } }
	require.NoError(t, json.Unmarshal([]byte(home.MustRun("cap", "call", "am_postSilences", `{"body":{"matchers":[{"name":"host","value":"db 1","isRegex":false}],
		"startsAt":"2020-01-01T00:00:00Z","endsAt":"2100-01-01T00:00:00Z","createdBy":"ann","comment":"换盘"}}`)), &made))
	silence := `{"silenceID":"` + made.Body.SilenceID + `"}`
	assert.Contains(t, home.MustRun("cap", "call", "am_getSilence", silence), "换盘")
	home.MustRun("cap", "call", "am_deleteSilence", silence)
	assert.Contains(t, home.MustRun("cap", "call", "am_getSilence", silence), "expired")
	assert.Regexp(t, `(?s)answered 422.*must be of type uuid`, home.Run("cap", "call", "am_getSilence", `{"silenceID":"none"}`).Stdout)
}

func TestLlamaCppAcceptsAnAPIsTools(t *testing.T) {
	t.Parallel()
	server := llama.Start(t, 16_384)
	b := llamaBot(t, bottest.TelegramPolling, server, bottest.Extra{Sections: shopAt(t, "http://shop.invalid", "") + "skills: {always_active: [api_shop]}\n"})
	b.Up().Ask(b.Private(b.Admin, "hello"), llama.Answer)
	require.Empty(t, server.Refused())
	assert.Equal(t, 6, strings.Count(server.Last().Body, `"name":"shop_`))
}
