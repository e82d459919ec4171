package openai

import (
	"fmt"
	"unicode"

	"skillgate/agent"
)

// ollamaFingerprint is the system_fingerprint of Ollama, which cuts a prompt that outgrows its window and reports no error.
const ollamaFingerprint = "fp_ollama"

// cutPrompt fails an answer of Ollama's whose count of tokens is too low for the whole request.
func cutPrompt(request agent.Request, got completion) *failure {
	if got.fingerprint != ollamaFingerprint || got.Usage.Input == 0 {
		return nil
	}
	least := leastTokens(request.System)
	for _, tool := range request.Tools {
		least += leastTokens(tool.Description)
	}
	for _, message := range request.Messages {
		least += leastTokens(message.Text)
	}
	if got.Usage.Input >= least {
		return nil
	}
	return &failure{kind: agent.FailureTooLong, detail: fmt.Sprintf(
		"Ollama read only %d of at least %d tokens: raise OLLAMA_CONTEXT_LENGTH, and keep context_tokens within it", got.Usage.Input, least)}
}

// leastTokens is fewer than a tokenizer makes of a text: one for each word or number, and one for two characters of Chinese or Japanese.
func leastTokens(text string) int {
	halves, inWord := 0, false
	for _, r := range text {
		unspaced := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		ofWord := !unspaced && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '\'')
		if unspaced {
			halves++
		} else if ofWord && !inWord {
			halves += 2
		}
		inWord = ofWord
	}
	return halves / 2
}
