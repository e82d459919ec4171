package console

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

//go:embed zh.json
var chineseJSON []byte

// language is the templates, and the sentences, of one language.
type language struct {
	code      string
	templates *template.Template
	// chinese is zh.json: the pages' sentences by their English text.
	chinese map[string]string
}

// newLanguages loads each language when it is first used. The files are embedded, so a fault in one is a bug, and panics.
func (c *Console) newLanguages() map[string]func() *language {
	languages := map[string]func() *language{}
	for _, code := range []string{"en", "zh"} {
		languages[code] = sync.OnceValue(func() *language {
			l := &language{code: code}
			if err := json.Unmarshal(chineseJSON, &l.chinese); err != nil {
				panic(err)
			}
			l.templates = template.Must(template.New(code).Funcs(c.templateFuncs(l)).ParseFS(embedded, "templates/*.html"))
			return l
		})
	}
	return languages
}

// translate fills in a sentence. An English one may have two forms, "one|many", between which the first argument chooses.
func (l *language) translate(text string, args ...any) string {
	sentence := phrase.Phrase{En: text, Zh: cmp.Or(l.chinese[text], text)}
	if one, many, counted := strings.Cut(text, "|"); counted {
		if sentence.En = many; fmt.Sprint(args[0]) == "1" {
			sentence.En = one
		}
	}
	return sentence.In(l.code, args...)
}

// prose translates one of our own sentences, and sets what stands in backticks as code.
func (l *language) prose(text string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(l.translate(text)), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

// why shows a reason that was worded in both languages.
func (l *language) why(reason agent.Wording) string { return hideSecrets(reason.In(l.code)) }

// limitsInChinese stand in for the causes that are the bot's own, which are stored in English.
var limitsInChinese = map[store.Outcome]string{
	store.OverBudget: "已达到 budget 中的某项上限",
	store.StepLimit:  "模型调用次数已达上限",
	store.TimedOut:   "用时已达上限",
}

// cause says why a turn failed. A provider's or the store's error stays in its own words.
func (l *language) cause(outcome store.Outcome, stored string) string {
	return agent.Wording{En: stored, Zh: limitsInChinese[outcome]}.In(l.code)
}
