package feishu

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/testkit/fake/fakefeishu"
)

func TestARefusalHasAReasonAndLetsLaterPartsGo(t *testing.T) {
	r := plainRig(t)
	for _, c := range []struct {
		op     fakefeishu.Op
		fault  fakefeishu.Fault
		reason bots.RefusalReason
		detail string
	}{
		{fakefeishu.OpSend, fakefeishu.Fault{Code: 230028, Message: "The messages do NOT pass the audit, ext=contain sensitive data: EMAIL_ADDRESS"}, bots.RefusedContent, "230028, EMAIL_ADDRESS"},
		{fakefeishu.OpSend, fakefeishu.Fault{Code: 230022, Message: "sensitive: ann@example.org"}, bots.RefusedContent, "230022"},
		{fakefeishu.OpSend, fakefeishu.Fault{Code: 230035}, bots.RefusedPermission, "230035"},
		{fakefeishu.OpSend, fakefeishu.Fault{Code: codeTypeNotTaken}, bots.RefusedFormat, "230054"},
		{fakefeishu.OpUpload, fakefeishu.Fault{Code: 234006}, bots.RefusedTooLarge, "234006"},
		{fakefeishu.OpUpload, fakefeishu.Fault{
			Code: codeMissingScope, Message: "Access denied. One of the following scopes is required: [im:resource, im:resource:upload]. https://open.feishu.cn/app/cli_x/auth",
		}, bots.RefusedPermission, "99991672, im:resource"},
	} {
		r.Fail(c.op, 1, c.fault)
		next, err := r.adapter.Send(r.ctx, bots.Outbound{
			Key: "k", To: bots.Address{Chat: r.group}, Markdown: "caption", File: &bots.File{Name: "a", Size: 1, Content: strings.NewReader("a")},
		}, "")
		refusal, ok := errors.AsType[*bots.RefusalError](err)
		require.True(t, ok, err)
		assert.Equal(t, c.reason, refusal.Reason)
		assert.Equal(t, c.detail, refusal.Detail)
		assert.Equal(t, "1", next)
	}
}

func TestAGroupThatTakesNoCardsGetsText(t *testing.T) {
	r := plainRig(t)
	r.Intercept(func(request fakefeishu.Request) *fakefeishu.Fault {
		if request.Op == fakefeishu.OpSend && strings.Contains(string(request.Body), `"interactive"`) {
			return &fakefeishu.Fault{Code: codeTypeNotTaken}
		}
		return nil
	})
	to := r.question(4)
	r.send(bots.Outbound{To: to, Markdown: "**one**"})
	before := r.AllCalls()
	preview, err := r.adapter.OpenPreview(r.ctx, to, "turn")
	require.NoError(t, err)
	assert.Empty(t, preview)
	shown := r.send(bots.Outbound{To: to, Markdown: "**two**"})
	assert.Equal(t, []string{"one", "two"}, texts(shown))
	assert.Equal(t, 4, shown[0].Thread)
	assert.Equal(t, before+1, r.AllCalls(), "no card is tried again")
}

func TestASpentQuotaIsALongPauseAndNoRateLimit(t *testing.T) {
	r := plainRig(t)
	to := r.question(0)
	preview := r.openPreview(to)
	r.Intercept(func(fakefeishu.Request) *fakefeishu.Fault {
		return &fakefeishu.Fault{Status: http.StatusTooManyRequests, Code: feishuapi.CodeQuotaSpent}
	})
	before := r.AllCalls()
	_, err := r.adapter.Send(r.ctx, bots.Outbound{Key: "k", To: to, Markdown: "hi", Replaces: preview}, "")
	suspended, ok := errors.AsType[*bots.SuspendedError](err)
	require.True(t, ok, err)
	assert.Contains(t, suspended.Reason, "monthly quota")
	assert.GreaterOrEqual(t, suspended.RetryAfter, 10*time.Minute)
	assert.Equal(t, before+1, r.AllCalls())
	_, err = r.adapter.Check(r.ctx)
	assert.ErrorContains(t, err, "monthly quota")
}
