package telegram

import (
	"encoding/json"
	"log/slog"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"
)

// update is the part of Telegram's Update that the bot asks for.
type update struct {
	ID      int64    `json:"update_id"`
	Message *message `json:"message"`
	Press   *press   `json:"callback_query"`
	raw     json.RawMessage
}

// message is the SDK's, except for the fields that it fails to decode whenever
// Telegram adds a variant to them.
type message struct {
	models.Message
	ReplyTo *message `json:"reply_to_message"`
	Rich    richText `json:"rich_message"`
	Origin  *origin  `json:"forward_origin"`
}

// origin is the author of a forwarded message: one of its fields is set.
type origin struct {
	User       models.User `json:"sender_user"`
	HiddenUser string      `json:"sender_user_name"`
	Group      models.Chat `json:"sender_chat"`
	Channel    models.Chat `json:"chat"`
}

type press struct {
	ID      string      `json:"id"`
	From    models.User `json:"from"`
	Message *message    `json:"message"`
	Data    string      `json:"data"`
}

// decodeUpdate never fails, since Telegram would send the same bytes again and
// hold back all that follows. It keeps what it can read.
func decodeUpdate(raw json.RawMessage) update {
	decoded := update{raw: raw}
	err := json.Unmarshal(raw, &decoded)
	if err == nil {
		return decoded
	}
	slog.Warn("could not read all of a Telegram update", "update", decoded.ID, "error", err)
	var core struct {
		Message struct {
			ID       int  `json:"message_id"`
			Thread   int  `json:"message_thread_id"`
			IsTopic  bool `json:"is_topic_message"`
			From     *models.User
			Chat     models.Chat
			Text     string
			Entities []models.MessageEntity
			Caption  string
		}
	}
	if json.Unmarshal(raw, &core) != nil {
		return update{}
	}
	m := core.Message
	return update{raw: raw, Message: &message{Message: models.Message{
		ID: m.ID, MessageThreadID: m.Thread, IsTopicMessage: m.IsTopic,
		From: m.From, Chat: m.Chat, Text: m.Text, Entities: m.Entities, Caption: m.Caption,
	}}}
}

// move reads either of the two notices that a group has become a supergroup.
func (u update) move() (from, to string) {
	switch m := u.Message; {
	case m != nil && m.MigrateToChatID != 0:
		return formatID(m.Chat.ID), formatID(m.MigrateToChatID)
	case m != nil && m.MigrateFromChatID != 0:
		return formatID(m.MigrateFromChatID), formatID(m.Chat.ID)
	}
	return "", ""
}

// serviceFields are parts of the field names that mark Telegram's own notices.
var serviceFields = []string{
	"new_chat_", "left_chat_", "delete_chat_", "chat_owner_", "community_chat_", "chat_background", "video_chat_",
	"forum_topic_", "pinned_message", "checklist_tasks_", "giveaway_completed", "gift", "connected_website",
	"write_access", "passport_data", "proximity_alert", "web_app_data", "wallet", "suggested_post_approv",
	"_created", "_changed", "_added", "_deleted", "_shared", "_payment", "_declined", "_refunded", "_waived", "post_paid",
}

// isService tells a notice, such as of a pinned message, from content of an unknown kind.
func (u update) isService() bool {
	var fields struct{ Message map[string]json.RawMessage }
	_ = json.Unmarshal(u.raw, &fields) // it has been decoded before
	for name := range fields.Message {
		for _, part := range serviceFields {
			if strings.Contains(name, part) {
				return true
			}
		}
	}
	return false
}

// richText is the words of a rich message, whatever its blocks and styles.
type richText string

func (t *richText) UnmarshalJSON(data []byte) (err error) {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(t))
	case '[':
		var pieces []richText
		err = json.Unmarshal(data, &pieces)
		for _, piece := range pieces {
			*t += piece
		}
	case '{':
		var node struct {
			Type                string
			Text, Blocks, Items richText
			Cells               [][]richText
		}
		err = json.Unmarshal(data, &node)
		*t = node.Text + node.Blocks + node.Items
		for _, row := range node.Cells {
			for _, cell := range row {
				*t += "| " + cell + " "
			}
			*t += "|\n"
		}
		if node.Type == "paragraph" || node.Type == "heading" || node.Type == "pre" {
			*t += "\n"
		}
	}
	return err
}

func formatID[T int | int64](id T) string { return strconv.FormatInt(int64(id), 10) }
