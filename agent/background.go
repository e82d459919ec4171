package agent

import "context"

// BackgroundSpan refers to messages that were not for the bot, by the ids of the
// first and the last. Its JSON is a stored format.
type BackgroundSpan struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Cut is set if there was more before First than a turn takes.
	Cut bool `json:"cut,omitempty"`
}

// loadBackground fills in BackgroundText before each model call, so that what has been
// deleted leaves the very next request. No summary is made from it, for the same reason.
func (r *run) loadBackground(ctx context.Context) error {
	var spans []BackgroundSpan
	var into []*string
	for _, messages := range [][]Message{r.history.Earlier, r.history.Current} {
		for i := range messages {
			if message := &messages[i]; message.Background != (BackgroundSpan{}) {
				spans, into = append(spans, message.Background), append(into, &message.BackgroundText)
			}
		}
	}
	if len(spans) == 0 || r.turn.LoadBackground == nil {
		return nil
	}
	texts, err := r.turn.LoadBackground(ctx, spans)
	for i, text := range texts {
		*into[i] = text
	}
	return err
}

// withBackground puts each message's background before its text, where it belongs in time.
func withBackground(messages []Message) []Message {
	for i, message := range messages {
		if message.BackgroundText != "" {
			messages[i].Text, messages[i].BackgroundText = message.BackgroundText+"\n"+message.Text, ""
		}
	}
	return messages
}
