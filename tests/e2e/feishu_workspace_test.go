package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/larksuite/oapi-sdk-go/v3/scene/registration"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
)

// workspaceModel does the three usual jobs from what it is sent alone: the link and the
// mention in the message, and the results of its earlier calls. It answers with the last result.
func workspaceModel(request fakemodel.Request) fakemodel.Reply {
	said, results := bottest.Said(request), request.Results()
	find := func(pattern, text string) string {
		return append(regexp.MustCompile(pattern).FindStringSubmatch(text), "", "")[1]
	}
	last, link, person := strings.Join(results[max(len(results)-1, 0):], ""), find(`(https://\S+)`, said), find(`\((ou_\w+)\)`, said)
	steps := map[string][]string{
		"minutes": {
			`activate_skill {"skill_id":"feishu_docs"}`,
			`feishu_doc_create {"title":"Minutes","content":"## Actions\n| Who | What |\n|-|-|\n| Bo | Ship |","share_with":["chat"]}`,
		},
		"track": {
			`activate_skill {"skill_id":"feishu_tables"}`,
			fmt.Sprintf(`feishu_table_read {"url":%q,"find":"login"}`, link),
			fmt.Sprintf(`feishu_table_append {"url":%q,"fields":[%q,%q],"rows":[["Login fails",%q]]}`,
				link, find(`"name":"([^"]+)","type":"text"`, last), find(`"name":"([^"]+)","type":"people"`, last), person),
		},
		"sum": {
			`activate_skill {"skill_id":"feishu_tables"}`,
			`activate_skill {"skill_id":"cap_office"}`,
			fmt.Sprintf(`feishu_table_read {"url":%q,"save":true}`, link),
			fmt.Sprintf(`office_query {"paths":[%q],"sql":"SELECT sum(Cost) FROM [%s]"}`, find(`"path":"([^"]+)"`, last), find(`([^"/]+)\.csv`, last)),
		},
		"book": {
			`activate_skill {"skill_id":"feishu_calendar"}`,
			fmt.Sprintf(`feishu_calendar_free {"people":[%q],"from":"2030-01-07","to":"2030-01-07","minutes":60}`, person),
			fmt.Sprintf(`feishu_calendar_create {"title":"Review","start":%q,"end":%q,"attendees":[%q]}`,
				find(`"start":"([^"]+)"`, last), find(`"end":"([^"]+)"`, last), person),
		},
	}[strings.Fields(said)[0]]
	if len(results) >= len(steps) {
		return fakemodel.Text("done: `` " + last + " ``")
	}
	name, arguments, _ := strings.Cut(steps[len(results)], " ")
	return fakemodel.CallTool(name, arguments)
}

// workspaceJob asks the bot in the group, with a mention of the member at the end, and allows the cards of these tools.
func workspaceJob(b *bottest.Bot, text, want string, tools ...string) string {
	before := b.Shown(b.Group(1))
	b.Feishu.SayRaw(fakefeishu.Raw{
		Chat: b.Group(1), User: b.Admin, Type: "text", Content: fmt.Sprintf(`{"text":"@_user_1 %s @_user_2"}`, text),
		Mentions: []fakefeishu.Mention{{Key: "@_user_1", ID: fakefeishu.BotID, Name: fakefeishu.BotName, Bot: true}, {Key: "@_user_2", ID: b.Member, Name: "Bo"}},
	})
	for _, tool := range tools {
		card := b.Expect(b.Group(1), "also allows "+tool, before...)
		before = append(before, card)
		b.Press(b.Admin, card, "Allow")
	}
	return b.Expect(b.Group(1), want, before...).Text
}

func TestFeishusThreeJobs(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"person", "bot"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			b := bottest.NewBot(t, bottest.FeishuSocket, workspaceModel, bottest.Extra{Platform: "streaming: false\nworkspace: " + mode, Sections: "timezone: Asia/Shanghai"}).Up()
			f, actor := b.Feishu, fakefeishu.BotID
			// Writes ask once there is outside text. With the person's own account, reads in the group ask too.
			asks := map[string][]string{"track": {"feishu_table_append"}, "book": {"feishu_calendar_create"}}
			if mode == "person" {
				actor, asks = b.Admin, map[string][]string{
					"minutes": {"feishu_doc_create"}, "track": {"feishu_table_read", "feishu_table_append"},
					"sum": {"feishu_table_read"}, "book": {"feishu_calendar_free", "feishu_calendar_create"},
				}
				workspaceSignIn(t, b)
			}

			minutes := regexp.MustCompile(`https://[\w./]+`).FindString(workspaceJob(b, "minutes", fakefeishu.Site+"/docx/", asks["minutes"]...))
			assert.Equal(t, "## Actions\n| Who | What |\n|-|-|\n| Bo | Ship |", f.Markdown(minutes))
			assert.Equal(t, fakefeishu.Manage, f.RightOf(minutes, b.Admin))
			assert.Equal(t, fakefeishu.Edit, f.RightOf(minutes, b.Group(1)))

			tracker := f.AddBitable(actor, fakefeishu.Table{Name: "Bugs", Fields: []fakefeishu.Field{{Name: "问题", Type: 1}, {Name: "负责人", Type: 11}}})
			workspaceJob(b, "track "+f.PutInWiki(tracker)+"?table=tbl0", `"rows_written":1`, asks["track"]...)
			assert.Equal(t, []string{`{"负责人":[{"id":"ou_user2"}],"问题":"Login fails"}`}, f.Records(tracker))

			budget := f.AddSpreadsheet(actor, fakefeishu.Sheet{Title: "Budget", Rows: [][]any{{"Item", "Cost"}, {"Tea", 12.5}, {"Rice", 1030}}})
			workspaceJob(b, "sum "+budget, "1042.5", asks["sum"]...)

			nine := time.Date(2030, 1, 7, 1, 0, 0, 0, time.UTC)
			f.AddEvent(fakefeishu.Event{Organizer: b.Admin, Start: nine, End: nine.Add(2 * time.Hour)})
			f.AddEvent(fakefeishu.Event{Organizer: b.Member, Start: nine.Add(3 * time.Hour), End: nine.Add(9 * time.Hour)})
			workspaceJob(b, "book", "applink.feishu.cn", asks["book"]...)
			booked := f.Events()[2]
			assert.Equal(t, []any{actor, nine.Add(2 * time.Hour), []string{b.Admin, b.Member}}, []any{booked.Organizer, booked.Start, booked.Attendees})

			assert.NotContains(t, fmt.Sprint(b.Model.Requests(), b.Process.Log()), "fake-token")
			if mode == "bot" {
				assert.Contains(t, b.MustRun("cap", "call", "feishu_doc_read", `{"url":"`+minutes+`"}`), "## Actions")
			}
		})
	}
}

// workspaceSignIn has the admin's first link opened by someone else. The admin declines the second, and agrees to the third.
func workspaceSignIn(t *testing.T, b *bottest.Bot) {
	private := b.PrivateChat(b.Admin)
	assert.NotContains(t, workspaceJob(b, "minutes", "must connect their feishu account"), "user_code")
	b.Expect(private, "user_code")
	b.Feishu.Agree(b.Member)
	b.Expect(private, "someone other than you agreed")

	b.Ask(b.Private(b.Admin, "/connect feishu"), "user_code")
	b.Feishu.Decline()
	b.Expect(private, "was declined")

	b.Ask(b.Private(b.Admin, "/connect feishu"), "user_code")
	b.Feishu.Agree(b.Admin)
	b.Expect(private, "is connected")
}

func TestInitCreatesTheFeishuAppByAScanAndDoctorNamesMissingScopes(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.FeishuSocket, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	flags := []string{
		"init", "--platform", "feishu", "--feishu-scan", "--feishu-api-url", b.Feishu.URL, "--feishu-workspace", "Person",
		"--provider", b.Model.URL, "--api-key", bottest.APIKey, "--model", "m",
	}
	b.Feishu.ScanCode(fakefeishu.Scan{Declined: true})
	assert.Contains(t, home.Run(flags...).Stderr, "was declined")
	b.Feishu.ScanCode(fakefeishu.Scan{})
	assert.Regexp(t, "--admin.*The app exists", home.Run(flags...).Stderr)
	initAssertEmpty(t, home)

	b.Feishu.ScanCode(fakefeishu.Scan{User: b.Admin, Lark: true})
	b.Feishu.Fail(fakefeishu.OpBotInfo, 1, fakefeishu.Fault{Code: 11205, Message: "app do not have bot"}) // it awaits review
	output := home.MustRun(flags...)
	assert.Regexp(t, `(?s)failure +feishu.*Wrote .*reviews apps`, output)
	assert.Contains(t, output, "█▀")
	assert.NotContains(t, output+home.Read("skillgate.yaml"), b.Feishu.AppSecret)
	assert.Contains(t, home.Read("skillgate.yaml"), "admins: ["+b.Admin+"]")

	packed, err := base64.RawURLEncoding.DecodeString(regexp.MustCompile(`addons=([\w-]+)`).FindStringSubmatch(output)[1])
	require.NoError(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	var asked registration.AppAddons
	require.NoError(t, json.NewDecoder(unpacked).Decode(&asked))
	assert.Contains(t, asked.Scopes.User, "docx:document")
	assert.Contains(t, asked.Scopes.Tenant, "im:message:send_as_bot")
	assert.NotContains(t, asked.Scopes.Tenant, "im:message.group_msg")
	assert.Contains(t, asked.Events.Items.Tenant, "im.message.receive_v1")
	assert.Equal(t, []string{"card.action.trigger"}, asked.Callbacks.Items)

	b.Feishu.Withhold("im:resource", "im:message.group_msg", "user task:task:write", "tenant docx:document")
	doctorRun(t, home).assert(t, map[string]string{"feishu scopes": "^warning: im:resource .*tenant.*im:message.group_msg .*warning: task:task:write .*user token[^:]*$"})
}
