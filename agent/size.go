package agent

import (
	"encoding/json"
	"slices"
	"unicode/utf8"
)

// Sizes are estimates, as each provider has its own tokenizer. Three bytes a
// token is about right for Chinese and JSON, and errs on the safe side for English.
const (
	bytesPerToken    = 3
	tokensPerMessage = 8
	tokensPerImage   = 1200

	maxAnswerReserve = 16_000
	maxResultBytes   = 128 << 10
	// stubBytes is what is left of a message that has made way for newer ones.
	stubBytes = 160
	clipMark  = " […cut to fit]"
)

// requestRoom leaves a part of the window for the answer.
func requestRoom(contextTokens int) int {
	return contextTokens - min(contextTokens/4, maxAnswerReserve)
}

// resultBytes lets one tool result take a quarter of a request.
func resultBytes(room int) int { return max(stubBytes, min(room*bytesPerToken/4, maxResultBytes)) }

func messageTokens(message Message) int {
	size := len(message.Text) + len(message.BackgroundText) + len(message.CallID)
	if message.Joined {
		size += len(beforeJoined) + tokensPerMessage*bytesPerToken
	}
	if message.Role == RoleTool && len(message.Images) > 0 { // what wellFormed adds to carry them
		size += len(beforePicture) + len(picturesCaption(message.Images)) + 2*tokensPerMessage*bytesPerToken
	}
	if !message.Replay.Cut {
		size += len(message.Replay.Fields)
	}
	for _, call := range message.Calls {
		size += len(call.ID) + len(call.Name) + len(call.Arguments) + len(call.Extra)
	}
	return size/bytesPerToken + tokensPerMessage*(1+len(message.Calls)) + tokensPerImage*len(message.Images)
}

func tokens(messages []Message) (sum int) {
	for _, message := range messages {
		sum += messageTokens(message)
	}
	return sum
}

// pastTokens counts earlier turns as they are sent, with what wellFormed may add.
func pastTokens(earlier []Message) int {
	return tokens(wellFormed(earlier)) + messageTokens(Message{Text: noAnswer})
}

func requestTokens(request Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return size/bytesPerToken + tokensPerMessage*(1+len(request.Tools)) + tokens(request.Messages)
}

// clip cuts text between characters to about limit bytes, and says that it did.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return prefix(text, limit-len(clipMark)) + clipMark
}

func prefix(text string, limit int) string {
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:max(limit, 0)]
}

// capResult keeps a tool result within limit bytes, and a JSON object with ok.
func capResult(result string, limit int) string {
	if len(result) <= limit {
		return result
	}
	capped := struct {
		OK        bool   `json:"ok"`
		Truncated bool   `json:"truncated"`
		Bytes     int    `json:"bytes"`
		Start     string `json:"start"`
	}{OK: Succeeded([]byte(result)), Truncated: true, Bytes: len(result)}
	for keep := limit; ; keep = keep * 7 / 8 { // escaping makes the text longer
		capped.Start = prefix(result, keep)
		encoded, _ := json.Marshal(capped) // plain fields always encode
		if len(encoded) <= limit || keep == 0 {
			return string(encoded)
		}
	}
}

// squeeze returns a turn that is too large by itself, shortened to fit room: its
// older steps become stubs, then go whole, and last the rest is cut. The last
// step stays even if it does not fit, or the model would make its calls again.
// The stored messages stay as they are.
func squeeze(turn []Message, room int) []Message {
	if tokens(turn) <= room {
		return turn
	}
	turn = slices.Clone(turn)
	lastStep := len(turn) - 1
	for lastStep > 0 && turn[lastStep].Role != RoleAssistant {
		lastStep--
	}
	for _, role := range []Role{RoleTool, RoleAssistant} { // what the model has noted of a result outlasts it
		for i := 1; i < lastStep && tokens(turn) > room; i++ {
			if turn[i].Role == role {
				turn[i] = shorten(turn[i], stubBytes)
			}
		}
	}
	for first := 1; first < lastStep && tokens(turn) > room; {
		if turn[first].Role == RoleUser { // what the speaker added stays
			first++
			continue
		}
		step := 1 + len(turn[first].Calls)
		turn = slices.Delete(turn, first, first+step)
		lastStep -= step
	}
	whole := slices.Clone(turn)
	for limit := max(room*bytesPerToken, 2*stubBytes); limit > stubBytes && tokens(turn) > room; {
		limit = max(limit*3/4, stubBytes)
		for i := range turn {
			turn[i] = shorten(whole[i], limit)
		}
	}
	return turn
}

// shorten cuts each piece of a message to limit bytes, keeping it valid.
func shorten(message Message, limit int) Message {
	message.Images = message.Images[:min(len(message.Images), limit/bytesPerToken/tokensPerImage)]
	if message.Role == RoleTool {
		message.Text = capResult(message.Text, limit)
		return message
	}
	message.Text, message.BackgroundText = clip(message.Text, limit), clip(message.BackgroundText, limit)
	message.Replay.Cut = len(message.Replay.Fields) > limit
	message.Calls = slices.Clone(message.Calls)
	for i, call := range message.Calls {
		if len(call.Arguments) > limit {
			message.Calls[i].Arguments = `{"note":"arguments cut to fit"}`
		}
	}
	return message
}
