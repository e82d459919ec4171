package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/samples"
)

func TestAWorkbookComesInAndAChangedOneAndAChartGoBack(t *testing.T) {
	if testing.Short() {
		t.Skip("a chart nears its time limit under the race detector")
	}
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		book := attachmentPath(t, c.upload("file", "销售.xlsx", string(samples.Read(t, "sales.xlsx"))))
		c.Ask(c.Private(c.Member, chatUsing("cap_office",
			"office_query", `{"paths":["`+book+`"],"sql":"SELECT Region, sum(Amount) FROM Sales GROUP BY 1"}`)), `[["North",1300],["华南",200]]`)

		c.Ask(c.Private(c.Member, chatCalls(
			"office_write_sheet", `{"path":"`+book+`","at":"D5","csv":"700"}`,
			"office_chart", `{"path":"sales.png","kind":"bar","csv":"Region,Amount\nNorth,1300\nSouth,700"}`)), "echo:")
		requests := c.Model.Requests()
		assert.Len(t, requests[len(requests)-1].Last().Images, 1, "the model sees the chart")

		before := len(c.Shown(c.member))
		c.Ask(c.Private(c.Member, chatCalls("files_send", `{"path":"`+book+`"}`, "files_send", `{"path":"sales.png"}`)), "done: ")
		var sent []*fake.File
		for _, shown := range c.Shown(c.member)[before:] {
			if shown.File != nil {
				sent = append(sent, shown.File)
			}
		}
		require.Len(t, sent, 2)
		chart, err := png.Decode(bytes.NewReader(sent[1].Content))
		require.NoError(t, err)
		assert.Equal(t, "photo", sent[1].Kind)
		assert.Equal(t, image.Pt(1600, 1000), chart.Bounds().Size())

		returned := attachmentPath(t, c.upload("file", sent[0].Name, string(sent[0].Content)))
		assert.Contains(t, c.console(c.member, "files_read", `{"path":"`+returned+`"}`), "| 2000 (=SUM(D4:D6)) |")
	}, chatPlatforms...)
}

func TestChatAttachesFiles(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{})
	b.Write("a, b.docx", string(samples.Read(t, "report.docx")))
	b.Write("photo", string(noisyPhoto(t, 8, 8)))
	assert.Contains(t, b.MustRun("chat", "--attach", "a, b.docx", "--attach", "photo", "What are these?"), "What are these?")
	request := b.Model.Requests()[0]
	assert.Len(t, request.Last().Images, 1)
	assert.Contains(t, b.MustRun("cap", "call", "files_read", `{"path":"`+attachmentPath(t, request)+`"}`), "# Tea report")

	assert.Contains(t, b.Pipe("/new\n", "chat", "--attach", "a, b.docx").Stdout, "file saved as", "with no message, the file goes alone")
	assert.Contains(t, b.Run("chat", "--attach", "missing.pdf", "hello").Stderr, "missing.pdf: no such file")
	assert.Len(t, b.Model.Requests(), 2)
}

func TestAScanOnTheWebIsSavedAndShownPageByPage(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("compiling the PDF engine takes minutes under the race detector")
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(samples.PDF("Cover letter", "")) }))
	t.Cleanup(site.Close)
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Sections: "web: {allow_private: [127.0.0.1]}"})
	var fetched struct {
		Content string
		Empty   []int `json:"pages_without_text"`
		Files   []struct{ Path string }
	}
	require.NoError(t, json.Unmarshal([]byte(b.MustRun("cap", "call", "web_fetch", `{"url":"`+site.URL+`/scan.pdf"}`)), &fetched))
	assert.Contains(t, fetched.Content, "[Page 1]\n\nCover letter")
	assert.Equal(t, []int{2}, fetched.Empty)
	require.Len(t, fetched.Files, 1)

	b.MustRun("chat", chatUsing("cap_files", "files_read", `{"path":"`+fetched.Files[0].Path+`","page":2}`))
	assert.Len(t, b.Model.Requests()[2].Last().Images, 1)
}

// officeBench has a member call tools in a running bot, and reports how much serve has grown.
type officeBench struct {
	*testing.B
	bot   *bottest.Bot
	start float64
}

func newOfficeBench(b *testing.B) *officeBench {
	o := &officeBench{B: b, bot: bottest.NewBot(b, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{
		Sections: "files: {dir: files}\nskills: {always_active: [cap_office]}",
	}).Up()}
	o.call("files_ls", "{}", "entries")
	o.start = o.peakMB()
	return o
}

func (o *officeBench) call(tool, arguments, want string) time.Duration {
	began, before := time.Now(), len(o.bot.Model.Requests())
	message := o.bot.Private(o.bot.Member, chatCalls(tool, arguments))
	earlier := o.bot.Shown(message.Chat)
	o.bot.Post(message)
	o.bot.Expect(message.Chat, "done: ", earlier...)
	took := time.Since(began)
	require.Contains(o, o.bot.Model.Requests()[before+1].Results()[0], want)
	return took
}

func (o *officeBench) peakMB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", o.bot.Process.Pid))
	if err != nil {
		o.Skip("peak memory is read from /proc")
	}
	peak, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	return peak / 1024
}

// BenchmarkReadingALongPDF times a turn that reads the first part of 100 pages, with the engine compiled already.
func BenchmarkReadingALongPDF(b *testing.B) {
	o := newOfficeBench(b)
	page := strings.Repeat("The quick brown fox jumps over the lazy dog, and then it reads the quarterly report again.\n", 50)
	long := string(samples.PDF(slices.Repeat([]string{page}, 100)...))
	o.bot.Write("files/first.pdf", string(samples.PDF("warm")))
	o.bot.MustRun("cap", "call", "files_read", `{"path":"first.pdf"}`)
	for b.Loop() {
		o.bot.Write("files/long.pdf", long)
		o.call("files_read", `{"path":"long.pdf","limit":20}`, "[Page 1]")
	}
	b.ReportMetric(o.call("files_read", `{"path":"long.pdf","offset":5000,"limit":20}`, "fox").Seconds()*1000, "later-part-ms")
	b.ReportMetric(o.peakMB()-o.start, "serve-growth-MB")
}

// BenchmarkASumOverAWorkbook times a turn that adds up one of six columns.
func BenchmarkASumOverAWorkbook(b *testing.B) {
	for _, rows := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			o := newOfficeBench(b)
			var csv strings.Builder
			csv.WriteString("Id,Day,Region,Customer,Count,Amount\n")
			for i := range rows {
				fmt.Fprintf(&csv, "%d,2026-01-%02d,Region %d,Customer %d,%d,12.34\n", i, i%28+1, i%7, i, i%9)
			}
			o.bot.Write("files/t.csv", csv.String())
			o.bot.MustRun("cap", "call", "office_query", `{"paths":["t.csv"],"sql":"SELECT * FROM t","save_as":"t.xlsx"}`)
			const sum = `{"paths":["t.xlsx"],"sql":"SELECT sum(Amount) FROM Result"}`
			for b.Loop() {
				o.call("office_query", sum, fmt.Sprintf("[[%d]]", rows*1234/100))
			}
			b.ReportMetric(o.peakMB()-o.start, "serve-growth-MB")
			// A process's usage includes that of its children.
			alone := o.bot.Command(b.Context(), "cap", "call", "office_query", sum)
			require.NoError(b, alone.Run())
			b.ReportMetric(float64(alone.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "child-peak-MB")
		})
	}
}
