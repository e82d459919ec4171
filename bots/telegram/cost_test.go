package telegram

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/testkit/fake/faketelegram"
)

func TestAPreviewsRateLimitHoldsNoAnswerBack(t *testing.T) {
	r := defaultRig(t)
	r.failAt("sendMessageDraft", faketelegram.Fault{Code: http.StatusTooManyRequests, RetryAfter: 3600}, 1)
	draft, err := r.OpenPreview(r.ctx, toAnn, "key")
	require.NoError(t, err)
	for range 2 {
		require.ErrorIs(t, r.UpdatePreview(r.ctx, toAnn, draft, "half"), bots.ErrSkipped)
	}
	r.send(bots.Outbound{To: toAnn, Markdown: "whole", Replaces: draft})
	assert.Equal(t, []string{"whole"}, r.texts(ann))
	assert.Equal(t, 1, r.server.Calls("sendMessageDraft"))
	assert.Less(t, r.Traits().Previews.RenewEvery, 30*time.Second)
	assert.Positive(t, r.Traits().Previews.RenewEvery)
}

// instantServer answers every request at once, and with nothing.
type instantServer struct{ calls atomic.Int32 }

func (s *instantServer) RoundTrip(request *http.Request) (*http.Response, error) {
	s.calls.Add(1)
	body := `{"ok":true,"result":{"message_id":1}}`
	if strings.HasSuffix(request.URL.Path, "getUpdates") {
		body = `{"ok":true,"result":[]}`
	} else if strings.HasSuffix(request.URL.Path, "Draft") {
		body = `{"ok":true,"result":true}`
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func withInstantServer(t testing.TB) (*Adapter, *instantServer) {
	adapter, err := New(Options{Token: "1:a", Streaming: true})
	require.NoError(t, err)
	server := new(instantServer)
	adapter.client.Transport = server
	return adapter, server
}

func TestEmptyPollsThatReturnAtOnceAreSpacedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		adapter, server := withInstantServer(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, adapter.Listen(ctx, new(rig)))
		assert.InDelta(t, 240, server.calls.Load(), 5)
	})
}

// BenchmarkTable previews a table after each kilobyte, and then sends it.
func BenchmarkTable(b *testing.B) {
	for _, kilobytes := range []int{6, 60, 600} {
		b.Run(fmt.Sprint(kilobytes, "KB"), func(b *testing.B) {
			adapter, _ := withInstantServer(b)
			table := "| region | units | price |\n|---|---|---|\n" + strings.Repeat("| north east | 1200 | 39.50 |\n", kilobytes<<10/30)
			for b.Loop() {
				for end := 1 << 10; end < len(table); end += 1 << 10 {
					require.NoError(b, adapter.UpdatePreview(b.Context(), toAnn, draftPrefix+"1", table[:end]))
				}
				for cursor := "0"; cursor != ""; {
					var err error
					cursor, err = adapter.Send(b.Context(), bots.Outbound{To: toAnn, Markdown: table}, cursor)
					require.NoError(b, err)
				}
			}
		})
	}
}
