package accounts_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/capabilities/accounts"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestManyCallsOnTwoNodesRefreshAnExpiredTokenOnce(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		flow := &codeFlow{flow{lifetime: -time.Second}}
		nodes := []node{newNode(t, place, flow), newNode(t, place, flow)}
		nodes[0].signIn(ann)
		var calls sync.WaitGroup
		for i := range 8 {
			calls.Go(func() {
				access, err := nodes[i%2].access(ann)
				assert.NoError(t, err)
				assert.Equal(t, "access-2", access)
			})
		}
		calls.Wait()
		assert.Equal(t, 2, flow.issued)
	})
}

func TestAnOutageKeepsTheAccountAndARevocationRemovesIt(t *testing.T) {
	flow := &codeFlow{flow{lifetime: -time.Second, refusal: errors.New("the service is down")}}
	n := soleNode(t, flow)
	n.signIn(ann)
	_, err := n.access(ann)
	require.ErrorContains(t, err, "try again later")
	assert.Contains(t, n.connect(ann), ": connected")

	flow.refusal = accounts.ErrRevoked
	_, err = n.access(ann)
	require.ErrorIs(t, err, accounts.ErrNotConnected)
	assert.Contains(t, n.connect(ann), ": not connected")
}

func TestTokensOpenOnlyForTheirOwnerAudienceAndKey(t *testing.T) {
	n := soleNode(t, new(codeFlow))
	n.signIn(ann)
	row, _, err := accounts.Store{Store: n.store}.Account(t.Context(), "tracker", "tg:1")
	require.NoError(t, err)
	assert.NotContains(t, row.Sealed, "access")

	row.Owner = "tg:2"
	require.NoError(t, accounts.Store{Store: n.store}.ConnectAccount(t.Context(), row, nil))
	_, err = n.access(bob)
	assert.ErrorIs(t, err, accounts.ErrNotConnected)

	for key, audience := range map[string]string{testKey: "another server", "another key": ""} {
		other := accounts.New(accounts.Options{Store: n.store, Key: key})
		other.Offer("test", []accounts.Service{{Name: "tracker", Audience: audience}})
		_, err = other.Account(t.Context(), "tracker", ann)
		assert.ErrorIs(t, err, accounts.ErrNotConnected)
	}
	_, err = n.access(ann)
	assert.NoError(t, err, "the account is kept for when the right settings are back")
}

func TestTheKeyFileIsMadeOnFirstUseAndItsTextWorksAsTheKey(t *testing.T) {
	t.Parallel()
	file, db := filepath.Join(t.TempDir(), "accounts.key"), storetest.Open(t)
	n := node{accounts.New(accounts.Options{Store: db, KeyFile: file}), t, db}
	n.Offer("test", []accounts.Service{{Name: "tracker", Flow: new(codeFlow)}})
	n.connect(ann)
	assert.NoFileExists(t, file)
	n.signIn(ann)

	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	all, unreadable, err := accounts.New(accounts.Options{Store: db, Key: string(text)}).Census(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0}, []int{all, unreadable})
}
