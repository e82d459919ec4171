package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/fakesearch"
)

// noisyPhoto takes about 1.6 bytes a pixel.
func noisyPhoto(t testing.TB, width, height int) []byte {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	var encoded bytes.Buffer
	require.NoError(t, jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 100}))
	return encoded.Bytes()
}

func TestInitSetsUpSearchAndDoctorTriesIt(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	flags := initFlags(b, "--search", "Brave", "--search-url", fakesearch.Start(t, "brave"), "--search-key")
	refused := home.Run(append(flags, "wrong-key")...)
	assert.Contains(t, refused.Stdout, "rejected the API key")
	initAssertEmpty(t, home)

	home.MustRun(append(flags, fakesearch.Key)...)
	assert.NotContains(t, home.Read("skillgate.yaml"), fakesearch.Key)
	assert.Contains(t, home.MustRun("doctor"), "brave finds pages")
	assert.Contains(t, home.MustRun("cap", "call", "web_search", `{"query":"tea"}`), "https://example.org/2")
}

func TestAChatSearchesReadsAndLooksAtAPicture(t *testing.T) {
	if testing.Short() {
		t.Skip("it scales a large picture")
	}
	photo := noisyPhoto(t, 2000, 800)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tea.jpg" {
			_, _ = w.Write(photo)
			return
		}
		_, _ = io.WriteString(w, `<html><p>See <a href="tea.jpg">the leaves</a>.`)
	}))
	t.Cleanup(site.Close)
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: fmt.Sprintf(
			"web: {allow_private: [127.0.0.1], search: {provider: searxng, base_url: %q}}", fakesearch.Start(t, "searxng"))})
		c.Ask(c.Private(c.Member, chatUsing("cap_web", "web_search", `{"query":"tea"}`)), "https://example.org/0")
		c.Ask(c.Private(c.Member, chatCalls("web_fetch", `{"url":"`+site.URL+`"}`)), "[the leaves]("+site.URL+"/tea.jpg)")

		before := len(c.Model.Requests())
		c.Say(c.Private(c.Member, chatCalls("web_fetch", `{"url":"`+site.URL+`/tea.jpg"}`)))
		c.eventually("the result to reach the model", func() bool { return len(c.Model.Requests()) > before+1 })
		shown := c.Model.Requests()[before+1].Last().Images
		require.Len(t, shown, 1)
		assert.Less(t, len(shown[0]), len(photo), "it is scaled down")
	}, chatPlatforms...)
}

func TestAStopAndAShutdownEndAPageThatParsesForMinutes(t *testing.T) {
	t.Parallel()
	served := make(chan struct{}, 2)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("<div>", 400)+strings.Repeat("word, ", 850_000))
		served <- struct{}{}
	}))
	t.Cleanup(site.Close)
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "web: {allow_private: [127.0.0.1], timeout: 10m}"})
	fetch := chatUsing("cap_web", "web_fetch", `{"url":"`+site.URL+`"}`)
	c.Say(c.Private(c.Member, fetch))
	<-served
	c.Ask(c.Private(c.Member, "/stop"), "Stopped.")
	c.echo(c.Private(c.Member, "still there?"))

	c.Say(c.Private(c.Member, fetch))
	<-served
	c.Process.Stop()
}

// BenchmarkFetchesSideBySide times a turn in which one reply fetches pages that each take a second.
func BenchmarkFetchesSideBySide(b *testing.B) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		_, _ = io.WriteString(w, "<html><title>Tea</title><article>"+strings.Repeat("<p>Steep the leaves, then pour.</p>", 200))
	}))
	b.Cleanup(site.Close)
	bot := bottest.NewBot(b, bottest.TelegramPolling, func(request fakemodel.Request) (reply fakemodel.Reply) {
		if results := request.Results(); len(results) > 0 {
			return fakemodel.Text(fmt.Sprint("read ", strings.Count(strings.Join(results, ""), `"title":"Tea"`)))
		}
		for page := range strings.FieldsSeq(bottest.Said(request)) {
			reply.Calls = append(reply.Calls, fakemodel.Call{Name: "web_fetch", Arguments: fmt.Sprintf(`{"url":"%s/%s"}`, site.URL, page)})
		}
		return reply
	}, bottest.Extra{Platform: "streaming: false", Sections: "web: {allow_private: [127.0.0.1]}\nskills: {always_active: [cap_web]}"}).Up()
	timed := func(pages ...string) time.Duration {
		began := time.Now()
		bot.Ask(bot.Private(bot.Member, strings.Join(pages, " ")), fmt.Sprint("read ", len(pages)))
		return time.Since(began)
	}
	var one, eight time.Duration
	for b.Loop() {
		one += timed("a")
		eight += timed("a", "b", "c", "d", "e", "f", "g", "h")
	}
	b.ReportMetric(one.Seconds()/float64(b.N), "s/one")
	b.ReportMetric(eight.Seconds()/float64(b.N), "s/eight")
	b.ReportMetric(eight.Seconds()/one.Seconds(), "eight/one")
}

// BenchmarkChatsWithLargePhotos reports the peak memory of serve while chats, each with
// two photos of 9.5 MB in its history, say one word at the same moment.
func BenchmarkChatsWithLargePhotos(b *testing.B) {
	photo := noisyPhoto(b, 3000, 2000)
	for _, chats := range []int{2, 20} {
		b.Run(fmt.Sprint("chats=", chats), func(b *testing.B) {
			slow := func(request fakemodel.Request) fakemodel.Reply {
				time.Sleep(2 * time.Second) // so that the requests overlap
				return bottest.Obedient(request)
			}
			bot := bottest.NewBot(b, bottest.TelegramPolling, slow, bottest.Extra{Allow: []string{"*"}}).Up()
			round := func(word string, file *fake.File) {
				for i := range chats {
					message := bot.Private(fmt.Sprint(100+i), word)
					message.File = file
					bot.Post(message)
				}
				for i := range chats {
					bot.Expect(bot.Private(fmt.Sprint(100+i), "").Chat, "echo: "+word)
				}
			}
			round("first", &fake.File{Kind: "photo", Content: photo})
			round("second", &fake.File{Kind: "photo", Content: photo})
			for i := 0; b.Loop(); i++ {
				round(fmt.Sprint("word", i), nil)
			}
			requests := bot.Model.Requests()
			require.Len(b, requests[len(requests)-1].Messages[0].Images, 1)
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", bot.Process.Pid))
			if err != nil {
				b.Skip("peak memory is read from /proc")
			}
			peak, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
			b.ReportMetric(peak/1024, "peak-MB")
			b.ReportMetric(float64(len(photo))/1e6, "photo-MB")
		})
	}
}
