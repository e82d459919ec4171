package openai

import "skillgate/agent"

// quirk is a set of demands that some providers make and others refuse. They are
// learnt from a refusal, since a gateway's host name does not say who is behind it.
type quirk uint32

const (
	refusesStreamOptions quirk = 1 << iota
	refusesReasoning
	wantsReasoning
	wantsSignatures
	wantsNoEffort
	refusesSignature
	refusesImage
	refusesSafetyID
	// These four are also found by trying, whatever the refusal says.
	refusesEmptyContent // wants null as the content beside tool calls
	refusesCacheHints   // knows neither prompt_cache_key nor cache_control
	refusesEncrypted    // may not be asked for encrypted reasoning
	refusesAddedTools   // wants all tools at the start of a request

	// lasting leaves out what may be the fault of one message in one history.
	lasting = refusesStreamOptions | refusesReasoning | wantsReasoning | wantsSignatures | wantsNoEffort | refusesCacheHints | refusesEncrypted | refusesSafetyID |
		refusesAddedTools
)

// quirk returns the demand that a failure reveals, if there is a failure and it does.
func (f *failure) quirk() quirk {
	switch {
	case f == nil || f.kind != agent.FailureRejected || f.flagged:
		return 0
	case mentions(f.detail, "stream_options", "include_usage"):
		return refusesStreamOptions
	case mentions(f.detail, "additional_tools", "namespace"):
		return refusesAddedTools
	case mentions(f.detail, "safety_identifier"):
		return refusesSafetyID
	case mentions(f.detail, "prompt_cache_key", "cache_control"):
		return refusesCacheHints
	case mentions(f.detail, "invalid_encrypted_content", "could not be verified", "could not be decrypted", "'rs_"):
		return refusesSignature
	case mentions(f.detail, "encrypted content is not supported"):
		return refusesEncrypted
	case mentions(f.detail, "reasoning_effort to 'none'"):
		return wantsNoEffort
	case mentions(f.detail, "thought_signature") && mentions(f.detail, "missing"):
		return wantsSignatures
	case mentions(f.detail, "reasoning_content") && mentions(f.detail, "missing", "passed back", "required"):
		return wantsReasoning
	case mentions(f.detail, "reasoning") && mentions(f.detail, "message") && mentions(f.detail, "unsupported", "unknown", "not permitted"):
		return refusesReasoning
	case mentions(f.detail, "signature"):
		return refusesSignature
	case mentions(f.detail, "image", "vision", "multimodal"):
		return refusesImage
	}
	return 0
}
