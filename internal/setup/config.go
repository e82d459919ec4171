package setup

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"skillgate/config"
)

const larkAPIURL = "https://open.larksuite.com"

// section is the platform's in the config.
func (s *wizard) section() string {
	if s.Platform == "lark" {
		return "feishu"
	}
	return s.Platform
}

func (s *wizard) keyVariable() string { return cmp.Or(s.preset.variable, "LLM_API_KEY") }

// secrets returns the variables that configText refers to.
func (s *wizard) secrets() (secrets []assignment) {
	switch {
	case s.reached < botStage:
	case s.section() == "telegram":
		secrets = []assignment{{"TELEGRAM_BOT_TOKEN", s.TelegramToken}}
	case s.section() == "feishu":
		secrets = []assignment{{"FEISHU_APP_SECRET", s.FeishuAppSecret}}
	}
	if s.reached >= modelStage && s.APIKey != "" {
		secrets = append(secrets, assignment{s.keyVariable(), s.APIKey})
	}
	if s.reached >= searchStage && s.SearchKey != "" {
		secrets = append(secrets, assignment{s.searchVariable(), s.SearchKey})
	}
	return secrets
}

func (s *wizard) admins() (ids []string) {
	for id := range strings.FieldsFuncSeq(s.Admin, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if !strings.EqualFold(id, noAnswer) {
			ids = append(ids, yamlText(id))
		}
	}
	return ids
}

// configText writes the parts that have been asked about so far.
func (s *wizard) configText() string {
	zone := "UTC"
	if s.reached >= zoneStage {
		zone = cmp.Or(s.Timezone, zone)
	}
	text := "# Skillgate's settings. `skillgate doctor` checks them; docs/configuration.md lists every key.\n" +
		"# ${NAME} comes from the environment, or from the .env beside this file.\n\n" +
		"data_dir: ./data   # the store, each chat's files, and your skills\n" +
		"timezone: " + yamlText(zone) + "   # of the model's clock and of reminders, such as Asia/Shanghai\n"
	if s.reached >= modelStage {
		text += yamlSection("llm", s.modelLines())
	}
	if s.reached >= botStage && s.Platform != noAnswer {
		text += yamlSection(s.section(), s.botLines())
	} else if s.reached >= botStage {
		text += yamlSection("console", []string{"listen: " + config.ConsoleAloneAddress + "   # the chat page; `skillgate console link` signs you in"})
	}
	if s.reached >= searchStage && s.Search != "" {
		text += yamlSection("web", s.searchLines())
	}
	if s.reached >= libraryStage && s.Library != "" {
		text += yamlSection("library", s.libraryLines())
	}
	return text + "\n# agent:\n#   instructions: Be brief.   # your persona and rules\n"
}

func (s *wizard) modelLines() []string {
	lines := []string{"base_url: " + yamlText(s.BaseURL)}
	if key := "${" + s.keyVariable() + "}"; s.preset.name == azure {
		lines = append(lines, "headers:", "  api-key: "+key)
	} else if s.APIKey != "" {
		lines = append(lines, "api_key: "+key)
	}
	return append(append(lines, "model: "+yamlText(s.Model)), s.preset.settings...)
}

func (s *wizard) botLines() []string {
	lines, address := []string{"token: ${TELEGRAM_BOT_TOKEN}"}, s.TelegramAPIURL
	if s.section() == "feishu" {
		lines, address = []string{"app_id: " + yamlText(s.FeishuAppID), "app_secret: ${FEISHU_APP_SECRET}"}, s.FeishuAPIURL
	}
	if s.Platform == "lark" {
		address = cmp.Or(address, larkAPIURL)
	}
	if address != "" {
		lines = append(lines, "api_url: "+yamlText(address))
	}
	lines = append(lines, s.workspaceLines()...)
	var admins []string
	if s.reached >= adminStage {
		admins = s.admins()
	}
	return append(lines,
		"admins: ["+strings.Join(admins, ", ")+"]   # user ids; the bot tells strangers theirs",
		`allow: []   # other users' or groups' ids; "*" is everyone`)
}

func yamlSection(name string, lines []string) string {
	return fmt.Sprintf("\n%s:\n  %s\n", name, strings.Join(lines, "\n  "))
}

// yamlText writes any text so that it loads as itself, with quotes only where needed.
func yamlText(text string) string {
	if regexp.MustCompile(`^\w([\w./:-]*[\w/])?$`).MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}
