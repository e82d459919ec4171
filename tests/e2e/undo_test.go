package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

func TestUndoBringsBackAContractThatWasWrittenOver(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		contract := attachmentPath(t, c.upload("file", "contract.docx", "as signed"))
		path := `{"path":"` + contract + `"`
		c.Ask(c.Private(c.Member, "/undo"), "nothing to undo")
		c.Ask(c.Private(c.Member, chatUsing("cap_office", "office_write_doc", path+`,"markdown":"# Revised"}`)), "done: ")
		assert.Contains(t, c.console(c.member, "files_read", path+"}"), "Revised")

		c.restart()
		assert.Contains(t, c.Ask(c.Private(c.Member, "/undo"), "Restored").Text, contract)
		c.Ask(c.Private(c.Member, chatUsing("cap_files", "files_ls", `{}`)), "done: ")
		requests := c.Model.Requests()
		assert.Contains(t, fmt.Sprint(requests[len(requests)-1].Messages), "someone sent /undo")
		assert.Equal(t, []string{"as signed"}, c.storedFiles("data/files_sandbox"))

		c.console(c.member, "files_write", path+`,"content":"second"}`)
		c.console(c.member, "files_write", path+`,"content":"third"}`)
		assert.Regexp(t, `"trash": *\[\s*\{\s*"path": *"`+contract, c.MustRun("sessions", "export", c.Session(c.member)))
		assert.Contains(t, c.console(c.member, "files_restore", path+`,"as_sent":true}`), `"as_sent":true`)
		assert.Equal(t, []string{"as signed"}, c.storedFiles("data/files_sandbox"))
	}, chatPlatforms...)
}

func TestInAGroupUndoIsOnesOwnAndAnAdminsIsAnyones(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	upload := c.InGroup(c.Admin, "the minutes")
	upload.File = &fake.File{Kind: "file", Name: "minutes.txt", Content: []byte("minutes")}
	c.echo(upload)
	c.Ask(c.InGroup(c.Admin, chatUsing("cap_files", "files_write", `{"path":"plan.md","content":"plan"}`)), "done: ")
	c.Ask(c.InGroup(c.Member, "/undo"), "nothing to undo")

	c.Ask(c.InGroup(c.Member, chatUsing("cap_lua_run",
		"files_delete", `{"path":"attachments","recursive":true}`,
		"lua_write_script", `{"path":"s.lua","content":"files.write('plan.md', 'by Lua')"}`,
		"lua_run_script", `{"path":"s.lua"}`)), "done: ")
	assert.Contains(t, c.console(c.group, "files_read", `{"path":"plan.md"}`), "by Lua")
	assert.Regexp(t, `"trash": *\[[^]]*minutes.txt`, c.MustRun("people", "export", "tg:"+c.Admin))
	assert.Regexp(t, `(?s)Restored: .*minutes.txt.*plan.md.*Removed.*s.lua`, c.Ask(c.InGroup(c.Admin, "/undo"), "Restored").Text)
	assert.ElementsMatch(t, []string{"minutes", "plan"}, c.storedFiles("data/files_sandbox"))
}
