package browser

import (
	"bytes"
	"context"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/egress"
	"skillgate/internal/confine/jail"
	"skillgate/internal/testkit/jailtest"
)

func TestMain(m *testing.M) {
	jail.Main()
	os.Exit(m.Run())
}

// web answers every host from memory, so that nothing leaves the test.
type web struct {
	handler http.HandlerFunc
	mu      sync.Mutex
	hosts   map[string]bool
}

func (w *web) RoundTrip(request *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.hosts[request.URL.Host] = true
	w.mu.Unlock()
	recorder := httptest.NewRecorder()
	w.handler(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func render(ctx context.Context, t *testing.T, request Request, handler http.HandlerFunc) (Page, map[string]bool, error) {
	jailtest.RequirePrograms(t, "chromium")
	chromium, err := Find(nil)
	require.NoError(t, err)
	served := &web{handler: handler, hosts: map[string]bool{}}
	proxy, err := egress.New(egress.Options{Transport: served, Hosts: []string{"*"}, Audit: func(egress.Event) error { return nil }})
	require.NoError(t, err)
	request.Proxy, request.MaxBytes, request.Patience = proxy.Serve, 1<<20, time.Minute
	page, err := chromium.Render(ctx, request)
	served.mu.Lock()
	defer served.mu.Unlock()
	return page, served.hosts, err
}

func TestAPageIsReadAfterItsScriptsAndTheBrowserAsksForNothingOfItsOwn(t *testing.T) {
	page, hosts, err := render(t.Context(), t, Request{URL: "https://shop.test/", Screenshot: true}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.Redirect(w, r, "/moved", http.StatusFound)
		case "/moved":
			_, _ = w.Write([]byte(`<html><script>location = "/app#/tea"</script>`))
		case "/price":
			_, _ = w.Write([]byte("茶 4.20"))
		default:
			_, _ = w.Write([]byte(`<html><noscript>Enable scripts</noscript><div id=app style="height:5000px"></div><p id=host></p>
				<form><input id=qty name=email><input type=password></form><iframe src="https://frame.test/price"></iframe><script>
				alert("hello"); qty.value = 3
				host.attachShadow({mode: "open"}).innerHTML = "<b>in the shadow</b>"
				fetch("/price").then(r => r.text()).then(text => app.textContent = text + location.hash)</script>`))
		}
	})
	require.NoError(t, err)
	assert.Equal(t, "https://shop.test/app#/tea", page.URL)
	for _, want := range []string{"茶 4.20#/tea", "<b>in the shadow</b>", `value="3"`} {
		assert.Contains(t, page.HTML, want)
	}
	assert.NotContains(t, page.HTML, "Enable scripts")
	assert.True(t, page.Settled)
	assert.True(t, page.Cut)
	size, err := png.DecodeConfig(bytes.NewReader(page.Screenshot))
	require.NoError(t, err)
	assert.Equal(t, MaxScreenshotHeight, size.Height)
	assert.Equal(t, map[string]bool{"shop.test:443": true, "frame.test:443": true}, hosts)
}

func TestACallThatIsStoppedEndsABusyBrowser(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, _, err := render(ctx, t, Request{URL: "http://busy.test/"}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/spinning" {
			stop()
		}
		_, _ = w.Write([]byte(`<html><script>fetch("/spinning"); setTimeout(() => { for (;;); }, 100)</script>`))
	})
	assert.ErrorIs(t, err, context.Canceled)
}
