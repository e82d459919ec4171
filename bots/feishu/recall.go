package feishu

import (
	"context"

	"skillgate/bots"
)

type recallEvent struct {
	MessageID string `json:"message_id"`
	ChatID    string `json:"chat_id"`
}

// recall keeps its place among the chat's events, so that it cannot overtake the message that it takes back.
func (a *Adapter) recall(e recallEvent) storeEvent {
	ahead, leave := a.lines.join(e.ChatID)
	return func(ctx context.Context, receiver bots.Receiver) (eventAnswer, error) {
		defer leave()
		if ahead != nil {
			<-ahead
		}
		return eventAnswer{}, receiver.Recall(ctx, e.ChatID, e.MessageID)
	}
}
