package console

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestATranscriptSaysWhichToolsEachCallHadAndWhy(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn+"access: {cap_files: {who: admins}}\nskills: {always_active: [cap_memory, cap_scheduler]}")
		r.Ask(r.InGroup(r.Admin, activateFiles+write("plan.txt")+"\n"+`call files_read {"path":"none.txt"}`), "done: ")
		r.Ask(r.InGroup(r.Member, `call memory_store {"content":"We ship on Fridays"}`+"\n"+`call scheduler_add {"prompt":"Wish a happy new year","cron":"0 9 1 1 *"}`), "done: ")
		r.Ask(r.InGroup(r.Member, "fail no such region"), "refused this request")

		p := r.signIn().get(r.chatPath(r.Group(1)))
		turns := p.texts("article")
		require.Len(t, turns, 3)
		assert.Regexp(t, `Failed .*Cause .*no such region`, turns[0])
		assert.Regexp(t, `Model call 1 .* \d+ closed .*cap_files activated in this chat Withheld: .*only for admins`, turns[1])
		first, later, _ := strings.Cut(turns[2], "Model call 2")
		assert.Regexp(t, `Model call 1 test-model [\d.]+ m?s [\d,]+ tokens in, \d+ out 0\.\d+ USD .*cap_memory always active .*activated cap_files`, first)
		assert.NotContains(t, first, "+ files_write")
		assert.Regexp(t, `\d+ opened .*cap_files activated in this chat .*\+ files_write .*"path": "plan.txt".* Result \{ "ok": true.*files_read .* Error .*"ok": false`, later)
		assert.Regexp(t, `Active skills .*cap_files .*People .*Notes We ship on Fridays Schedules Wish a happy new year 0 9 1 1 \* .*Files plan.txt 1 B`, p.texts("aside")[0])
	})
}

func TestTheOverviewCountsAndSaysWhatNeedsAttention(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := newRig(t, bottest.TelegramPolling)
		r.scripts = map[string][]fakemodel.Reply{"dear": {{Text: "yes", Usage: fakemodel.Usage{Input: 1_000_000, Output: 500_000}}}}
		r.Write("data/skills/broken/SKILL.md", "---\nname: [\n---\n")
		r.configure(storeSection + consoleOn + filesAreOpen + writesWait)
		r.Up()
		r.Ask(r.Private(r.Admin, "dear"), "yes")
		r.Ask(r.Private(r.Admin, "fail no credit"), "refused this request")
		r.Ask(r.Private(r.Stranger, "hello"), "This bot is private")
		r.Ask(r.Private(r.Admin, write("a.txt")), "Approval needed")

		p := r.signIn().get("/")
		for _, want := range []string{
			"1 turn failed today", "1 call waits for approval", "1 person or group asks", "1 skill could not be loaded",
			"Turns 3", "Failures 1", "Cost 6.00 USD", "no credit", "Turns in progress 1", "Telegram · ready", "test-model",
		} {
			assert.Contains(t, p.text(), want)
		}
		assert.Contains(t, p.follow("could not be loaded").text(), "broken/SKILL.md")
		assert.Contains(t, p.press("Providers").text(), "test-model answers")
	})
}

func TestChatsAreSearchedAndPaged(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := newRig(t, bottest.TelegramPolling)
		r.Configure(bottest.Extra{Allow: []string{"*"}, Platform: "streaming: false", Sections: storeSection + consoleOn})
		r.Up()
		r.Telegram.SetName(r.Group(1), "华东销售 100%")
		r.Telegram.SetName(r.Member, "ÉLODIE Ünal")
		for n := range turnsPerPage + 1 {
			r.Ask(r.InGroup(r.Member, fmt.Sprint("number ", n, ".")), "echo: ")
		}
		for n := range pageSize + 1 {
			r.Say(r.Private(r.User(100+n), "hello"))
		}
		for n := range pageSize + 1 {
			r.Expect(r.User(100+n), "echo: ")
		}
		v := r.signIn()
		for address, rest := range map[string]int{"/chats": 2, "/chats?q=user": 1, "/people": 2, "/usage": 3} { // usage has a total
			p := v.get(address)
			assert.GreaterOrEqual(t, len(p.all("tr")), 1+pageSize, address)
			last := p.follow("Next page")
			assert.Len(t, last.all("tr"), 1+rest, address)
			assert.NotContains(t, last.text(), "Next page", address)
		}
		search := func(query string) page { return v.get("/chats?q=" + url.QueryEscape(query)) }
		for _, query := range []string{"销售", "élodie", " ünal  华东 ", "%", r.Group(1), r.person(r.Member)} {
			assert.Len(t, search(query).all("tr"), 2, query)
			assert.Contains(t, search(query).text(), "华东销售 100%", query)
		}
		assert.Contains(t, search("_").text(), "No chat matches")

		r.Telegram.SetName(r.Group(1), "Renamed")
		r.Ask(r.InGroup(r.Member, "again"), "echo: ")
		assert.Contains(t, search("销售").text(), "No chat matches")
		newest := search("renamed").follow("Renamed")
		assert.Len(t, newest.all("article"), turnsPerPage)
		assert.Regexp(t, `number 1\..*number 0\.`, newest.follow("Older turns").text())
	})
}

func TestTheSkillsPageNamesALibrarysUnreadFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	r.Write("handbook/a.md", "Text")
	r.Write("handbook/<b>.docx", "no zip")
	r.configure(consoleOn + "library: {handbook: {dir: handbook}, wiki: {dir: wiki}}")
	r.Up()
	v := r.signIn()
	assert.NotContains(t, v.await("/", "The folder of the library wiki cannot be read").text(), "handbook")
	skills := v.await("/skills", "2 file(s), 1 passage(s)")
	assert.Regexp(t, ` Library library_handbook .*Libraries library handbook Works .*Warning`, skills.text())
	assert.Contains(t, skills.body, "&lt;b&gt;.docx")
}

func TestWhoMayUseWhatAndWhy(t *testing.T) {
	t.Parallel()
	server := fakemcp.Start(t, fakemcp.Options{Tools: 1})
	r := startRig(t, consoleOn+fmt.Sprintf("mcp: {tickets: {description: File tickets, url: %q}}\n", server.URL)+writesWait)
	r.Ask(r.InGroup(r.Admin, activateFiles+`call activate_skill {"skill_id":"mcp_tickets"}`), "done: ")
	r.Write("refunds/SKILL.md", "---\nname: refunds\ndescription: Our policy\n---\nText")
	r.MustRun("skill", "install", "--yes", "./refunds")
	v := r.signIn()
	skills := v.await("/skills", "Our policy")
	assert.Regexp(t, `cap_files .* Built in cap_files .*mcp_tickets File tickets MCP server .*refunds Our policy Installed from \S+/refunds .*MCP servers mcp_tickets File tickets Tools listed just now HTTP for admins`, skills.text())
	assert.NotContains(t, skills.body, server.URL)
	assert.Contains(t, skills.press("Test").text(), "tools on offer: 1")

	access := func(chat, person string) string {
		return v.get("/skills/access?chat=" + url.QueryEscape(chat) + "&person=" + url.QueryEscape(person)).text()
	}
	group := r.Session(r.Group(1))
	assert.Regexp(t, `Admin May talk here .*tickets_tool_001 Open opened by the skill mcp_tickets`, access(group, r.person(r.Admin)))
	member := access(group, r.person(r.Member))
	assert.Regexp(t, `files_write Open opened by the skill cap_files; needs approval`, member)
	assert.Regexp(t, `Closed activate the skill cap_memory first`, member)
	assert.Regexp(t, `mcp_tickets (all its tools|tickets_tool_001) Closed .*only for admins`, member)
	r.Ask(r.Private(r.Stranger, "hello"), "This bot is private")
	assert.Contains(t, access(r.Session(r.Stranger), r.person(r.Stranger)), "Not let in")
	assert.Contains(t, access("Sales", ""), "Give a chat's id")
	assert.Contains(t, access(group, "feishu:ou_a"), "the chat's own platform")
}

func (p page) rows() [][]string {
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(p.body, "\uFEFF"))).ReadAll()
	require.NoError(p.visitor.t, err)
	return rows
}

func TestUsageAndAuditAsTablesAndAsCSVWhereNamesStayText(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	r.scripts = map[string][]fakemodel.Reply{"dear": {{Text: "yes", Usage: fakemodel.Usage{Input: 1_000_000, Output: 500_000}}}}
	r.configure(consoleOn)
	r.Up()
	r.Telegram.SetName(r.Member, `=SUM(1,"2")`)
	r.Telegram.SetName(r.Group(1), "@销售")
	r.Ask(r.InGroup(r.Member, "dear"), "yes")
	r.Ask(r.Private(r.Admin, "dear"), "yes")
	r.Ask(r.Private(r.Member, "dear"), "yes")
	r.Ask(r.InGroup(r.Member, "/skills on cap_files"), "cap_files")

	v := r.signIn()
	usage := v.get("/usage")
	assert.Equal(t, `=SUM(1,"2") `+r.person(r.Member)+" 2 2,000,000 0 1,000,000 12.00 USD", usage.texts("tr")[1])
	assert.Contains(t, v.get("/usage?by=session").texts("tr"), "@销售 1 1,000,000 0 500,000 6.00 USD")
	assert.Contains(t, v.get("/usage?by=model").texts("tr"), "test-model 3 3,000,000 0 1,500,000 18.00 USD")
	assert.Contains(t, usage.follow("←").text(), "Nothing was spent")
	assert.Len(t, usage.follow("This table as CSV").rows(), 3)
	details := usage.follow("All details as CSV")
	assert.Len(t, details.rows(), 4)
	assert.Contains(t, details.body, `,"'=SUM(1,""2"")",`+r.Session(r.Group(1))+",'@销售,test-model,1,1000000,0,500000,6")

	audit := v.get("/audit?chat=" + r.Session(r.Group(1)))
	assert.Regexp(t, r.person(r.Member)+" activated cap_files .*@销售$", audit.texts("tr")[1])
	assert.Len(t, audit.follow("CSV").rows(), 2)
	assert.Equal(t, []string{"operator", "export", "audit", "web console"}, v.get("/audit.csv").rows()[1][2:])
}

func TestFilesAreOnlyDownloadsAndOnlyTheChatsOwn(t *testing.T) {
	t.Parallel()
	r := startRig(t, consoleOn+filesAreOpen)
	message := r.Private(r.Member, "keep this")
	message.File = &fake.File{Kind: "file", Name: "报告 #1.html", Content: []byte("<h1>report</h1>")}
	r.Ask(message, "echo: ")
	r.Ask(r.Private(r.Admin, write("other.txt")), "done: ")

	v := r.signIn()
	file := v.get(r.chatPath(r.Member)).follow(".html")
	assert.Equal(t, "<h1>report</h1>", file.body)
	assert.Equal(t, "application/octet-stream", file.Header.Get("Content-Type"))
	assert.Regexp(t, `^attachment; filename\*=utf-8''.*%E6%8A%A5`, file.Header.Get("Content-Disposition"))
	assert.Equal(t, "nosniff", file.Header.Get("X-Content-Type-Options"))
	for _, path := range []string{"", ".", "attachments", "other.txt", "../../../skillgate.yaml", r.Dir + "/skillgate.yaml"} {
		assert.Equal(t, http.StatusNotFound, v.get(r.chatPath(r.Member)+"/file?path="+url.QueryEscape(path)).StatusCode, path)
	}
}

func TestBadAddressesGetAPlainAnswer(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		r.Ask(r.Private(r.Member, "hello"), "echo: ")
		v := r.signIn()
		for address, status := range map[string]int{
			"/nothing": 404, "/chats/tg::7": 404, "/chats/words": 404, "/people/43": 404, "/people?id=tg:7": 404, "/static/none.css": 404,
			"/usage?month=May": 400, "/usage?month=0000-01&by=colour&skip=999": 200, "/usage?month=9999-12": 200,
			"/chats?at=x&after=y": 200, "/failures?before=-1": 200, r.chatPath(r.Member) + "?before=99999999999999999999": 200,
			"/chats?q=%00": 400, "/audit?chat=%ff": 400, "/people/tg:%00": 400, "/?lang=fr&theme=pink&done=nothing": 200,
		} {
			assert.Equal(t, status, v.get(address).StatusCode, address)
		}
		for _, address := range []string{"/approvals/7/allow", "/approvals/x/deny", "/pairings/ABC/allow", "/outbox/7/drop", r.chatPath(r.Member) + "/stop?turn=1"} {
			assert.Contains(t, v.do(http.MethodPost, address).text(), "Nothing was changed", address)
		}
		assert.NotContains(t, r.Process.Log(), "level=ERROR")
	})
}
