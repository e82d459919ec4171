package accounts_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestThePageNamesTheAskerAndStoresNothingUntilItIsConfirmed(t *testing.T) {
	n := soleNode(t, new(codeFlow))
	landing := n.landing(n.connect(ann, "Tracker"))

	page := n.browse(http.MethodGet, landing).Body.String()
	assert.Contains(t, page, "“&lt;b&gt;Ann&lt;/b&gt;” (tg:1)")
	assert.Contains(t, page, `action="/chat/oauth/callback"`)
	_, err := n.access(ann)
	require.ErrorIs(t, err, accounts.ErrNotConnected)

	assert.Equal(t, http.StatusOK, n.browse(http.MethodPost, landing).Code)
	access, _ := n.access(ann)
	assert.Equal(t, "access-1", access)
	assert.Equal(t, http.StatusGone, n.browse(http.MethodPost, landing).Code)
	for _, other := range []agent.Caller{bob, {Session: "feishu::oc_1", Speaker: ann.Speaker}, {Session: group}} {
		_, err = n.access(other)
		assert.ErrorIs(t, err, accounts.ErrNotConnected)
	}
}

func TestALinkIsVoidOnceItIsOldReplacedRefusedOrWithdrawn(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(t *testing.T, n node, landing string){
		"replaced": func(_ *testing.T, n node, _ string) { n.connect(ann, "tracker") },
		"refused": func(t *testing.T, n node, landing string) {
			n.browse(http.MethodGet, landing+"&error=access_denied")
			assert.Contains(t, strings.Join(n.told(group), ""), "access_denied")
		},
		"withdrawn": func(t *testing.T, n node, _ string) {
			_, err := n.Disconnect(t.Context(), ann, []string{"tracker"})
			require.NoError(t, err)
		},
		"old": func(t *testing.T, n node, _ string) {
			row, _, err := accounts.Store{Store: n.store}.SignInOf(t.Context(), "tracker", "tg:1")
			require.NoError(t, err)
			assert.WithinDuration(t, time.Now().Add(10*time.Minute), row.ExpiresAt, time.Minute)
			row.ExpiresAt = time.Now().Add(-time.Second)
			require.NoError(t, accounts.Store{Store: n.store}.StartSignIn(t.Context(), row, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := soleNode(t, new(codeFlow))
			landing := n.landing(n.connect(ann, "tracker"))
			spoil(t, n, landing)
			assert.Equal(t, http.StatusGone, n.browse(http.MethodPost, landing).Code)
			assert.Contains(t, n.connect(ann, landing), "has expired or was used")
		})
	}
}

func TestAnAddressIsReadAsPeoplePasteIt(t *testing.T) {
	n := soleNode(t, new(codeFlow))
	for _, form := range []string{"<@>", `"@"`, "[@](@)", "`@`", "@#_=_", "@。"} {
		pasted := strings.ReplaceAll(form, "@", n.landing(n.connect(ann, "tracker")))
		assert.True(t, accounts.IsLandingAddress(pasted), form)
		assert.Equal(t, "see [a sign-in link] now", accounts.HideLinks("see "+pasted+" now"))
		assert.Contains(t, n.connect(ann, "tracker", pasted), "is connected", form)
	}
	const ordinary = "https://tracker.example.org/issues?state=open"
	assert.False(t, accounts.IsLandingAddress(ordinary))
	assert.Equal(t, ordinary, accounts.HideLinks(ordinary))
}

func TestInvitationsSendOneLinkInPrivateUntilMoreIsNeeded(t *testing.T) {
	n := soleNode(t, new(codeFlow))
	for range 3 {
		assert.NotContains(t, n.Invite(t.Context(), "tracker", ann, ""), "http")
	}
	assert.Len(t, n.told(annsChat), 1)
	assert.Empty(t, n.told(group))

	n.Invite(t.Context(), "tracker", ann, "write")
	require.Len(t, n.told(annsChat), 2)
	assert.Contains(t, n.told(annsChat)[1], "scope=write")
	assert.Contains(t, n.connect(ann, "tracker"), "scope=write")
}

func TestAnAnonymousAdminHasNoAccount(t *testing.T) {
	n := soleNode(t, new(codeFlow))
	anonymous := agent.Caller{Session: group, Speaker: agent.Speaker{ID: "-100", Admin: true}}
	assert.Contains(t, n.connect(anonymous, "tracker"), "has no account")
	assert.Contains(t, n.Invite(t.Context(), "tracker", anonymous, ""), "anonymous")
	assert.Empty(t, n.told(group))
}

func TestOnlyServicesThatAPersonMayUseAreListed(t *testing.T) {
	t.Parallel()
	m := accounts.New(accounts.Options{Store: storetest.Open(t), Key: testKey, Allows: func(_ agent.Speaker, group string) bool { return group == "open" }})
	m.Offer("test", []accounts.Service{
		{Name: "tracker", Groups: []string{"open"}}, {Name: "payroll", Groups: []string{"closed"}}, {Name: "feishu", Groups: []string{"open"}, Platform: known.Feishu},
	})
	for _, args := range [][]string{nil, {"payroll"}, {"feishu"}} {
		reply := m.Connect(t.Context(), ann, true, args)
		assert.Contains(t, reply, "tracker")
		assert.NotRegexp(t, "payroll|feishu", reply)
	}
}

func TestADeviceFlowIsPolledByAnyNodeUntilThePersonDecides(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		t.Parallel()
		flow := &deviceFlow{answers: make(chan error)}
		asked, other := newNode(t, place, flow), newNode(t, place, flow)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { other.Run(ctx) })
		awaitNotice := func(text string) {
			require.Eventually(t, func() bool { return strings.Contains(strings.Join(asked.told(annsChat), ""), text) }, time.Minute, 10*time.Millisecond)
		}

		asked.Invite(ctx, "tracker", ann, "")
		assert.Equal(t, http.StatusGone, asked.browse(http.MethodPost, asked.landing(asked.told(annsChat)[0])).Code)
		flow.answers <- errors.New("someone else agreed")
		awaitNotice("someone else agreed")
		_, err := asked.access(ann)
		require.ErrorIs(t, err, accounts.ErrNotConnected)

		asked.Invite(ctx, "tracker", ann, "")
		flow.answers <- accounts.ErrPending
		flow.answers <- nil
		awaitNotice("is connected")
		access, _ := asked.access(ann)
		assert.Equal(t, "access of 1", access)
	})
}
