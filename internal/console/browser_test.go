package console

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

// browserVariable names Chromium's program.
const browserVariable = "SKILLGATE_TEST_CHROMIUM"

// browser is a tab of headless Chromium. The test fails if a page throws, or breaks its content security policy.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) *browser {
	program := os.Getenv(browserVariable)
	if program == "" {
		t.Skip("no browser: set " + browserVariable + " to Chromium's program")
	}
	// Chromium's own sandbox does not start in a container, and it visits only the test's pages.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox,
		chromedp.WindowSize(1280, 900), chromedp.StartTimeout(2*time.Minute), chromedp.Flag("no-proxy-server", true))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() { closeTab(); closeBrowser(); cancel(); watching.Wait() })
	require.NoError(t, chromedp.Do(ctx))
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			assert.False(t, message.IsException() || message.Source == "security", message.Text)
		}
	})
	return &browser{t, ctx}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

func (b *browser) open(address string) { b.t.Helper(); run(b, chromedp.Navigate(address)) }

// leave does something that loads another page.
func (b *browser) leave(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, action)
	require.NoError(b.t, err)
}

// click follows the first link, or presses the first button, that has a label.
func (b *browser) click(label string) {
	b.t.Helper()
	b.leave(clickOn(label))
}

// press presses the first button with a label, whose row then says what was done.
func (b *browser) press(label string) { b.t.Helper(); run(b, clickOn(label)) }

func clickOn(label string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.Search(fmt.Sprintf(`(//*[self::a or self::button][contains(., %q)])[1]`, label)))
}

// sees waits, without reloading, until the page visibly says something.
func (b *browser) sees(text string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`new Promise((done) => {
		const look = () => document.body.innerText.includes(%q) && done(true);
		look() || new MutationObserver(look).observe(document.body, {subtree: true, childList: true});
	})`, text), chromedp.EvalAwaitPromise))
}

func (b *browser) signIn(r *rig) {
	b.t.Helper()
	b.open(r.link())
	// The button gets the focus when the page is first drawn, which may be after it has loaded.
	run(b, chromedp.Evaluate[bool](`new Promise((done) => {
		const look = () => document.activeElement.matches("button") ? done(true) : requestAnimationFrame(look);
		look();
	})`, chromedp.EvalAwaitPromise))
	b.leave(chromedp.KeyEvent("\r"))
	b.sees("Overview")
}

func TestAnOperatorsRoundInABrowser(t *testing.T) {
	b, r := openBrowser(t), startRig(t, consoleOn+writesWait)
	r.Telegram.SetName(r.Group(1), "Support")
	r.Telegram.SetName(r.Member, "Mei Lin")
	r.Ask(r.InGroup(r.Member, "fail the region is closed"), "refused this request")
	b.open(r.url())
	b.sees("Sign in with a link")
	b.signIn(r)

	t.Log("finding a failed turn's cause")
	b.click("1 turn failed today")
	b.click("Support")
	assert.Contains(t, run(b, chromedp.Text(chromedp.CSS(".cause"))), "the region is closed")

	t.Log("approving a waiting call")
	r.Ask(r.InGroup(r.Member, activateFiles+write("plan.txt")), "Approval needed")
	b.click("Waiting")
	b.sees(`"path": "plan.txt"`)
	b.press("Allow")
	r.Expect(r.Group(1), "done: ")

	t.Log("admitting a group")
	r.AddBot(r.Group(7), "Sales", r.Stranger)
	r.Expect(r.Admin, "Sales")
	b.click("Waiting")
	b.sees("Sales")
	b.press("Allow")
	r.Expect(r.Group(7), "let this group in")
	r.Ask(fake.Message{Chat: r.Group(7), User: r.Stranger, Text: "hello", Mention: true}, "echo: hello")

	t.Log("erasing a person")
	b.click("Chats")
	b.leave(chromedp.SendKeys(chromedp.CSS("input[name=q]"), "mei\r"))
	b.click("Support")
	b.click("Mei Lin")
	b.click("Erase…")
	b.click("Erase for good")
	b.sees("The person was erased")
	assert.Contains(t, r.Run("people", "export", r.person(r.Member)).Stderr, "nothing is stored")

	b.click("Sign out")
	b.open(r.url())
	b.sees("Sign in with a link")
}

func TestARunningTurnUpdatesByItselfAndCanBeStopped(t *testing.T) {
	t.Parallel()
	b, r := openBrowser(t), startRig(t, consoleOn)
	r.Ask(r.Private(r.Member, "first"), "echo: ")
	b.signIn(r)
	b.open(r.url() + r.chatPath(r.Member))

	r.hold(r.Member)
	b.sees("Working…")
	b.press("Stop")
	r.Expect(r.Member, "An operator stopped")
	b.sees("operator stopped turn")

	run(b, chromedp.Click(chromedp.CSS(".tools summary")))
	r.hold(r.Member)
	b.sees("Working…")
	close(r.released)
	b.sees("echo: hold")
	assert.True(t, run(b, chromedp.Evaluate[bool](`document.activeElement.matches("details[open] > summary")`)), "the reader keeps their place")
}

// markup would leave an element of the class "planted" if any part of it were taken as HTML. It is also a file's name.
const markup = `"'><img class=planted src=x onerror=document.title=1><b class=planted>{{.}}&amp;`

// plantMarkup puts markup into every name, message, argument, result, cause, note, schedule and file name.
func plantMarkup(t *testing.T) (*rig, map[string]page) {
	r := newRig(t, bottest.TelegramPolling)
	quoted := fmt.Sprintf("%q", markup)
	r.Write("data/skills/marked/SKILL.md", "---\nname: marked\ndescription: "+quoted+"\n---\nText")
	r.Write("data/skills/"+markup+"/SKILL.md", "---\nname: [\n---\n")
	r.configure(consoleOn + "skills: {always_active: [cap_files, cap_memory, cap_scheduler]}\naccess: {cap_files: {approve: [files_edit]}}\n" +
		"mcp: {tickets: {description: " + quoted + ", command: none}}\nbudget: {currency: '<b class=planted>'}")
	r.Write("skillgate.yaml", strings.Replace(r.Read("skillgate.yaml"), "model: test-model", "model: "+quoted, 1))
	r.Up()
	for _, id := range []string{r.Member, r.Stranger, r.User(3), r.Group(1)} {
		r.Telegram.SetName(id, markup)
	}
	attachment := r.InGroup(r.Member, markup)
	attachment.File = &fake.File{Kind: "file", Name: markup + ".html", Content: []byte(markup)}
	r.Ask(attachment, "echo: ")
	r.Ask(r.InGroup(r.Member, strings.Join([]string{
		write(markup), `call files_ls {}`, `call memory_store {"content":` + quoted + `}`,
		`call scheduler_add {"prompt":` + quoted + `,"cron":"0 9 1 1 *"}`, `call activate_skill {"skill_id":` + quoted + `}`,
	}, "\n")), "done: ")
	r.Ask(r.InGroup(r.Member, "fail "+markup), "refused this request")
	r.Ask(r.InGroup(r.Member, `call files_edit {"path":`+quoted+`,"edits":[{"old":"x","new":`+quoted+`}]}`), "Approval needed")
	r.Ask(r.Private(r.Stranger, markup), "This bot is private")
	r.AddBot(r.Group(7), markup, r.Stranger)
	r.refuseSends(r.User(3), "Forbidden: "+markup)
	r.Post(r.Private(r.User(3), markup))

	v, typed := r.signIn(), "="+strings.NewReplacer("&", "%26", ";", "%3B", " ", "+").Replace(markup)
	v.await("/waiting", "Given up")
	v.await("/waiting", r.Group(7))
	return r, v.crawl("/chats?q"+typed, "/audit?chat"+typed, "/skills/access?chat"+typed+"&person"+typed, "/?done"+typed, r.chatPath(r.Group(1))+"/files")
}

func TestMarkupStaysTextEverywhere(t *testing.T) {
	t.Parallel()
	r, pages := plantMarkup(t)
	for _, address := range []string{"/", "/failures", "/chats", "/waiting", "/skills", "/people", "/usage", "/audit", r.chatPath(r.Group(1)), r.chatPath(r.Group(1)) + "/files"} {
		assert.Contains(t, pages[address].text(), markup, address)
	}
	for address, p := range pages {
		assert.Contains(t, p.Header.Get("Content-Security-Policy"), "default-src 'none'; style-src 'self'; script-src 'self';", address)
		if !p.isHTML() {
			assert.Contains(t, p.Header.Get("Content-Disposition"), "attachment", address)
			delete(pages, address)
			continue
		}
		for _, element := range p.all("*") {
			assert.NotEqual(t, "planted", attribute(element, "class"), address)
			assert.NotContains(t, attribute(element, "src")+attribute(element, "href"), "//", "%s loads from elsewhere", address)
		}
	}

	t.Run("in a browser", func(t *testing.T) {
		b := openBrowser(t)
		b.signIn(r)
		for address := range pages {
			b.open(r.url() + address)
			assert.True(t, run(b, chromedp.Evaluate[bool](`!document.querySelector(".planted") && document.title.endsWith("Skillgate")`)), address)
		}
		b.open(r.url() + r.chatPath(r.User(3)))
		r.Post(r.Private(r.User(3), "live "+markup))
		b.sees("echo: live " + markup)
		assert.True(t, run(b, chromedp.Evaluate[bool](`!document.querySelector(".planted")`)))
	})
}
