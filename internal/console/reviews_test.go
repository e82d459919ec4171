package console

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAProposedSkillIsReviewedInWaiting(t *testing.T) {
	t.Parallel()
	r := startRig(t, consoleOn)
	r.MustRun("cap", "call", "office_write_doc", `{"path":"letter.docx","markdown":"Dear all"}`, "--session", r.Session(r.PrivateChat(r.Member)))
	r.Ask(r.Private(r.Member, `call activate_skill {"skill_id":"cap_learn"}
call skill_propose {"skill_id":"tea","summary":"Tea","document":"<b>Brew</b> it","files":["letter.docx"]}`), "done: ")
	r.Expect(r.PrivateChat(r.Admin), "Brew")
	r.Ask(r.Private(r.Admin, "/id"), r.Admin) // by now the card's delivery is on record
	v := r.signIn()
	assert.Contains(t, v.get("/").text(), "Proposed skills: 1")
	waiting := v.get("/waiting")
	assert.Contains(t, waiting.text(), "<b>Brew</b> it")
	assert.Contains(t, waiting.follow("letter.docx").Header.Get("Content-Disposition"), "letter.docx")

	assert.Contains(t, waiting.press("Allow for all chats").text(), "all chats now have the skill tea")
	assert.Contains(t, r.Read("data/skills/tea/SKILL.md"), "<b>Brew</b> it")
	r.Expect(r.PrivateChat(r.Member), "was allowed")
	r.Expect(r.PrivateChat(r.Admin), "was allowed")
	assert.Equal(t, http.StatusConflict, waiting.press("Deny").StatusCode)
	assert.NotContains(t, v.get("/waiting").text(), "Brew")

	assert.Contains(t, v.get("/skills").press("Take back").text(), "The skill tea for all chats is removed")
	assert.NoDirExists(t, r.Dir+"/data/skills/tea")
	assert.Contains(t, v.get("/skills").press("Take back").text(), "is again as it was before change 2")
	assert.Contains(t, r.Read("data/skills/tea/SKILL.md"), "<b>Brew</b> it")
}
