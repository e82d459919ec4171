package console

import (
	"encoding/json"
	"fmt"
	"html/template"
	"strings"
	"sync"
)

// language is the templates, and the sentences, of one language.
type language struct {
	code      string
	templates *template.Template
	// sentences holds translations by their English text.
	sentences map[string]string
}

// newLanguages loads each language when it is first used. The files are embedded, so a fault in one is a bug, and panics.
func (c *Console) newLanguages() map[string]func() *language {
	languages := map[string]func() *language{}
	for _, code := range []string{"en", "zh"} {
		languages[code] = sync.OnceValue(func() *language {
			l := &language{code: code}
			if translations, err := embedded.ReadFile(code + ".json"); err == nil {
				if err := json.Unmarshal(translations, &l.sentences); err != nil {
					panic(err)
				}
			}
			l.templates = template.Must(template.New(code).Funcs(c.templateFuncs(l)).ParseFS(embedded, "templates/*.html"))
			return l
		})
	}
	return languages
}

// translate fills in a sentence. An English one may have two forms, "one|many", between which the first argument chooses.
func (l *language) translate(text string, args ...any) string {
	if translated, ok := l.sentences[text]; ok {
		text = translated
	} else if one, many, counted := strings.Cut(text, "|"); counted {
		if text = many; fmt.Sprint(args[0]) == "1" {
			text = one
		}
	}
	if len(args) == 0 {
		return text
	}
	return fmt.Sprintf(text, args...)
}

// prose translates one of our own sentences, and sets what stands in backticks as code.
func (l *language) prose(text string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(l.translate(text)), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

// reasons are the gate's and the sender's, which word them in English for the model. Each has one %s at most.
var reasons = [...][2]string{
	{"always open", "始终开放"},
	{"opened by the skill %s", "由技能 %s 开放"},
	{"activate the skill %s first", "需先开启技能 %s"},
	{"no skill that is allowed here opens the group %s", "此处可用的技能都不会开放工具组 %s"},
	{"the skill %s would open it", "技能 %s 可开放它"},
	{"only for the files of active skills", "仅限已开启技能的文件"},
	{"only for chats on %s", "仅限 %s 上的会话"},
	{"only for admins", "仅限管理员"},
	{"not allowed in this session", "此会话不可用"},
	{"not allowed for this person", "此人不可用"},
	{"the group %s is only for admins", "工具组 %s 仅限管理员"},
	{"the group %s is not allowed in this session", "工具组 %s 在此会话不可用"},
	{"the group %s is not allowed for this person", "此人不可使用工具组 %s"},
	{"for admins", "限管理员"},
	{"for %s", "限 %s"},
	{"needs approval", "需要审批"},
	{"it is only for the operator's console", "仅供命令行使用"},
	{"the server of %s cannot be reached for now", "暂时无法连接 %s 的服务器"},
	{"the tools of %s do not fit under llm.max_tools until another skill is deactivated", "%s 的工具超出 llm.max_tools，需先关闭其他技能"},
	{"some tools were left out of the request, as they did not fit or the provider refused them", "部分工具因空间不足或被服务商拒绝，未随请求发送"},

	{"the operator dropped it", "已被运维人员丢弃"},
	{"the chat could not be reached", "无法联系该聊天"},
	{"the platform refused it", "被平台拒绝"},
	{"the platform kept failing to take it", "平台一直未能接收"},
	{"the platform did not confirm it, so it may have arrived after all", "平台未确认，也可能已经送达"},
}

// why translates a list of the gate's reasons. One that it does not know stays in English.
func (l *language) why(text string) string {
	if l.code != "zh" {
		return hideSecrets(text)
	}
	clauses := strings.Split(text, "; ")
	for i, clause := range clauses {
		for _, reason := range reasons {
			before, after, open := strings.Cut(reason[0], "%s")
			rest, starts := strings.CutPrefix(clause, before)
			if name, ends := strings.CutSuffix(rest, after); starts && ends && open == (name != "") {
				clauses[i] = strings.Replace(reason[1], "%s", name, 1)
				break
			}
		}
	}
	return hideSecrets(strings.Join(clauses, "；"))
}
