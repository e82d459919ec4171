// Package conformance runs the client scenarios of @modelcontextprotocol/conformance against the real binary.
package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

const (
	suiteVariable = "SKILLGATE_TEST_MCP_CONFORMANCE"
	// nodeVariable may name another Node.js than that on the PATH. The suite needs version 22.
	nodeVariable = "SKILLGATE_TEST_NODE"
	scenarios    = 26
	// maxSignIns is more than any scenario allows, so that a client that never gives up fails.
	maxSignIns = 5
)

// unsupported are the scenarios that docs/mcp.md lists as such.
var unsupported = []string{"auth/client-credentials-jwt", "auth/cross-app-access-complete-flow"}

func TestMain(m *testing.M) { bottest.Main(m) }

type check struct {
	ID, Status, Description, ErrorMessage string
}

// failed counts warnings too. It forgives a late reconnection, which a busy machine causes.
func (c check) failed() bool {
	late := c.ID == "client-sse-retry-timing" && strings.Contains(c.ErrorMessage, " late ")
	return (c.Status == "FAILURE" || c.Status == "WARNING") && !late
}

// TestClientScenarios starts the suite, which starts this test again as the client of each scenario.
func TestClientScenarios(t *testing.T) {
	if scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO"); scenario != "" {
		playClient(t, scenario, flag.Arg(0))
		return
	}
	if testing.Short() {
		t.Skip("it starts the binary some sixty times")
	}
	results := runSuite(t)
	seen := 0
	require.NoError(t, fs.WalkDir(results, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "checks.json" {
			return err
		}
		seen++
		folder := filepath.Dir(path)
		scenario := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(folder, "")
		t.Run(scenario, func(t *testing.T) { judge(t, scenario, results, folder) })
		return nil
	}))
	assert.Equal(t, scenarios, seen)
}

// runSuite returns the results: a folder for each scenario.
func runSuite(t *testing.T) fs.FS {
	suite := os.Getenv(suiteVariable)
	if suite == "" {
		t.Skip(suiteVariable + " does not name the program of @modelcontextprotocol/conformance")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	results := t.TempDir()
	args := []string{suite, "client", "--suite", "all", "--timeout", "180000", "--output-dir", results, "--command", self + " -test.run=TestClientScenarios"}
	if node := os.Getenv(nodeVariable); node != "" {
		args = slices.Insert(args, 0, node)
	}
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Env = append(os.Environ(), bottest.BinaryVariable+"="+bottest.Binary(t))
	output, _ := command.CombinedOutput() // it fails for the unsupported scenarios
	require.Contains(t, string(output), "SUITE SUMMARY")
	return os.DirFS(results)
}

func judge(t *testing.T, scenario string, results fs.FS, folder string) {
	encoded, err := fs.ReadFile(results, folder+"/checks.json")
	require.NoError(t, err)
	var checks []check
	require.NoError(t, json.Unmarshal(encoded, &checks))
	failed := slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return !c.failed() })
	if slices.Contains(unsupported, scenario) {
		assert.NotEmpty(t, failed, "it passes now: take it off the list, here and in the manual")
		return
	}
	client, err := fs.ReadFile(results, folder+"/stdout.txt")
	require.NoError(t, err)
	assert.Empty(t, failed)
	assert.True(t, slices.ContainsFunc(checks, func(c check) bool { return c.Status == "SUCCESS" }))
	assert.Equal(t, "PASS\n", string(client))
}

// playClient asks for the scenario's tool in `skillgate chat`, and signs in whenever it is given a link.
func playClient(t *testing.T, scenario, url string) {
	if slices.Contains(unsupported, scenario) {
		return
	}
	model, home := fakemodel.Start(bottest.Obedient), bottest.NewHome(t)
	defer model.Close()
	home.Write("skillgate.yaml", fmt.Sprintf(`
llm: {base_url: %q, model: m}
skills: {always_active: [mcp_s]}
access: {mcp_s: {confirm: false}}
web: {allow_private: [localhost]}
mcp: {s: {url: %q, %s}}`, model.URL, url, serverSettings(t, scenario)))

	request, want := scenarioCall(scenario)
	result := home.Pipe(request, "chat")
	for range maxSignIns {
		link := regexp.MustCompile(`http://localhost:\d+\S*[?&]state=\w+`).FindString(result.Stdout + result.Stderr)
		if link == "" {
			break
		}
		result = home.Pipe("/connect "+landing(t, link)+"\n"+request, "chat")
	}
	assert.Contains(t, result.Stdout, want, result.Stderr)
}

func serverSettings(t *testing.T, scenario string) string {
	var client struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	if given := os.Getenv("MCP_CONFORMANCE_CONTEXT"); given != "" {
		require.NoError(t, json.Unmarshal([]byte(given), &client))
	}
	switch {
	case scenario == "auth/basic-cimd":
		return `oauth: {client_id: "https://conformance-test.local/client-metadata.json"}`
	case scenario == "auth/client-credentials-basic":
		return fmt.Sprintf("oauth: {per: bot, grant: client_credentials, client_id: %q, client_secret: %q}", client.ID, client.Secret)
	case strings.HasPrefix(scenario, "auth/"):
		return fmt.Sprintf("oauth: {client_id: %q, client_secret: %q}", client.ID, client.Secret)
	}
	return "accept_defaults: true"
}

// scenarioCall returns what to tell the model, and what its answer must hold.
func scenarioCall(scenario string) (request, want string) {
	const succeeds = `"ok":true`
	switch scenario {
	case "initialize":
		return "hello", "echo: hello"
	case "tools_call":
		return `call s_add_numbers {"a":2,"b":3}`, "is 5"
	case "elicitation-sep1034-client-defaults":
		return "call s_test_client_elicitation_defaults {}", succeeds
	case "sse-retry":
		return "call s_test_reconnection {}", succeeds
	case "auth/scope-retry-limit":
		return "call s_test-tool {}", "lacks the scopes"
	case "auth/resource-mismatch":
		return "call s_test-tool {}", "no sign-in link could be made"
	}
	return "call s_test-tool {}", succeeds
}

// landing returns the address to which a link sends the browser back, without going there.
func landing(t *testing.T, link string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	require.NoError(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusFound, response.StatusCode)
	return response.Header.Get("Location")
}
