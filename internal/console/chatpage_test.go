package console

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"image"
	"image/png"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"skillgate/bots/webchat"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/seeded"
)

type upload struct{ name, content string }

// submit sends the chat page's form, as a browser without scripts does.
func (p page) submit(id, text string, files ...upload) page {
	v := p.visitor
	v.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	require.NoError(v.t, form.WriteField("id", id))
	require.NoError(v.t, form.WriteField("text", text))
	for _, file := range files {
		part, err := form.CreateFormFile("file", file.name)
		require.NoError(v.t, err)
		_, err = io.WriteString(part, file.content)
		require.NoError(v.t, err)
	}
	require.NoError(v.t, form.Close())
	v.header.Set("Content-Type", form.FormDataContentType())
	defer v.header.Del("Content-Type")
	return v.send(http.MethodPost, attribute(p.all("textarea")[0].Parent, "action"), &body)
}

// chat writes on the chat page at an address, and waits for it to say something.
func (v *visitor) chat(address, text, want string, files ...upload) page {
	v.t.Helper()
	require.Equal(v.t, http.StatusOK, v.get(address).submit(rand.Text(), text, files...).StatusCode)
	return v.await(address, want)
}

func (r *rig) lastRequest() string {
	requests := r.Model.Requests()
	return fmt.Sprint(requests[len(requests)-1].System, requests[len(requests)-1].Messages)
}

func picture(t *testing.T) string {
	var encoded strings.Builder
	require.NoError(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 40, 30))))
	return encoded.String()
}

func TestWithOnlyAModelServePrintsALinkToTheChatPage(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(bottest.Obedient)
	t.Cleanup(model.Close)
	home := bottest.NewHome(t)
	home.Env = []string{"OPENAI_BASE_URL=" + model.URL, "OPENAI_MODEL=small", "CONSOLE_LISTEN=127.0.0.1:0"}
	command := home.Command(context.Background(), "serve")
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	r := &rig{t: t, Bot: &bottest.Bot{Home: home, Process: home.Start(command)}}
	printed, err := bufio.NewReader(output).ReadString('`')
	require.NoError(t, err)
	link := regexp.MustCompile(`http://127\.0\.0\.1:\d+/signin\S+`).FindString(printed)
	assert.NotContains(t, r.Process.Log(), link)

	v := r.visitor()
	assert.Equal(t, "/chat", v.get(link).press("Sign in").Request.URL.Path)
	v.chat("/chat", "hello", "echo: hello")
	assert.True(t, strings.HasPrefix(r.MustRun("console", "link"), r.url()+"/signin"), "a later link has the port that was taken")
}

func TestAProviderWithoutAModelIsToldOnlyThat(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Env = []string{"OPENAI_BASE_URL=http://127.0.0.1:1/v1"}
	assert.Regexp(t, `^skillgate: no model: set OPENAI_MODEL`, home.Run("serve").Stderr)
}

func TestTheChatPageCarriesFilesBothWaysAndForgetsThem(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, consoleOn+filesAreOpen+storeSection)
		v := r.signIn()
		large := strings.Repeat("0123456789abcdef", 32<<10) // exactly two chunks
		p := v.chat("/chat", "here", "saved as", upload{"报告.txt", large}, upload{"empty.txt", ""}, upload{"dot.png", picture(t)}, upload{"page.png", "<html><script>1</script>"})
		assert.Equal(t, large, p.follow("报告.txt").body)
		assert.Empty(t, p.follow("empty.txt").body)
		assert.Equal(t, "image/png", p.follow("dot.png").Header.Get("Content-Type"))
		assert.Equal(t, "application/octet-stream", p.follow("page.png").Header.Get("Content-Type"), "a name makes no picture")
		stored := v.get("/chats/web::operator/files")
		assert.Equal(t, large, stored.follow("报告.txt").body)

		p = v.chat("/chat", write("out.txt")+"\n"+`call files_send {"path":"out.txt"}`, "done: ")
		download := p.first("a", "out.txt", "href")
		assert.Equal(t, "x", v.get(download).body)
		assert.Contains(t, r.MustRun("sessions", "export", "web::operator"), `"chat_page"`)

		p = v.chat("/chat", "/forget", "Erase all")
		p.press("Erase")
		assert.NotContains(t, v.await("/chat", "history is erased").text(), "报告")
		assert.Equal(t, http.StatusNotFound, v.get(download).StatusCode)
		assert.Equal(t, http.StatusConflict, p.press("Erase").StatusCode, "the button has gone")
	})
}

func TestTheChatPageKeepsNoSecretOfAPastedSignIn(t *testing.T) {
	t.Parallel()
	r := startRig(t, consoleOn)
	v, token, state := r.signIn(), rand.Text(), rand.Text()
	v.chat("/chat", "open http://localhost/signin?console_token="+token, "echo: open")
	v.chat("/chat", "/connect http://localhost/callback?code=4/granted&state="+state, "callback?code=[secret]")
	page := v.chat("/chat", "see /items?code=A17", "echo: see")
	assert.Equal(t, 2, strings.Count(page.text(), "code=A17"), "any other code stays")
	kept := page.body + r.MustRun("sessions", "export", "web::operator")
	for _, secret := range []string{token, state, "granted"} {
		assert.NotContains(t, kept, secret)
	}
}

func TestTheChatPageRefusesWhatIsTooMuchAndTakesAMessageOnce(t *testing.T) {
	t.Parallel()
	r := startRig(t, consoleOn)
	v := r.signIn()
	p := v.get("/chat")
	var many []upload
	for n := range maxUploads + 1 {
		many = append(many, upload{fmt.Sprint(n), "x"})
	}
	assert.Contains(t, p.submit(rand.Text(), "", many...).text(), "A message takes 10 files")
	assert.Contains(t, p.submit(rand.Text(), "", upload{"big", strings.Repeat("x", webchat.MaxFileBytes+1)}).text(), "at most 50 MiB each")
	assert.Contains(t, p.submit(rand.Text(), strings.Repeat("x", maxTextBytes+1)).text(), "Attach a longer one")
	assert.Contains(t, p.submit("", "no id").text(), "did not arrive whole")

	p.submit("the-same-id", "once\x00")
	v.await("/chat", "echo: once")
	p.submit("the-same-id", "once\x00")
	assert.Equal(t, 2, strings.Count(v.chat("/chat", "last", "echo: last").text(), "once\uFFFD"), "the message and its echo")
	assert.Len(t, r.Model.Requests(), 2)
}

func TestAnOperatorChatsAsAMemberOfTheirOwnUnderAChosenProfile(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	sections := fmt.Sprintf("access: {cap_web: {who: admins}}\nskills: {always_active: [cap_memory]}\n"+
		"profiles: [{sessions: ['tg::-5'], instructions: Sell ice., skills: [cap_memory, cap_files]}]\n"+
		"console: {listen: '127.0.0.1:0', operators: [%q]", r.person(r.Admin))
	r.configure(sections + "}")
	r.Up()
	r.Ask(r.Private(r.Admin, `call memory_store {"content":"Takes no sugar","scope":"me"}`), `"ok":true`)
	own := r.signInWith(r.askForLink(r.Admin))

	const openWeb = `call activate_skill {"skill_id":"cap_web"}`
	p := own.chat("/chat", openWeb, "done: ")
	assert.Contains(t, p.text(), "with a member's rights")
	assert.Contains(t, p.text(), `"ok":false`)
	assert.NotContains(t, r.lastRequest(), "Takes no sugar")
	assert.NotContains(t, r.signIn().get("/chat").text(), "cap_web\"", "another operator has another chat")

	underProfile := "/chat?profile=" + p.first("option", "Profile of tg::-5", "value")
	p = own.chat(underProfile, "hello", "echo: hello")
	assert.Contains(t, r.lastRequest(), "Sell ice.")
	assert.NotContains(t, r.lastRequest(), openWeb)
	assert.NotContains(t, p.texts("aside")[0], "cap_office")
	assert.Equal(t, http.StatusNotFound, own.get("/chat?profile=other").StatusCode)

	r.reload(sections + fmt.Sprintf(", admins: [%q]}", r.person(r.Admin)))
	assert.Contains(t, own.chat("/chat", openWeb, `"ok":true`).texts("aside")[0], "web_fetch")
	assert.Contains(t, r.signIn().get("/chat").text(), "with a member's rights")
}

func TestATasksMessageIsKeptInPlaceAndItsButtonStopsIt(t *testing.T) {
	t.Parallel()
	r := &rig{t: t}
	r.Bot = bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if !request.HasTool("task_start") {
			<-request.Context.Done()
		}
		return bottest.Obedient(request)
	}, bottest.Extra{Sections: consoleOn + "skills: {always_active: [cap_tasks]}"})
	r.Up()
	v := r.signIn()
	v.chat("/chat", `call task_start {"goal":"Count the stars"}`, "done: ")
	v.await("/chat/messages", "Stop").press("Stop")
	// The reply to the press and the removal of the status come in either order.
	stopped := v.until("/chat/messages", "the task's end, with no button left", func(p page) bool {
		return strings.Contains(p.text(), "is stopped") && len(p.all("button")) == 0
	})
	assert.Equal(t, 3, strings.Count(stopped.body, `class="message `), "the request, its answer, and the stop in place of the status")
}

func TestMarkdownBecomesOnlyOurOwnTags(t *testing.T) {
	pieces := []string{
		markup, "[a](javascript:alert(1))", "![p](https://example.org/p.png)", `[b](https://example.org/"onclick="x)`, "<script>", "<https://example.org/<b>",
		"**", "`", "```", "~~", "# ", "> ", "- ", "1. ", "\n", "\n\n", "|a|b|\n|-|-:|\n", "|", "&lt;", " ", "字",
	}
	seeded.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
		root, err := html.Parse(strings.NewReader(string(markdownHTML(source))))
		require.NoError(t, err)
		for _, element := range (page{root: root}).all("*") {
			require.Contains(t, strings.Fields("html head body div p span h3 pre hr table tbody tr th td a code del em strong"), element.Data)
			for _, a := range element.Attr {
				require.Contains(t, strings.Fields("class dir tabindex href title target rel"), a.Key)
			}
			require.Regexp(t, `^(https?://|mailto:|$)`, attribute(element, "href"))
		}
	})
}

// say types a message on the chat page, and presses Enter.
func (b *browser) say(text string) {
	b.t.Helper()
	b.until(`!document.getElementById("send").disabled`)
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`document.querySelector("textarea").focus(), document.execCommand("insertText", false, %q)`, text)))
	run(b, chromedp.KeyEvent("\r"))
}

// until waits for an expression to hold.
func (b *browser) until(condition string) {
	b.t.Helper()
	shown := run(b, chromedp.Evaluate[string](`new Promise((done) => {
		const look = () => (`+condition+`) ? done("") : requestAnimationFrame(look);
		look();
		setTimeout(() => done(document.body.innerText), 50000);
	})`, chromedp.EvalAwaitPromise))
	require.Empty(b.t, shown, condition)
}

func TestTheChatPageInABrowser(t *testing.T) {
	b, r := openBrowser(t), newRig(t, bottest.TelegramPolling)
	pieces, quoted := make(chan string), fmt.Sprintf("%q", markup)
	r.scripts = map[string][]fakemodel.Reply{"stream": {{Text: "**First** " + markup, Pieces: pieces}}}
	r.Write("data/skills/marked/SKILL.md", "---\nname: marked\ndescription: "+quoted+"\n---\nText")
	r.configure("console: {listen: '127.0.0.1:0', admins: [operator]}\n" + writesWait)
	r.Up()
	b.signIn(r)
	b.click("Try it")

	t.Log("an answer grows, and takes its preview's place")
	b.say("stream")
	b.until(`document.querySelector(".preview strong")?.textContent === "First"`)
	pieces <- "\n\n| Name | n |\n|-|-:|\n| " + markup + " | 7 |\n\n![far](" + r.Model.URL + "/far.png)"
	b.until(`document.querySelector(".preview td.number")?.textContent === "7"`)
	close(pieces)
	b.until(`document.querySelectorAll(".message").length === 2 && document.querySelector(".message.answer table") && !document.getElementById("working")`)

	t.Log("a file goes in")
	path := filepath.Join(t.TempDir(), markup+".png")
	require.NoError(t, os.WriteFile(path, []byte(picture(t)), 0o600))
	run(b, chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
	b.sees(markup + ".png ×")
	b.say(markup)
	b.sees("photo saved as")
	b.until(`document.querySelector(".said img").naturalWidth === 40 && document.querySelector("textarea").value.trim() === ""`)

	t.Log("tools open, a button is pressed and its card replaced, and a file comes out")
	b.say(activateFiles + write(markup) + "\n" + `call files_send {"path":` + quoted + "}")
	b.until(`document.querySelector("#tools .new[data-tool=files_write]") && document.querySelector(".question button")`)
	run(b, chromedp.Click(chromedp.CSS(".question button")))
	b.sees("done: ")
	b.until(`!document.querySelector(".question") && document.querySelector(".message:not(.said) .file") && document.body.innerText.includes("was allowed by")`)
	b.say("/skills")
	b.until(`document.body.innerText.includes("✅ cap_files") && !document.getElementById("working")`)
	run(b, clickOn("✅ cap_files"))
	b.until(`!document.querySelector("[data-tool=files_write]") && !document.body.innerText.includes("✅ cap_files")`)

	t.Log("Stop")
	b.say("hold")
	run(b, chromedp.Click(chromedp.CSS("#stop-button:not([hidden])")))
	b.until(`document.getElementById("stop-button").hidden && document.body.innerText.includes("Stopped")`)

	t.Log("the bot is killed during a turn")
	b.say("hold")
	b.until(`!document.getElementById("stop-button").hidden`)
	r.Process.Crash()
	b.sees("The bot does not answer")
	b.say("kept")
	b.sees("Your message is still here")
	assert.Equal(t, []any{"kept", false, 0.0, 1.0}, run(b, chromedp.Evaluate[[]any](`[document.querySelector("textarea").value.trim(),
		document.body.innerText.includes("Working…"), document.querySelectorAll(".planted").length, document.querySelectorAll("main img").length]`)))
}
