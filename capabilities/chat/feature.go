// Package chat is the group cap_chat: questions to a chat's people, and posts to other chats.
package chat

import (
	_ "embed"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/feature/destination"
)

//go:embed skill.md
var document string

// service has no state but the store's, so any number of nodes may run one.
type service struct {
	host         *feature.Host
	questions    Questions
	destinations destination.Finder
	// firstSweep is when this process first looked for due questions.
	firstSweep func() time.Time
}

// Feature is asking the team, and posting to it.
func Feature() feature.Feature {
	return feature.Feature{Name: "chat", Data: data, Open: func(host *feature.Host) (feature.Parts, error) {
		s := &service{
			host: host, questions: Questions{host.Store}, destinations: destination.Finder{Store: host.Store, Runtime: host.Runtime},
			firstSweep: sync.OnceValue(time.Now),
		}
		return feature.Parts{
			Groups: []capabilities.Group{s.group()},
			Commands: []bots.Command{
				{Name: "answer", Run: s.answerCommand},
				{Name: "questions", Help: helpQuestions, Run: s.questionsCommand},
			},
			Filter:   replyAsAnswer,
			Origins:  bots.Origins{originName: s.origin},
			QueueDue: s.closeDue,
		}, nil
	}}
}

func (s *service) group() capabilities.Group {
	send := capabilities.Define("chat_send", "Post to another group or a colleague, in the user's name. The user confirms first.", s.send)
	send.Effect = s.sendEffect
	return capabilities.Group{
		Name:  "cap_chat",
		Skill: capabilities.Skill{ID: "cap_chat", Summary: "Hold a vote or collect replies; post to another chat", Document: document, Chinese: "发起投票或收集回复；向另一个会话发消息"},
		Tools: []capabilities.Tool{
			capabilities.Define("chat_ask", "Ask people in this chat. Returns at once; all answers reach you later, in one message.", s.ask).
				OfferAs("who", jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}).
				WithEffect(capabilities.InChat, capabilities.OwnWords).SafeToRepeat(),
			send,
			capabilities.Define("chat_list", "List this chat's known members and, in private, where chat_send can post.", s.list).
				WithEffect(capabilities.InChat, capabilities.OutsideText).OnlyReads().SafeToRepeat(),
		},
	}
}
