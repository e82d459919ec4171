package e2e

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/jailtest"
)

func shellCommand(script string) string { return `{"command":` + chatJSON(script) + `}` }

func TestASkillsScriptUsesASecretThatNobodySees(t *testing.T) {
	const secret = "ghp_0123456789abcdefghij"
	jailtest.Require(t)
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "accepted=%t for %s", r.Header.Get("Authorization") == secret, r.Header.Get("Authorization"))
	}))
	t.Cleanup(api.Close)
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, bottest.Obedient, bottest.Extra{Sections: builtinQuickSchedules + fmt.Sprintf("log: {level: debug}\nweb: {allow_private: [127.0.0.1]}\n"+
			`shell: {enabled: true, secrets: {TOKEN: {value: "${TOKEN}", hosts: [%q], skills: [report]}}}`, api.Listener.Addr())})
		b.Write("roots.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})))
		b.Env = []string{"TOKEN=" + secret, "SSL_CERT_FILE=roots.pem"}
		b.Write("data/skills/report/SKILL.md", "---\ndescription: Reports\nmetadata: {requires: {bins: [curl, no-such-program]}}\n---\nRun it.")
		b.Write("data/skills/report/scripts/x.sh", `curl -s -H "Authorization: $TOKEN" `+api.URL)
		assert.Contains(t, b.MustRun("doctor", "--offline"), "skill report: programs missing inside the sandbox: no-such-program\n")

		b.Up()
		run := chatUsing("report", "shell_run", shellCommand("sh /skills/report/scripts/x.sh"))
		b.Ask(b.Private(b.Admin, run), "accepted=true for placeholder-TOKEN-skillgate")
		b.Ask(b.InGroup(b.Admin, run), "the proxy refused")
		card := b.Ask(b.Private(b.Admin, builtinEverySecond("\n"+chatCalls("shell_run", shellCommand("echo scheduled with $TOKEN")))), "May I go ahead")
		b.Press(b.Admin, card, "Always here")
		b.Expect(b.PrivateChat(b.Admin), "scheduled with placeholder-TOKEN-skillgate")
		b.Ask(b.Private(b.Member, run), "only for admins")
		assert.NotContains(t, fmt.Sprintf("%+v", b.Model.Requests())+b.Process.Log()+b.MustRun("audit"), secret)
	}, chatPlatforms...)
}

func TestAStopAndACrashEndACommandWhichIsNotRunAgain(t *testing.T) {
	t.Parallel()
	jailtest.Require(t)
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Sections: "shell: {enabled: true, timeout: 10m}"}).Up()
	mark := rand.Text()
	await := func(running bool) {
		require.Eventually(t, func() bool { return jailtest.Running(mark+"-daemon") == running }, time.Minute, 10*time.Millisecond)
	}
	run := chatUsing("cap_shell", "shell_run", shellCommand("echo -n x >> runs; m="+mark+"; setsid sh -c 'sleep 600; :' $m-daemon & wait"))
	b.Say(b.Private(b.Admin, run))
	await(true)
	b.Ask(b.Private(b.Admin, "/stop"), "Stopped.")
	await(false)

	b.Say(b.Private(b.Admin, run))
	await(true)
	b.Process.Crash()
	await(false)
	b.Up().Expect(b.PrivateChat(b.Admin), "unknown")
	b.Ask(b.Private(b.Admin, chatCalls("files_read", `{"path":"runs"}`)), `"xx"`)
}

func TestTheShellStaysOffWhereItWouldNotBeSafeAndTheBotRuns(t *testing.T) {
	t.Parallel()
	type setUp struct{ sections, path string }
	cases := map[string]setUp{"all sessions share files.dir": {sections: "}\nfiles: {dir: shared"}}
	if os.Getuid() == 0 {
		cases["runs as root"] = setUp{}
	} else if jailtest.Available() {
		broken := bottest.NewHome(t)
		broken.Write("bwrap", "#!/bin/sh\necho no namespaces here >&2; exit 1")
		require.NoError(t, os.Chmod(broken.Dir+"/bwrap", 0o755))
		cases["no namespaces here"] = setUp{path: broken.Dir}
		cases["is not on PATH"] = setUp{path: t.TempDir()}
		cases["overlaps Skillgate's own"] = setUp{sections: ", mounts: [.]"}
	}
	for reason, c := range cases {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient,
				bottest.Extra{Sections: "access: {cap_shell: {who: everyone}}\nshell: {enabled: true" + c.sections + "}"})
			if c.path != "" {
				b.Env = []string{"PATH=" + c.path}
			}
			assert.Regexp(t, `failure +shell: it stays off: .*`+reason+`.*\n +-> \w`, b.Run("doctor", "--offline").Stdout)
			b.Up().Process.AwaitLog(`the shell stays off.*` + reason)
			b.Ask(b.Private(b.Admin, chatUsing("cap_shell", "shell_run", shellCommand("true"))), "there is no such tool")
		})
	}
}
