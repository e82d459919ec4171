package accounts_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

const (
	group    agent.SessionID = "tg::-100"
	annsChat agent.SessionID = "tg::1"
	testKey                  = "a-key-for-these-tests"
)

var (
	ann = agent.Caller{Session: group, Speaker: agent.Speaker{ID: "1", Name: "<b>Ann</b>"}}
	bob = agent.Caller{Session: group, Speaker: agent.Speaker{ID: "2", Name: "Bob"}}
)

// flow gives the tokens "access-N" and "refresh-N", and takes only the latest refresh token.
type flow struct {
	mu     sync.Mutex
	issued int
	// lifetime is that of the first token. Later ones last.
	lifetime time.Duration
	// refusal, if set, is the answer to a refresh.
	refusal error
}

func (f *flow) Begin(_ context.Context, start accounts.Start) (accounts.Link, error) {
	query := url.Values{"state": {start.State}, "redirect_uri": {start.RedirectURL}, "scope": {start.Hint}}
	return accounts.Link{URL: "https://login.example.org/?" + query.Encode(), PollEvery: time.Millisecond}, nil
}

func (f *flow) Refresh(_ context.Context, former accounts.Token) (accounts.Token, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal != nil {
		return accounts.Token{}, f.refusal
	} else if former.Refresh != fmt.Sprint("refresh-", f.issued) {
		return accounts.Token{}, accounts.ErrRevoked
	}
	return f.issue(), nil
}

func (f *flow) issue() accounts.Token {
	f.issued++
	token := accounts.Token{Access: fmt.Sprint("access-", f.issued), Refresh: fmt.Sprint("refresh-", f.issued)}
	if f.issued == 1 && f.lifetime != 0 {
		token.Expiry = time.Now().Add(f.lifetime)
	}
	return token
}

type codeFlow struct{ flow }

func (f *codeFlow) Exchange(context.Context, json.RawMessage, url.Values) (accounts.Token, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.issue(), nil
}

// deviceFlow takes each poll's outcome from answers.
type deviceFlow struct {
	flow
	answers chan error
}

func (f *deviceFlow) Poll(ctx context.Context, asker agent.Speaker, _ json.RawMessage) (accounts.Token, error) {
	select {
	case err := <-f.answers:
		return accounts.Token{Access: "access of " + asker.ID}, err
	case <-ctx.Done():
		return accounts.Token{}, ctx.Err()
	}
}

// node is a Manager whose one service is named tracker.
type node struct {
	*accounts.Manager
	t     *testing.T
	store *store.Store
}

func newNode(t *testing.T, place store.Options, flow accounts.Flow) node {
	db := storetest.OpenAt(t, place)
	n := node{accounts.New(accounts.Options{Store: db, Key: testKey, PublicURL: "https://bot.example.org/chat/"}), t, db}
	n.Offer("test", []accounts.Service{{Name: "tracker", Flow: flow}})
	return n
}

func soleNode(t *testing.T, flow accounts.Flow) node {
	t.Parallel()
	return newNode(t, store.Options{Dir: storetest.Dir(t)}, flow)
}

func (n node) connect(caller agent.Caller, args ...string) string {
	return n.Connect(n.t.Context(), caller, true, args)
}

// landing is the address to which a message's link leads back.
func (n node) landing(message string) string {
	n.t.Helper()
	state := regexp.MustCompile(`state=\w+`).FindString(message)
	require.NotEmpty(n.t, state, message)
	return "https://bot.example.org/chat/oauth/callback?code=c&" + state
}

func (n node) signIn(caller agent.Caller) {
	n.t.Helper()
	require.Contains(n.t, n.connect(caller, n.landing(n.connect(caller, "tracker"))), "is connected")
}

func (n node) access(caller agent.Caller) (string, error) {
	account, err := n.Account(n.t.Context(), "tracker", caller)
	return account.Access, err
}

// browse opens an address, or posts its query as a form.
func (n node) browse(method, address string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(n.t.Context(), method, address, nil)
	if path, form, _ := strings.Cut(address, "?"); method == http.MethodPost {
		request = httptest.NewRequestWithContext(n.t.Context(), method, path, strings.NewReader(form))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	answer := httptest.NewRecorder()
	n.ServeHTTP(answer, request)
	return answer
}

// told returns what waits to be sent to a chat.
func (n node) told(chat agent.SessionID) (messages []string) {
	waiting, err := n.store.Undelivered(n.t.Context())
	require.NoError(n.t, err)
	for _, delivery := range waiting {
		if delivery.Session == chat {
			messages = append(messages, delivery.Markdown)
		}
	}
	return messages
}
