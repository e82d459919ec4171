package app

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/agent"
)

func TestAThreadStaysAtItsGroupsModelIfThatHasItsOwnAddress(t *testing.T) {
	profileOf := chatProfiles(openWith(t, `
llm: {base_url: "http://hosted.invalid/v1", model: common}
models:
  local: {base_url: "http://local.invalid/v1", model: small}
  smart: {model: big}
profiles:
  - {sessions: ["feishu::oc_1"], model: local}
  - {sessions: ["feishu::oc_1::named"], model: smart}
  - {sessions: ["feishu::oc_1::styled"], instructions: Be brief.}
  - {sessions: ["feishu::oc_2"], model: smart}
`).config)
	for session, model := range map[agent.SessionID]string{
		"feishu::oc_1": "local", "feishu::oc_1::any": "local", "feishu::oc_1::styled": "local",
		"feishu::oc_1::named": "smart", "feishu::oc_2::any": "", "feishu::oc_3::any": "",
	} {
		assert.Equal(t, model, profileOf(session).Model, session)
	}
}
