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
