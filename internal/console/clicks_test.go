package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// spot is a point in the window.
type spot struct{ X, Y float64 }

func (b *browser) spotOf(selector string) spot {
	b.t.Helper()
	return run(b, chromedp.Evaluate[spot](fmt.Sprintf(`(() => {
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		return {X: box.x + box.width / 2, Y: box.y + box.height / 2};
	})()`, selector)))
}

// clickAt is the nth click in a row, whatever is under the pointer.
func (b *browser) clickAt(at spot, n int) {
	b.t.Helper()
	run(b, chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(n)))
}

func TestADoubleClickDecidesOneRowWhichStaysInPlace(t *testing.T) {
	b, r := openBrowser(t), startRig(t, consoleOn+filesAreOpen+writesWait)
	r.Telegram.SetName(r.Group(1), "Support")
	r.Ask(r.InGroup(r.Member, write("first.txt")), "Approval needed")
	r.Ask(r.Private(r.Admin, write("second.txt")), "Approval needed")
	r.Telegram.SetName(r.User(3), "Mei Lin")
	r.refuseSends(r.User(3), "Forbidden: bot was blocked by the user")
	v := r.signIn()
	for n, text := range []string{"one", "two"} {
		r.Post(r.Private(r.User(3), text))
		v.await("/", fmt.Sprint(n+1, " message"))
	}
	b.signIn(r)
	b.open(r.url() + "/waiting")

	for _, row := range []struct{ button, next, result string }{
		{"#approvals .primary", "#approvals article:last-of-type .primary", "The call was allowed: files_write in Support."},
		{"#messages .danger", "#messages article:last-of-type .danger", "The message to Mei Lin was dropped."},
	} {
		next, at := b.spotOf(row.next), b.spotOf(row.button)
		b.clickAt(at, 1)
		b.clickAt(at, 2)
		b.sees(row.result)
		b.clickAt(at, 1) // a slow second click
		assert.Equal(t, next, b.spotOf(row.next), "the next row has not moved")
	}
	b.sees("first.txt")
	if *screenshots != "" {
		b.photograph("decided", 1280)
	}
	left := v.get("/waiting").text()
	assert.Regexp(t, `second.txt.*echo: two`, left)
	assert.NotRegexp(t, `first.txt|echo: one`, left)

	t.Log("the second click of a link that led here")
	b.clickAt(b.spotOf("#approvals .primary"), 2)
	assert.True(t, run(b, chromedp.Evaluate[bool](`!document.querySelector("#approvals .primary").disabled`)))

	t.Log("a row that someone else has decided")
	v.get("/waiting").press("Deny")
	b.press("Allow")
	b.sees("That no longer waits")
}

func TestADoubleClickOnSignInSignsIn(t *testing.T) {
	for _, scripts := range []bool{true, false} {
		t.Run(fmt.Sprint("scripts=", scripts), func(t *testing.T) {
			b, r := openBrowser(t), startRig(t, consoleOn)
			target, err := url.Parse(r.url())
			require.NoError(t, err)
			// The proxy is a slow network: the first answer is still on its way at the second click.
			proxy := httputil.NewSingleHostReverseProxy(target)
			proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
			posted, firstPost := context.WithCancel(t.Context())
			clickedAgain, secondClick := context.WithCancel(t.Context())
			proxy.ModifyResponse = func(response *http.Response) error {
				if response.Request.Method == http.MethodPost {
					firstPost()
					<-clickedAgain.Done()
				}
				if !scripts && strings.HasSuffix(response.Request.URL.Path, ".js") {
					return http.ErrMissingFile
				}
				return nil
			}
			slow := httptest.NewServer(proxy)
			defer slow.Close()
			defer secondClick()

			b.open(strings.Replace(r.link(), r.url(), slow.URL, 1))
			at := b.spotOf("button")
			b.clickAt(at, 1)
			<-posted.Done()
			b.clickAt(at, 2)
			secondClick()
			// The second click may abort the first one's load, so there is no one load to wait for.
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				heading, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.querySelector("h1").innerText`)) // between pages it fails
				assert.Equal(t, "Overview", heading)
			}, time.Minute, 50*time.Millisecond)
			assert.Equal(t, 1, strings.Count(r.MustRun("audit"), "sign_in"))
		})
	}
}

func TestOnlyThePageThatUsedALinkMaySendItAgain(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		link := r.link()
		formID := func() string { return attribute(r.visitor().get(link).all("input")[0], "value") }
		mine, another := formID(), formID()
		send := func(form string) int {
			response, err := r.visitor().client.PostForm(link, url.Values{"form": {form}})
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			return response.StatusCode
		}
		assert.Equal(t, []int{200, 200, 401, 401}, []int{send(mine), send(mine), send(another), send("")})
		assert.Equal(t, http.StatusUnauthorized, r.visitor().get(link).StatusCode)
	})
}
