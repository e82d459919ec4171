package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/faketelegram"
)

func TestAScheduleInADeletedTopicIsPausedAndTheGroupsOwnGoesOn(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: builtinQuickSchedules})
	inTopic := c.InGroup(c.Member, builtinEverySecond("say in the topic"))
	inTopic.Thread = 7
	c.Ask(inTopic, "next_run")
	c.Ask(c.InGroup(c.Member, builtinEverySecond("say in the group")), "next_run")
	c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
		if r.Fields["message_thread_id"] == "7" {
			return &faketelegram.Fault{Code: http.StatusBadRequest, Description: "Bad Request: message thread not found"}
		}
		return nil
	})

	c.eventually("the topic's schedule to be paused", func() bool {
		return strings.Contains(c.console(c.group+"::7", "scheduler_list", "{}"), `"paused":true`)
	})
	assert.Contains(t, c.console(c.group, "scheduler_list", "{}"), "next_run")
}
