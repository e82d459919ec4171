package console

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of every page; docs/console.png is full-chat-wide-en.png, and docs/chat.png is chatpage-wide-en.png")

const (
	ticketQuestion = "Acme says their March invoice was charged twice. Is there a ticket? If not, file one."
	sumQuestion    = "帮我把本周的销售情况整理成一份周报。"
)

func reply(input, cached, output int, r fakemodel.Reply) fakemodel.Reply {
	r.Usage = fakemodel.Usage{Input: input, Cached: cached, Output: output}
	return r
}

// startTeam starts a bot as a small team might have it.
func startTeam(t *testing.T) *rig {
	tickets := fakemcp.Start(t, fakemcp.Options{})
	for name, result := range map[string]string{"search": "No open ticket matches.", "create": "Filed BILL-482.", "comment": "Added."} {
		sdk.AddTool(tickets.Server, &sdk.Tool{Name: name}, func(context.Context, *sdk.CallToolRequest, map[string]string) (*sdk.CallToolResult, any, error) {
			return fakemcp.Text(result), nil, nil
		})
	}
	r := newRig(t, bottest.TelegramPolling)
	r.scripts = map[string][]fakemodel.Reply{
		ticketQuestion: {
			reply(1840, 1536, 22, fakemodel.CallTool("activate_skill", `{"skill_id":"mcp_tickets"}`)),
			reply(2315, 1792, 31, fakemodel.CallTool("tickets_search", `{"query":"Acme invoice March"}`)),
			reply(2402, 2304, 58, fakemodel.CallTool("tickets_create", `{"title":"Acme: March invoice charged twice","queue":"billing"}`)),
		},
		sumQuestion: {
			reply(1920, 0, 20, fakemodel.CallTool("activate_skill", `{"skill_id":"cap_files"}`)),
			reply(2710, 1792, 18, fakemodel.CallTool("files_read", `{"path":"sales.csv"}`)),
			reply(2790, 2688, 240, fakemodel.CallTool("files_write", `{"path":"周报.md","content":"# 本周销售\n\n华东区增长 12%。"}`)),
			reply(3080, 2688, 64, fakemodel.Text("周报已写好，见 周报.md。没有找到 sales.csv，所以数字来自群里的消息。")),
		},
	}
	r.Write("data/skills/refund-policy/SKILL.md", "---\nname: refund-policy\ndescription: How we decide on refunds, and who signs them off.\n---\nAsk for the invoice.")
	r.Write("handbook/travel.md", "A hotel may cost 120 euros.")
	r.Write("handbook/Expenses 2019.docx", "no zip")
	r.configure(consoleOn + "library: {handbook: {dir: handbook, description: Travel and expense rules}}\n" + fmt.Sprintf("mcp: {tickets: {description: Look up and file tickets, url: %q}}\n", tickets.URL) +
		"access: {mcp_tickets: {who: everyone, approve: [tickets_create]}}\nbudget: {monthly_cost: 0.5}\nprofiles: [{sessions: ['feishu::oc_5ad11d72b830411d72b836c20']}]")
	r.Up()
	for id, name := range map[string]string{r.Admin: "Priya Nair", r.Member: "Tom Becker", r.User(3): "林美", r.Stranger: "Sam Ortiz", r.Group(1): "Customer support"} {
		r.Telegram.SetName(id, name)
	}
	return r
}

// work gives every page something to show.
func (r *rig) work() {
	r.Write("data/skills/onboarding/SKILL.md", "---\nname: [\n---\n")
	for tool, arguments := range map[string]string{
		"memory_store":  `{"content":"Refunds over 500 USD need Priya's OK."}`,
		"scheduler_add": `{"prompt":"List the tickets that are still open.","cron":"0 9 * * 1"}`,
		"files_write":   `{"path":"refunds-march.csv","content":"customer,amount\nAcme,1200\n"}`,
	} {
		r.MustRun("cap", "call", tool, arguments, "--session", r.Session(r.Group(1)))
	}
	r.Ask(r.Private(r.User(3), sumQuestion), "周报已写好")
	r.Ask(r.Private(r.Admin, "https://example.org/"+strings.Repeat("unbroken", 40)), "echo: ")
	r.Ask(r.Private(r.Admin, "fail Unsupported image format. Use png, jpeg, gif or webp."), "refused this request")
	r.Ask(r.InGroup(r.Member, ticketQuestion), "Approval needed")
	r.Ask(fake.Message{Chat: r.Stranger, User: r.Stranger, Text: "hello"}, "This bot is private")
	r.AddBot(r.Group(7), "华东销售部", r.Stranger)
	r.refuseSends(r.Member, "Forbidden: bot was blocked by the user")
	r.Post(r.Private(r.Member, "When is the next release?"))
	v := r.signIn()
	for n, document := range []string{"Ask for the invoice.", "Ask for the invoice, and check it against the order."} {
		r.Ask(r.Private(r.User(3), fmt.Sprintf(`call activate_skill {"skill_id":"cap_learn"}
call skill_propose {"skill_id":"double-charge","summary":"Handle a double charge","document":%q}`, document)), "done: ")
		if n == 0 {
			v.get("/waiting").press("Allow for all chats")
		}
	}
	v.await("/waiting", "Given up")
	v.get("/waiting").press("Block")
	r.MustRun("cap", "call", "activate_skill", `{"skill_id":"cap_files"}`, "--session", "web::operator")
	v.chat("/chat", "https://example.org/"+strings.Repeat("unbroken", 40), "echo: ", upload{strings.Repeat("long", 30) + ".txt", "x"})
	v.chat("/chat", "fail The model is overloaded.", "refused this request")
	v.chat("/chat", "/forget", "Erase all")
}

func TestEveryPageFitsAPhoneAndNamesItsControls(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens some fifty pages")
	}
	b, r := openBrowser(t), startTeam(t)
	pages := map[string]string{
		"overview": "/", "failures": "/failures", "chats": "/chats", "waiting": "/waiting", "skills": "/skills",
		"try": "/chat", "admissions": "/admissions", "people": "/people", "usage": "/usage", "audit": "/audit", "missing": "/missing",
	}
	b.look("outside", r.url(), map[string]string{"signin": "/", "link": strings.TrimPrefix(r.link(), r.url())})
	b.open(r.url() + "?lang=en")
	b.signIn(r)
	b.look("empty", r.url(), pages)

	r.work()
	person := "/people/" + r.person(r.Member)
	pages["chat"], pages["private"], pages["failed"] = r.chatPath(r.Group(1)), r.chatPath(r.User(3)), r.chatPath(r.Admin)
	pages["files"], pages["access"] = r.chatPath(r.Group(1))+"/files", "/skills/access?chat="+r.Session(r.Group(1))
	pages["person"], pages["erase"] = person, person+"/erase"
	b.look("full", r.url(), pages)
}

// look opens each page wide and narrow, in light English and in dark Chinese.
func (b *browser) look(state, base string, pages map[string]string) {
	for language, theme := range map[string]string{"en": "light", "zh": "dark"} {
		b.open(base + "/?lang=" + language + "&theme=" + theme)
		for name, path := range pages {
			b.open(base + path)
			assert.Empty(b.t, run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("a:not(svg a), button, input:not([type=hidden]), select, textarea, summary, svg")]
				.filter((e) => !(e.textContent.trim() || e.ariaLabel || e.labels?.length)).map((e) => e.outerHTML)`)), name)
			for size, width := range map[string]int64{"wide": 1280, "narrow": 360} {
				name := strings.Join([]string{state, name, size, language}, "-")
				run(b, chromedp.EmulateViewport(width, 860))
				assert.Empty(b.t, run(b, chromedp.Evaluate[[]string](`[document.documentElement, ...document.querySelectorAll(".card")]
					.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.tagName + "." + e.className)`)), "%s scrolls sideways", name)
				if *screenshots != "" {
					b.photograph(name, width)
				}
			}
		}
	}
}

func (b *browser) photograph(name string, width int64) {
	run(b, chromedp.EmulateViewport(width, run(b, chromedp.Evaluate[int64](`document.documentElement.scrollHeight`))))
	require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o644))
}

const salesQuestion = "Which region sold the most last quarter? Draw it for me."

// The manual's picture comes from this test: the model is scripted, and the tools are real.
func TestTheChatPageShowsAJobAndTheToolsThatItOpened(t *testing.T) {
	if testing.Short() {
		t.Skip("a chart nears its time limit under the race detector")
	}
	b, r := openBrowser(t), &rig{t: t}
	script := []fakemodel.Reply{
		fakemodel.CallTool("activate_skill", `{"skill_id":"cap_office"}`),
		{},
		fakemodel.CallTool("office_chart", `{"path":"regions.png","kind":"bar","title":"Sales by region, Q3","csv":"Region,USD\nEast,48200\nNorth,31500\nWest,27900"}`),
		fakemodel.CallTool("files_send", `{"path":"regions.png"}`),
		fakemodel.Text("**East** sold the most, with 45% of the quarter.\n\n| Region | Orders | Sales (USD) |\n|-|-:|-:|\n| East | 2 | 48,200 |\n| North | 1 | 31,500 |\n| West | 1 | 27,900 |"),
	}
	r.Bot = bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		script[1] = fakemodel.CallTool("office_query", fmt.Sprintf(`{"paths":[%q]}`, regexp.MustCompile(`attachments/\S+\.csv`).FindString(request.Messages[0].Text)))
		results := slices.DeleteFunc(slices.Clone(request.Messages), func(m fakemodel.Message) bool { return m.Role != "tool" })
		for _, result := range results {
			assert.Contains(t, result.Text, `"ok":true`)
		}
		return script[len(results)]
	}, bottest.Extra{Sections: consoleOn})
	r.Up()
	b.signIn(r)
	b.click("Try it")
	path := filepath.Join(t.TempDir(), "sales-q3.csv")
	require.NoError(t, os.WriteFile(path, []byte("Region,USD\nEast,30000\nNorth,31500\nWest,27900\nEast,18200\n"), 0o600))
	run(b, chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
	b.sees("sales-q3.csv")
	b.say(salesQuestion)
	b.until(`document.querySelector(".answer table") && document.querySelector(".picture")?.naturalWidth &&
		document.querySelector(".new[data-tool=office_query]") && !document.getElementById("working")`)
	if *screenshots != "" {
		run(b, chromedp.EmulateViewport(1280, 900))
		b.photograph("chatpage-wide-en", 1280)
	}
}
