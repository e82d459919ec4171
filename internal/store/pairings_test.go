package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func (d desk) knock(user string) error {
	d.session = agent.NewSessionID(known.Telegram, user, "")
	return d.RequestPairing(d.t.Context(), d.session, agent.Speaker{ID: user, Language: "zh"}, d.reply)
}

func (d desk) admit(platform agent.Platform, code string) bool {
	_, ok, err := d.ApprovePairing(d.t.Context(), platform, code, func(p store.Pairing) string { return "welcome " + p.Person.Language })
	require.NoError(d.t, err)
	return ok
}

func (d desk) paired(platform agent.Platform, user string) bool {
	paired, err := d.Paired(d.t.Context(), platform, user)
	require.NoError(d.t, err)
	return paired
}

func TestAStrangerIsToldOnceAdmittedOnceAndRevoked(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		require.NoError(t, errors.Join(d.atOnce(6, func(int) error { return d.knock("7") })...))
		require.Len(t, d.outbox(), 1)
		code := d.outbox()[0]
		assert.False(t, d.paired(known.Telegram, "7"))
		assert.False(t, d.admit(known.Feishu, code))
		assert.True(t, d.admit(known.Telegram, strings.ToLower(code)))
		assert.False(t, d.admit("", code))
		assert.Equal(t, []string{code, "welcome zh"}, d.outbox())
		assert.True(t, d.paired(known.Telegram, "7"))
		assert.False(t, d.paired(known.Feishu, "7"))

		revoked, err := d.RevokePairing(t.Context(), "", "7")
		require.NoError(t, err)
		assert.True(t, revoked)
		assert.False(t, d.paired(known.Telegram, "7"))
	})
}

func TestPendingPairingsAreCappedUntilTheyExpire(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		d := desk{Store: storetest.OpenAt(t, options), t: t}
		require.NoError(t, errors.Join(d.atOnce(220, func(i int) error { return d.knock(fmt.Sprint(i)) })...))
		pairings, err := d.Pairings(t.Context())
		require.NoError(t, err)
		require.Len(t, pairings, 200)
		first := pairings[0]

		d.tamper(options, `UPDATE pairings SET told_at = told_at - 600000`)
		require.NoError(t, d.knock(first.Person.ID))
		assert.Equal(t, []string{first.Code}, d.outbox()[200:], "after ten minutes the same code is told again")

		d.tamper(options, `UPDATE pairings SET expires_at = expires_at - 3600000`)
		assert.False(t, d.admit("", first.Code))
		require.NoError(t, d.knock("new"))
		assert.Len(t, d.outbox(), 202)
	})
}
