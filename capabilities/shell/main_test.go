package shell_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/jailtest"
)

func TestMain(m *testing.M) {
	app.RunChild()
	// The proxy then trusts httptest's servers as it would real ones.
	server := httptest.NewTLSServer(nil)
	server.Close()
	roots, err := os.CreateTemp("", "roots")
	if err == nil {
		err = pem.Encode(roots, &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(roots.Name())
	os.Setenv("SSL_CERT_FILE", roots.Name())
	os.Setenv("BOT_ONLY", "the bot's own variable")
	m.Run()
}

var (
	admin   = agent.Caller{Session: "tg::1", Speaker: agent.Speaker{ID: "1", Admin: true}}
	inGroup = agent.Caller{Session: "tg::-5", Speaker: admin.Speaker}
	member  = agent.Caller{Session: "tg::-5", Speaker: agent.Speaker{ID: "2"}}
)

// fixture is the tools as a config sets them up.
type fixture struct {
	*app.App
	t      testing.TB
	config *config.Config
}

// start takes the shell section's keys in flow style, and then other sections.
func start(t testing.TB, shell string, sections ...string) fixture {
	jailtest.Require(t)
	file := filepath.Join(t.TempDir(), "skillgate.yaml")
	write(t, file, "shell: {enabled: true, "+shell+"}\n"+strings.Join(sections, "\n"))
	c, err := config.Load(file)
	require.NoError(t, err)
	a, err := app.Open(t.Context(), c)
	require.NoError(t, err)
	t.Cleanup(a.Close)
	f := fixture{a, t, c}
	f.activate(admin, "cap_shell")
	return f
}

func write(t testing.TB, file, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o755))
}

func (f fixture) activate(caller agent.Caller, id string) {
	require.NoError(f.t, f.Gate().Activate(f.t.Context(), caller, id))
}

func (f fixture) addSkill(id, frontMatter string) {
	write(f.t, filepath.Join(f.config.Skills.Dir, id, "SKILL.md"), "---\ndescription: About it\n"+frontMatter+"\n---\nBody")
}

func (f fixture) work(caller agent.Caller) string {
	return strings.Replace(f.config.Files.Dir, "{session}", sandbox.FolderName(caller.Session), 1)
}

type result struct {
	OK        bool
	Error     string
	ExitCode  int `json:"exit_code"`
	Output    string
	Truncated bool
	Notes     []string
	Content   string
	raw       string
}

func (f fixture) call(ctx context.Context, caller agent.Caller, tool, arguments string) (r result) {
	admission, err := f.Gate().Admit(ctx, caller, agent.ToolCall{Name: tool, Arguments: arguments})
	require.NoError(f.t, err)
	raw := admission.Refusal
	if raw == nil {
		raw = admission.Run(ctx).JSON
	}
	require.NoError(f.t, json.Unmarshal(raw, &r))
	r.raw = string(raw)
	return r
}

func command(script string) string {
	quoted, _ := json.Marshal(script)
	return `{"command":` + string(quoted) + `}`
}

func (f fixture) runAs(caller agent.Caller, script string) result {
	return f.call(f.t.Context(), caller, "shell_run", command(script))
}

func (f fixture) run(script string) result { return f.runAs(admin, script) }

// output is that of a command that has to succeed.
func (f fixture) output(script string) string {
	f.t.Helper()
	r := f.run(script)
	require.True(f.t, r.OK && r.ExitCode == 0, "%s\n%s", script, r.raw)
	return strings.TrimSpace(r.Output)
}
