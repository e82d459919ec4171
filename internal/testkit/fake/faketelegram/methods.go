package faketelegram

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

const (
	maxText          = 4096
	maxCaption       = 1024
	maxRichText      = 32768
	maxButtons       = 100
	maxDownloadBytes = 20 << 20
	maxUploadBytes   = 50 << 20
	maxPhotoBytes    = 10 << 20
)

var (
	commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	secretToken = regexp.MustCompile(`^[\w-]{0,256}$`)
)

func (r Request) number(field string) int { return int(integer(r.Fields[field])) }

// object decodes a JSON field, and reports false if it is there but malformed.
func (r Request) object(field string, into any) bool {
	return r.Fields[field] == "" || json.Unmarshal([]byte(r.Fields[field]), into) == nil
}

// run carries out any method but getUpdates. It needs s.mu.
func (s *Server) run(r Request) (any, *Fault) {
	if s.options.Old && (r.Method == "sendRichMessage" || r.Method == "sendMessageDraft") {
		return nil, &Fault{Code: http.StatusNotFound, Description: "Not Found"}
	}
	switch r.Method {
	case "getMe":
		me := *botUser
		me.ID = cmp.Or(s.botID, me.ID)
		me.CanReadAllGroupMessages = !s.options.PrivacyMode
		return me, nil
	case "getChatMember":
		return s.chatMember(r.Fields["chat_id"], r.Fields["user_id"])
	case "getChatMemberCount":
		if c := s.chat(r.Fields["chat_id"]); c.members != nil {
			return len(c.members) + len(c.adminBots) + 1, nil // with the bot
		}
		return nil, refuse("chat not found")
	case "getChatAdministrators":
		return s.chat(r.Fields["chat_id"]).administrators(r.Fields["return_bots"] == "true"), nil
	case "getWebhookInfo":
		return models.WebhookInfo{URL: s.webhook.URL, PendingUpdateCount: len(s.pending)}, nil
	case "setWebhook", "deleteWebhook":
		return true, s.setWebhook(r)
	case "setMyCommands":
		return true, s.setMyCommands(r)
	case "getFile":
		return s.getFile(r.Fields["file_id"])
	case "answerCallbackQuery":
		if answered, ok := s.presses[r.Fields["callback_query_id"]]; !ok || answered {
			return nil, refuse("query is too old and response timeout expired or query ID is invalid")
		}
		s.presses[r.Fields["callback_query_id"]] = true
		return true, nil
	case "sendMessage", "sendRichMessage", "sendPhoto", "sendDocument":
		return s.inChat(r, s.send)
	case "editMessageText":
		return s.inChat(r, s.edit)
	case "deleteMessage":
		return s.inChat(r, deleteMessage)
	case "sendMessageDraft":
		return s.inChat(r, sendDraft)
	case "setMessageReaction":
		return s.inChat(r, react)
	case "sendChatAction":
		return s.inChat(r, func(*chat, Request) (any, *Fault) { return true, nil })
	}
	return nil, &Fault{Code: http.StatusNotFound, Description: "Not Found", violation: true}
}

// setWebhook takes plain HTTP, as a self-hosted server does, but only on loopback.
func (s *Server) setWebhook(r Request) *Fault {
	if address := r.Fields["url"]; address != "" {
		link, err := url.Parse(address)
		if err != nil {
			return refuse("invalid webhook URL specified")
		}
		if ip, _ := netip.ParseAddr(link.Hostname()); !ip.IsLoopback() && link.Hostname() != "localhost" {
			return refuse("bad webhook: this server posts to loopback only")
		}
	}
	if !secretToken.MatchString(r.Fields["secret_token"]) {
		return violation("secret token contains unallowed characters")
	}
	if r.Fields["drop_pending_updates"] == "true" {
		return violation("dropping pending updates loses messages")
	}
	s.webhook = Webhook{URL: r.Fields["url"], Secret: r.Fields["secret_token"], MaxConnections: r.number("max_connections")}
	s.queued.Notify()
	return nil
}

func (s *Server) setMyCommands(r Request) *Fault {
	var commands []models.BotCommand
	if !r.object("commands", &commands) || len(commands) > 100 {
		return violation("can't parse commands")
	}
	var menu []string
	for _, c := range commands {
		if !commandName.MatchString(c.Command) || c.Description == "" || utf8.RuneCountInString(c.Description) > 256 {
			return violation("BOT_COMMAND_INVALID: %q", c.Command)
		}
		menu = append(menu, c.Command+": "+c.Description)
	}
	s.menus[r.Fields["language_code"]] = menu
	return nil
}

func (s *Server) getFile(id string) (any, *Fault) {
	content, ok := s.files[id]
	if !ok {
		return nil, violation("invalid file_id")
	}
	if s.options.LocalPath != nil {
		return models.File{FileID: id, FileSize: int64(len(content)), FilePath: s.options.LocalPath(content)}, nil
	}
	if len(content) > maxDownloadBytes {
		return nil, refuse("file is too big")
	}
	return models.File{FileID: id, FileSize: int64(len(content)), FilePath: "files/" + id}, nil
}
