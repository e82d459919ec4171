package openai_test

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/testkit/fake/fakemodel"
)

// proxied receives the hosts that the test's own HTTPS proxy was asked for.
var proxied = make(chan string, 8)

func TestMain(m *testing.M) {
	// net/http reads the proxy settings once, and never applies them to loopback.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxied <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	_ = os.Setenv("HTTPS_PROXY", proxy.URL)
	_ = os.Setenv("NO_PROXY", "localhost")
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

func serve(t testing.TB, rules fakemodel.Options, replies ...fakemodel.Reply) *fakemodel.Server {
	return serveFunc(t, rules, fakemodel.Script(replies...))
}

func serveFunc(t testing.TB, rules fakemodel.Options, answer func(fakemodel.Request) fakemodel.Reply) *fakemodel.Server {
	server := fakemodel.StartWith(rules, answer)
	t.Cleanup(server.Close)
	return server
}

func answering(t testing.TB, replies ...fakemodel.Reply) *fakemodel.Server {
	return serve(t, fakemodel.Options{}, replies...)
}

func connect(t testing.TB, server *fakemodel.Server, options openai.Options) *openai.Model {
	options.BaseURL, options.Model = cmp.Or(options.BaseURL, server.URL), cmp.Or(options.Model, "main")
	options.RetryDelay = cmp.Or(options.RetryDelay, time.Millisecond)
	model, err := openai.New(options)
	require.NoError(t, err)
	return model
}

func with(provider openai.Provider) openai.Options { return openai.Options{Provider: provider} }

func user(text string) agent.Message { return agent.Message{Role: agent.RoleUser, Text: text} }

func hello() agent.Request { return agent.Request{Messages: []agent.Message{user("hello")}} }

func complete(t testing.TB, model *openai.Model, request agent.Request) agent.Reply {
	t.Helper()
	reply, err := model.Complete(t.Context(), request, nil)
	require.NoError(t, err)
	return reply
}

func failing(t testing.TB, model *openai.Model) *agent.ModelError {
	t.Helper()
	reply, err := model.Complete(t.Context(), hello(), nil)
	var failed *agent.ModelError
	require.ErrorAs(t, err, &failed)
	require.Empty(t, reply.Text)
	require.Empty(t, reply.Calls)
	return failed
}

// continued is the request after a reply, which has been stored and read back.
func continued(t testing.TB, request agent.Request, reply agent.Reply) agent.Request {
	data, err := json.Marshal(reply.Message)
	require.NoError(t, err)
	var stored agent.Message
	require.NoError(t, json.Unmarshal(data, &stored))
	request.Messages = append(request.Messages, stored)
	for _, call := range stored.Calls {
		request.Messages = append(request.Messages, agent.Message{Role: agent.RoleTool, CallID: call.ID})
	}
	if len(stored.Calls) == 0 {
		request.Messages = append(request.Messages, user("go on"))
	}
	return request
}

func event(delta string) string { return `data: {"choices":[{"delta":` + delta + "}]}\n\n" }

func finish(reason string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + "\"}]}\n\n"
}

const done = "data: [DONE]\n\n"

func stream(deltas ...string) fakemodel.Reply {
	var body strings.Builder
	for _, delta := range deltas {
		body.WriteString(event(delta))
	}
	return fakemodel.Reply{Raw: body.String() + finish("stop") + done}
}

func lastBody(server *fakemodel.Server) string {
	requests := server.Requests()
	return string(requests[len(requests)-1].Body)
}
