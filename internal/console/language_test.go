package console

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestEverySentenceHasItsChineseWithTheSameBlanks(t *testing.T) {
	var chinese map[string]string
	require.NoError(t, json.Unmarshal(chineseJSON, &chinese))

	used, sentence := map[string]bool{}, regexp.MustCompile(`(?:\b(?:t|prose) |\.t\(|translate\()"([^"]*)"`)
	for _, pattern := range []string{"*.go", "templates/*.html"} {
		files, err := fs.Glob(os.DirFS("."), pattern)
		require.NoError(t, err)
		for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, match := range sentence.FindAllSubmatch(source, -1) {
				used[string(match[1])] = true
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(used)), slices.Collect(maps.Keys(chinese)))
	blanks := regexp.MustCompile("%[sd]|`[^`]*`")
	for english, translated := range chinese {
		one, _, _ := strings.Cut(english, "|")
		assert.ElementsMatch(t, blanks.FindAllString(one, -1), blanks.FindAllString(translated, -1), english)
	}
}

func TestTheLanguageFollowsTheChoiceThenTheConfigThenTheBrowser(t *testing.T) {
	t.Parallel()
	sections := consoleOn + "access: {cap_files: {approve: true}, cap_web: {who: admins}, cap_lua: {sessions: ['feishu::*']}}\n"
	r := startRig(t, sections)
	r.Ask(r.InGroup(r.Member, activateFiles), "done: ")
	v := r.signIn()
	v.header.Set("Accept-Language", "zh-CN,zh;q=0.9")
	assert.Contains(t, v.get("/").text(), "概览")
	reasons := v.get("/skills/access?chat=" + r.Session(r.Group(1))).texts("td")
	for i := 3; i < len(reasons); i += 4 {
		assert.NotRegexp(t, `[a-z]+ [a-z]+ `, reasons[i], "the gate has a reason that is not translated")
	}
	assert.Contains(t, reasons, "由技能 cap_files 开放；需要审批")

	assert.Contains(t, v.get("/skills").text(), "设置提醒和定期任务")
	v.chat("/chat", "/skills", "cap_scheduler 设置提醒和定期任务")

	r.reload(sections + "language: en")
	assert.Contains(t, v.get("/").text(), "Overview")
	v.get("/chats?lang=zh&theme=dark")
	chosen := v.get("/")
	assert.Contains(t, chosen.body, `<html lang="zh" data-theme="dark">`)
}

// Nobody in this test writes two English words in a row, so any on a page are the bot's own.
func TestNoPageInChineseHasAnEnglishSentence(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	calls := func(tools ...string) (script []fakemodel.Reply) {
		for i := 0; i < len(tools); i += 2 {
			script = append(script, fakemodel.CallTool(tools[i], tools[i+1]))
		}
		return append(script, fakemodel.Text("好了"))
	}
	r.scripts = map[string][]fakemodel.Reply{
		"开": calls("activate_skill", `{"skill_id":"cap_web"}`, "activate_skill", `{"skill_id":"cap_lua_run"}`, "deactivate_skill", `{"skill_id":"cap_lua_run"}`),
		"拒": calls("activate_skill", `{"skill_id":"cap_web"}`, "activate_skill", `{"skill_id":"none"}`, "deactivate_skill", `{"skill_id":"cap_files"}`,
			"web_fetch", `{}`, "memory_store", `{}`, "files_read", `{}`, "none", `{}`),
		"记": calls("activate_skill", `{"skill_id":"cap_scheduler"}`, "scheduler_add", `{"prompt":"报告","cron":"0 9 * * 1"}`, "scheduler_add", `{"prompt":"巡检","every":"2h"}`,
			"activate_skill", `{"skill_id":"cap_memory"}`, "memory_store", `{"content":"周五发布"}`),
		"学": calls("activate_skill", `{"skill_id":"cap_learn"}`, "skill_propose", `{"skill_id":"weekly","summary":"周报","document":"写周报","cap_groups":["cap_files"]}`),
		"写": calls("files_write", `{"path":"a.txt","content":"x"}`),
		"丢": calls(),
		"绕": calls(slices.Repeat([]string{"files_ls", `{}`}, 9)...),
	}
	r.Write("handbook/a.md", "文")
	r.Write("empty/.keep", "")
	r.configure(consoleOn + `language: zh
agent: {max_steps: 8}
skills: {always_active: [cap_files]}
access: {cap_files: {approve: [files_write]}, cap_web: {who: admins}}
library: {handbook: {dir: handbook, description: 手册}, empty: {dir: empty, description: 空}}
mcp: {tickets: {command: "false"}}
log: {message_text: true}`)
	r.Up()
	r.Telegram.SetName(r.Group(1), "销售")
	r.Telegram.SetName(r.Stranger, "路人")
	r.Ask(r.InGroup(r.Admin, "开"), "好了")
	for _, text := range []string{"拒", "记", "学"} {
		r.Ask(r.InGroup(r.Member, text), "好了")
	}
	v := r.visitor()
	v.get(r.link()).press("登录")
	r.Ask(r.InGroup(r.Member, "写"), "files_write")
	before := r.Shown(r.Group(1))
	v.await("/waiting", "它需要管理员批准").press("拒绝")
	r.Expect(r.Group(1), "好了", before...)
	r.Post(r.InGroup(r.Member, "写"))
	v.await("/waiting", "它需要管理员批准")
	r.Post(r.InGroup(r.Member, "/stop"))
	v.await("/audit", "这一轮已被停止")
	r.Post(r.InGroup(r.Member, "绕"))
	v.await("/failures", "达到步数上限")
	r.Post(r.Private(r.Admin, "写"))
	v.await("/waiting", "它需要管理员批准")
	r.Post(r.Private(r.Stranger, "你好"))
	r.refuseSends(r.Member, "Forbidden")
	r.Post(r.Private(r.Member, "丢"))
	v.await("/waiting", "已放弃").press("丢弃")
	v.await("/waiting", "配对码").press("屏蔽")
	v.await("/skills", "1 个文件，1 个段落")
	v.await("/", "等待发送的消息 0")
	assert.Contains(t, v.get("/audit").text(), "屏蔽了 准入申请 网页控制台 路人 tg::")

	sentence := regexp.MustCompile(`\b[A-Za-z]+ [a-z]{2,}\b( [a-z]+)*`)
	for address, p := range v.crawl("/skills/access?chat="+r.Session(r.Group(1))+"&person="+r.person(r.Member), "/chat") {
		for _, element := range p.all("*") {
			for node := range element.ChildNodes() {
				// A call's result and a command are shown as they are, and so is the platform's own error.
				if p.isHTML() && node.Type == html.TextNode && element.Data != "pre" && !strings.HasPrefix(node.Data, "skillgate ") && !strings.Contains(node.Data, "Forbidden") {
					assert.Empty(t, sentence.FindString(node.Data), "%s: %s", address, node.Data)
				}
			}
		}
	}
}
