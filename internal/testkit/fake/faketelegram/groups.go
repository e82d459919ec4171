package faketelegram

import (
	"fmt"
	"slices"

	"github.com/go-telegram/bot/models"
)

// AddBot has a user add the bot to a group, and returns an id for Acknowledged.
func (s *Server) AddBot(group, title, by string) (id string) {
	chat := models.Chat{ID: integer(group), Type: models.ChatTypeSupergroup, Title: title}
	return s.Inject("my_chat_member", fmt.Sprintf(
		`{"chat":%s,"from":%s,"date":1,"old_chat_member":{"user":%s,"status":"left"},"new_chat_member":{"user":%[3]s,"status":"member"}}`,
		encode(chat), encode(user(by)), encode(botUser)))
}

// SetMembers says who is in a group from now on.
func (s *Server) SetMembers(group string, users ...string) {
	s.change(func() { s.chat(group).members = users })
}

// PromoteBot makes the bot an admin of a group, which then sends it everything.
func (s *Server) PromoteBot(group string) { s.change(func() { s.chat(group).botAdmin = true }) }

// SetAdminBots says which other bots are in a group, as its admins.
func (s *Server) SetAdminBots(group string, bots ...string) {
	s.change(func() { s.chat(group).adminBots = bots })
}

type membership struct {
	Status string       `json:"status"`
	User   *models.User `json:"user"`
}

// administrators has the group's first member as its owner.
func (c *chat) administrators(withOtherBots bool) (admins []membership) {
	if len(c.members) > 0 {
		admins = append(admins, membership{"creator", user(c.members[0])})
	}
	if c.botAdmin {
		admins = append(admins, membership{"administrator", botUser})
	}
	for i := 0; withOtherBots && i < len(c.adminBots); i++ {
		admins = append(admins, membership{"administrator", &models.User{ID: integer(c.adminBots[i]), IsBot: true}})
	}
	return admins
}

// chatMember needs s.mu.
func (s *Server) chatMember(group, userID string) (any, *Fault) {
	promoted := s.chat(group).botAdmin && integer(userID) == BotID
	if s.chat(group).members == nil && !promoted {
		return nil, refuse("chat not found")
	}
	answer := membership{"left", user(userID)}
	if promoted {
		answer.Status = "administrator"
	} else if slices.Contains(s.chat(group).members, userID) {
		answer.Status = "member"
	}
	return answer, nil
}
