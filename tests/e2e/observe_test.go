package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

// observeGet returns a status code, a space and the body.
func observeGet(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

func observeUntil(t *testing.T, url, want string) {
	t.Helper()
	operatorUntil(t, want+" at "+url, func() bool { return strings.Contains(observeGet(t, url), want) })
}

func TestReadinessFollowsThePolls(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{}).Up()
	base := b.Process.URL("http.listen")
	assert.Equal(t, "200 ready", observeGet(t, base+"/readyz"))

	b.Telegram.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		if request.Method == "getUpdates" {
			return &faketelegram.Fault{Code: 502, Description: "Bad Gateway"}
		}
		return nil
	})
	b.Say(b.Private(b.Admin, "this ends the open poll"))
	b.Process.AwaitLog(`msg="cannot receive"`)
	assert.Equal(t, "503 not ready: tg", observeGet(t, base+"/readyz"))
	assert.Equal(t, "200 ok", observeGet(t, base+"/healthz"))
	metrics := observeGet(t, base+"/metrics")
	assert.Contains(t, metrics, `skillgate_platform_ready{platform="tg"} 0`)
	assert.Contains(t, metrics, `skillgate_platform_errors_total{operation="receive",platform="tg"}`)

	b.Telegram.Intercept(nil)
	observeUntil(t, base+"/readyz", "200 ready")
}

func TestReadinessFollowsTheStore(t *testing.T) {
	t.Parallel()
	address := storetest.PostgresURL(t)
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	server, database := os.Getenv(storetest.PostgresVariable), strings.TrimPrefix(parsed.Path, "/")
	b := operatorBot(t, bottest.Extra{Sections: "store:\n  postgres_url: " + address}).Up()
	base := b.Process.URL("http.listen")
	assert.Contains(t, observeGet(t, base+"/metrics"), "skillgate_queue_length")

	storetest.Exec(t, server, `ALTER DATABASE `+database+` ALLOW_CONNECTIONS false`)
	operatorUntil(t, "the store to be missed", func() bool {
		storetest.Exec(t, server, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '`+database+`'`)
		return strings.HasPrefix(observeGet(t, base+"/readyz"), "503 not ready: store")
	})
	assert.Equal(t, "200 ok", observeGet(t, base+"/healthz"))
	assert.NotContains(t, observeGet(t, base+"/metrics"), "skillgate_queue_length")

	storetest.Exec(t, server, `ALTER DATABASE `+database+` ALLOW_CONNECTIONS true`)
	observeUntil(t, base+"/readyz", "200 ready")
	b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
}

func TestMetricsHaveBoundedLabelsAndAnAddressOfTheirOwn(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramWebhook, func(request fakemodel.Request) fakemodel.Reply {
		if bottest.Said(request) == "fail" {
			return fakemodel.Error(401, "invalid_api_key", "no")
		}
		reply := bottest.Obedient(request)
		reply.Usage = fakemodel.Usage{Input: 100, Output: 20}
		return reply
	}, bottest.Extra{Sections: "http:\n  listen: 127.0.0.1:0\n  metrics_listen: 127.0.0.1:0"}).Up()
	public, private := b.Process.URL("http.listen"), b.Process.URL("http.metrics_listen")
	b.Ask(b.Private(b.Admin, operatorOpenFiles+"call made_up {}\ncall files_read {\"path\":\"none\"}"), "done")
	b.Telegram.Intercept(func(faketelegram.Request) *faketelegram.Fault {
		return &faketelegram.Fault{Code: 502, Description: "Bad Gateway"}
	})
	b.Post(b.Private(b.Member, "fail"))
	b.Process.AwaitLog(`outcome=answered`)
	b.Process.AwaitLog(`outcome=failed`)
	b.Process.AwaitLog(`msg="send failed"`)
	observeUntil(t, private+"/metrics", `skillgate_queue_length{queue="outbox"} 1`)

	metrics := observeGet(t, private+"/metrics")
	for _, want := range []string{
		`turns_total{outcome="answered",platform="tg"} 1`, `turns_total{outcome="failed",platform="tg"} 1`, `turn_seconds_count{platform="tg"} 2`,
		`tokens_total{direction="input",model="test-model"} 400`, `tokens_total{direction="output",model="test-model"} 80`,
		`tool_calls_total{group="cap_skill",outcome="ok"} 1`, `tool_calls_total{group="cap_files",outcome="failed"} 1`,
		`tool_calls_total{group="unknown",outcome="failed"} 1`, `model_failures_total{kind="auth"} 1`,
		`queue_age_seconds{queue="inbox"} 0`, `platform_ready{platform="tg"} 1`,
	} {
		assert.Contains(t, strings.Split(metrics, "\n"), "skillgate_"+want)
	}
	assert.Contains(t, metrics, `skillgate_platform_errors_total{operation="send",platform="tg"}`)
	assert.Regexp(t, `skillgate_queue_age_seconds{queue="outbox"} [\d.]*[1-9]`, metrics)
	labels := strings.Join(regexp.MustCompile(`skillgate_\w+\{.*\}`).FindAllString(metrics, -1), "\n")
	assert.NotRegexp(t, `made_up|`+b.Admin+`|`+b.Member, labels)

	assert.Contains(t, observeGet(t, public+"/metrics"), "404 ")
	assert.Contains(t, observeGet(t, private+"/telegram/updates"), "404 ")
	assert.Equal(t, "200 ready", observeGet(t, private+"/readyz"))
	assert.Equal(t, "200 ok", observeGet(t, public+"/healthz"))
}

func TestLogsCarryIDsAndTextOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{Sections: "log: {level: debug}"}).Up()
	const words = `call files_write {"path":"note","content":"private words"}`
	b.Ask(b.Private(b.Admin, operatorOpenFiles+words), "done")
	b.Process.AwaitLog(`msg="turn ended" session=` + b.Session(b.Admin) + ` turn=1 outcome=answered`)
	b.Process.Stop()
	assert.NotContains(t, b.Process.Log(), "private words")

	b.Configure(bottest.Extra{Sections: "log: {format: json, message_text: true}"})
	process := b.Serve()
	b.Ask(b.Private(b.Admin, "public words"), "echo")
	process.Stop()
	type entry struct {
		Level, Msg, Session, Asked string
		Turn                       int
	}
	var entries []entry
	for line := range strings.Lines(process.Log()) {
		entries = append(entries, entry{})
		require.NoError(t, json.Unmarshal([]byte(line), &entries[len(entries)-1]), line)
	}
	assert.Contains(t, entries, entry{"INFO", "turn ended", b.Session(b.Admin), "public words", 2})
}

func TestNoSecretReachesTheLog(t *testing.T) {
	t.Parallel()
	withHeader := func(value string) bottest.Extra {
		return bottest.Extra{LLM: "retries: 0\nheaders: {X-Key: " + value + "}", Sections: "log: {level: debug, message_text: true}"}
	}
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		return fakemodel.Error(401, "invalid_api_key", "refused "+request.Header.Get("Authorization")+" "+request.Header.Get("X-Key"))
	}, withHeader("header-one")).Up()
	reloadAfter(b, func() { b.Configure(withHeader("header-two")) })
	reloadAfter(b, func() { b.Configure(withHeader("header-three")) })
	b.Telegram.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		return &faketelegram.Fault{Drop: true} // the client's error names the URL, which holds the token
	})
	secrets := []string{bottest.APIKey, b.Telegram.Token, "header-one", "header-two", "header-three"}

	b.Say(b.Private(b.Admin, "pasted "+strings.Join(secrets, " ")))
	for _, line := range []string{`msg="model call failed"`, `asked="pasted \[secret\]`, `msg="send failed"`, `msg="cannot receive"`} {
		b.Process.AwaitLog(line)
	}
	for _, secret := range secrets {
		assert.NotContains(t, b.Process.Log(), secret)
	}
}
