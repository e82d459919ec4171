package feishu

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func eachTransport(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for name, options := range map[string]fakefeishu.Options{
		"long connection":   {},
		"token webhook":     {VerificationToken: "token"},
		"encrypted webhook": {EncryptKey: "key"},
		"both secrets":      {VerificationToken: "token", EncryptKey: "key"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, options))
		})
	}
}

func TestMessageIsAcknowledgedOnlyOnceStored(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		r.inbox.broken = true
		r.listen()
		long := strings.Repeat("长", 30_000) // comes in pieces
		id := r.Say(fake.Message{Chat: r.private, User: r.ann, Text: long})
		r.awaitInbox(func() bool { return r.inbox.refused() >= 2 })
		assert.False(t, r.Acknowledged(id))

		r.inbox.edit(func() { r.inbox.broken = false })
		got := r.received(id)
		assert.WithinDuration(t, time.Now(), got.SentAt, time.Minute)
		got.From.Name = "" // best effort
		assert.Equal(t, bots.Inbound{
			ID: id, From: agent.Speaker{ID: r.ann, Language: "zh"}, At: bots.Address{Chat: r.private, Message: id, Private: true},
			SentAt: got.SentAt, Text: long, Addressed: true,
		}, got)
	})
}

func TestRedeliveryAfterRestartKeepsItsID(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		stop := r.listen()
		id := r.Say(fake.Message{Chat: r.private, User: r.ann, Text: "once"})
		first := r.received(id)
		stop()
		r.inbox.edit(func() { r.inbox.messages = nil })
		r.Redeliver(id)
		r.restart()
		r.listen()
		again := r.received(id)
		assert.Equal(t, id, again.ID)
		assert.Equal(t, first.SentAt, again.SentAt)
	})
}

func TestPressCarriesItsAddressAndIsReplacedInPlace(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		r.listen()
		to := r.received(r.Say(fake.Message{Chat: r.group, User: r.ann, Thread: 7, Text: "/skills"})).At
		question := r.send(bots.Outbound{To: to, Markdown: "Run it?", Language: "zh", Buttons: []bots.Button{{Label: "Allow", Command: "/approve 1"}}})[0]
		r.Press(r.User(2), question, "Allow")
		r.awaitInbox(func() bool { return r.inbox.all()[len(r.inbox.all())-1].Pressed != "" })

		press := r.inbox.all()[len(r.inbox.all())-1]
		assert.Equal(t, "/approve 1", press.Text)
		assert.Equal(t, r.User(2), press.From.ID)
		assert.Equal(t, "zh", press.From.Language, "the card's, whatever its labels are")
		assert.Equal(t, bots.Address{Chat: r.group, Thread: r.Thread(r.group, 7), Message: question.ID}, press.At)
		assert.True(t, press.Addressed)
		shown := r.send(bots.Outbound{To: press.At, Markdown: "Allowed", Replaces: press.Pressed})
		assert.Equal(t, []fake.Shown{{ID: question.ID, Chat: r.group, Thread: 7, Text: "Allowed"}}, shown)
	})
}

func TestKeepsTryingThroughStoppedPongsAndRefusedReconnects(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakefeishu.Options{PingSeconds: 1})
	r.listen()
	r.Fail(fakefeishu.OpConnect, 10, fakefeishu.Fault{Status: http.StatusServiceUnavailable})
	r.Fail(fakefeishu.OpConnect, 10, fakefeishu.Fault{Status: http.StatusOK, Code: 1000040350}) // too many connections
	r.AnswerPings(false)
	failures := func() int {
		return len(slices.DeleteFunc(r.inbox.reports(), func(err error) bool { return err == nil }))
	}
	r.awaitInbox(func() bool { return failures() >= 21 })

	r.AnswerPings(true)
	r.awaitInbox(func() bool { reports := r.inbox.reports(); return reports[len(reports)-1] == nil })
	assert.Equal(t, "back", r.received(r.Say(fake.Message{Chat: r.private, User: r.ann, Text: "back"})).Text)
}

func TestEachEventReachesOneOfSeveralNodes(t *testing.T) {
	r := plainRig(t)
	r.listen()
	r.restart()
	stopSecond := r.listen()
	for i := range 6 {
		if i == 4 {
			stopSecond()
		}
		r.received(r.Say(fake.Message{Chat: r.group, User: r.ann, Text: "hi"}))
	}
	assert.Len(t, r.inbox.all(), 6)
}

func TestRejectedCredentialsEndListen(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		name, err := r.adapter.Check(r.ctx)
		require.NoError(t, err)
		assert.Equal(t, fakefeishu.BotName, name)

		r.options.AppSecret = "wrong-secret"
		r.restart()
		err = r.adapter.Listen(r.ctx, r.inbox)
		require.ErrorContains(t, err, "feishu.app_secret")
		assert.NotContains(t, err.Error(), "wrong-secret")
	})
}

func TestSecretResetWhileConnectedEndsListen(t *testing.T) {
	r := plainRig(t)
	ended := make(chan error, 1)
	go func() { ended <- r.adapter.Listen(r.ctx, r.inbox) }()
	r.await(func() bool { return r.Connections() == 1 })
	r.Fail(fakefeishu.OpConnect, 1, fakefeishu.Fault{Status: http.StatusOK, Code: 1000040345})
	r.Fail(fakefeishu.OpToken, 1, fakefeishu.Fault{Status: http.StatusOK, Code: 10014})
	r.Disconnect()
	assert.ErrorIs(t, <-ended, feishuapi.ErrCredentials)
}

func TestLogHoldsNoSecretOrText(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	r := newRig(t, fakefeishu.Options{})
	r.Fail(fakefeishu.OpToken, 1, fakefeishu.Fault{LoseAnswer: true})
	r.Fail(fakefeishu.OpSend, 1, fakefeishu.Fault{Code: 230099})
	stop := r.listen()
	r.Disconnect()
	to := r.received(r.Say(fake.Message{Chat: r.private, User: r.ann, Text: "private words"})).At
	r.send(bots.Outbound{To: to, Markdown: "**private words**"})
	stop()
	assert.Contains(t, log.String(), "not connected")
	for _, secret := range []string{r.AppSecret, fakefeishu.Ticket, "t-fake-token", "private words"} {
		assert.NotContains(t, log.String(), secret)
	}
}

func TestProxyCarriesCallsAndTheLongConnection(t *testing.T) {
	r := plainRig(t)
	var calls, tunnels atomic.Int32
	service, _ := url.Parse(r.URL)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodConnect {
			calls.Add(1)
			httputil.NewSingleHostReverseProxy(service).ServeHTTP(w, request)
			return
		}
		tunnels.Add(1)
		far, _ := net.Dial("tcp", service.Host)
		near, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
		near.Close()
	}))
	t.Cleanup(proxy.Close)
	transport := r.adapter.api.HTTP.Transport.(*http.Transport)
	require.NotNil(t, transport.Proxy, "the environment's proxy, which is never used for loopback")
	transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	r.listen()
	assert.Positive(t, calls.Load())
	assert.Positive(t, tunnels.Load())
}

func TestTheLongConnectionSpeaksToASOCKS5hProxy(t *testing.T) {
	r := plainRig(t)
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	version := make(chan byte, 1)
	go func() {
		greeting := make([]byte, 1)
		if conn, err := proxy.Accept(); err == nil {
			defer conn.Close()
			_, _ = conn.Read(greeting)
		}
		version <- greeting[0]
	}()
	r.adapter.api.HTTP.Transport.(*http.Transport).Proxy = func(request *http.Request) (*url.URL, error) {
		if request.URL.Path == "/ws" {
			return url.Parse("socks5h://" + proxy.Addr().String())
		}
		return nil, nil
	}
	_, err = dial(r.ctx, r.adapter.api)
	require.Error(t, err, "the proxy hangs up")
	proxy.Close()
	assert.EqualValues(t, 5, <-version)
}

func TestNewRefusesBadOptions(t *testing.T) {
	for hint, options := range map[string]Options{
		"feishu.app_secret":  {AppID: "cli_a"},
		"feishu.api_url":     {AppID: "cli_a", AppSecret: "s", APIURL: "open.feishu.cn"},
		"feishu.mode":        {AppID: "cli_a", AppSecret: "s", Mode: "polling"},
		"feishu.encrypt_key": {AppID: "cli_a", AppSecret: "s", Mode: "webhook"},
	} {
		_, err := New(options)
		assert.ErrorContains(t, err, hint)
	}
}

func postTo(handler http.Handler, body []byte, header http.Header) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, "/feishu/events", bytes.NewReader(body))
	request.Header = header
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

func eventJSON(id, token, parent string) []byte {
	return fmt.Appendf(nil, `{"schema":"2.0","header":{"event_type":"im.message.receive_v1","token":%q,"create_time":"%d"},
		"event":{"sender":{"sender_id":{"open_id":"ou_user1"},"sender_type":"user"},"message":{"message_id":%q,"parent_id":%q,
		"chat_id":"oc_group1","message_type":"text","content":"{\"text\":\"hi\"}"}}}`, token, time.Now().UnixMicro(), id, parent)
}

func TestWebhookRefusesWhatFeishuDidNotSend(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakefeishu.Options{VerificationToken: "token", EncryptKey: "key"})
	ago := func(d time.Duration) string { return strconv.FormatInt(time.Now().Add(-d).Unix(), 10) }
	status := func(event []byte, key, timestamp string) int {
		body, header := fakefeishu.Seal(event, key, timestamp)
		return postTo(r.adapter, body, header).Code
	}
	good := eventJSON("om_a", "token", "")
	assert.Equal(t, http.StatusServiceUnavailable, status(good, "key", ago(0)), "before Listen")
	stop := r.listen()

	assert.Equal(t, http.StatusUnauthorized, status(good, "", ago(0)), "not encrypted")
	for range 100 { // each gives other noise
		assert.Equal(t, http.StatusUnauthorized, status(good, "other key", ago(0)))
	}
	assert.Equal(t, http.StatusUnauthorized, status(eventJSON("om_a", "other", ""), "key", ago(0)), "wrong token")
	assert.Equal(t, http.StatusUnauthorized, status(good, "key", ago(time.Hour)), "replayed")
	assert.Equal(t, http.StatusUnauthorized, status(good, "key", ago(-time.Hour)), "from the future")
	assert.Equal(t, http.StatusRequestEntityTooLarge, status(make([]byte, maxEventBytes), "key", ago(0)))
	body, header := fakefeishu.Seal(good, "key", ago(time.Hour))
	assert.Equal(t, http.StatusUnauthorized, postTo(r.adapter, body, nil).Code, "not signed")
	header.Set("X-Lark-Request-Timestamp", ago(0))
	assert.Equal(t, http.StatusUnauthorized, postTo(r.adapter, body, header).Code, "with a new timestamp")
	assert.Empty(t, r.inbox.all())

	assert.Equal(t, http.StatusOK, status(good, "key", ago(time.Minute)))
	assert.Equal(t, http.StatusOK, status(good, "key", time.Now().String()), "the event's own time counts instead")
	assert.Equal(t, http.StatusOK, status([]byte(`{"header":{"token":"token","event_type":"im.chat.updated_v1"}}`), "key", ago(0)))
	assert.Len(t, r.inbox.all(), 2)
	stop()
	assert.Equal(t, http.StatusServiceUnavailable, status(good, "key", ago(0)), "after Listen")
}

func TestChallengeIsEchoedOnlyWithTheSecret(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		r.listen()
		challenge := func(token, key string) *httptest.ResponseRecorder {
			body, _ := fakefeishu.Seal(fmt.Appendf(nil, `{"type":"url_verification","challenge":"a\"b","token":%q}`, token), key, "")
			return postTo(r.adapter, body, nil)
		}
		if r.options.Mode != modeWebhook {
			assert.Equal(t, http.StatusNotFound, challenge("", "").Code)
			return
		}
		assert.JSONEq(t, `{"challenge":"a\"b"}`, challenge("token", r.options.EncryptKey).Body.String())
		assert.Equal(t, http.StatusUnauthorized, challenge("", "").Code)
		assert.Equal(t, http.StatusUnauthorized, postTo(r.adapter, eventJSON("om_a", "guess", ""), nil).Code)
	})
}

func TestMessageDoesNotOvertakeOneThatWaitsForItsQuote(t *testing.T) {
	r := plainRig(t)
	_, err := r.adapter.Check(r.ctx)
	require.NoError(t, err)
	first := r.adapter.lineUp(parseEvent(eventJSON("om_a", "", "om_gone")))
	second := r.adapter.lineUp(parseEvent(eventJSON("om_b", "", "")))
	done := make(chan error)
	go func() {
		_, err := second(context.Background(), r.inbox)
		done <- err
	}()
	_, err = first(r.ctx, r.inbox)
	require.NoError(t, err)
	require.NoError(t, <-done)
	assert.Equal(t, "om_a", r.inbox.all()[0].ID)
}
