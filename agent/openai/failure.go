package openai

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/lazyregexp"
)

// failure is one failed request.
type failure struct {
	kind agent.FailureKind
	// detail may quote secrets: it leaves the package only through describe.
	detail     string
	retryAfter time.Duration
	// status is the HTTP status of a refusal.
	status int
	// final rules out a retry.
	final bool
	// flagged is agent.ModelError.Flagged.
	flagged bool
	// unread counts the bytes of an answer that broke off before it could be decoded.
	unread int
	// unreachable is set when there was no connection, and answering when the
	// provider had taken the request and begun its answer.
	unreachable, answering bool
}

// errCallTimeout is why a request's context ends at Options.CallTimeout.
var errCallTimeout = errors.New("the answer was not complete within call_timeout")

func (f *failure) Error() string { return string(f.kind) }

// mayPass reports whether the same request could succeed shortly.
func (f *failure) mayPass() bool {
	return f.kind.MayPass() && !f.final && f.retryAfter <= maxRetryWait
}

// isOutage reports whether the failure is known to hit every request.
func (f *failure) isOutage() bool { return f.unreachable || f.kind.MayPass() && f.retryAfter > 0 }

func tooLarge() *failure {
	return &failure{kind: agent.FailureUnavailable, detail: "the answer is too large", final: true, answering: true}
}

// failureOf sorts an error from the SDK or the network. ctx is the request's.
func failureOf(ctx context.Context, err error) *failure {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over || errors.Is(err, bufio.ErrTooLong) {
		return tooLarge()
	}
	if errors.Is(context.Cause(ctx), errCallTimeout) {
		return &failure{kind: agent.FailureTimeout, detail: errCallTimeout.Error(), final: true, answering: true}
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return &failure{kind: agent.FailureTimeout, detail: "nothing came within first_byte_timeout or idle_timeout"}
	}
	network, ok := errors.AsType[*net.OpError](err)
	unreachable := ok && (network.Op == "dial" || network.Op == "proxyconnect")
	return &failure{kind: agent.FailureUnavailable, detail: err.Error(), unreachable: unreachable}
}

// refusal sorts an error response, or an error inside a successful one.
func refusal(status int, body []byte) *failure {
	var parsed any
	words := []string{string(body)}
	if json.Unmarshal(body, &parsed) == nil {
		words = errorWords(parsed)
	}
	detail := fmt.Sprintf("HTTP %d: %s", status, strings.Join(words, "; "))
	if breaksPolicy(body, detail) {
		return &failure{kind: agent.FailureRejected, detail: detail, status: status, flagged: true}
	}
	if status == http.StatusOK {
		status = innerStatus(words)
	}
	return &failure{kind: kindOf(status, detail), detail: detail, status: status, retryAfter: retryDelay(parsed)}
}

// policyCode matches error codes such as bio_policy, cyber_policy and content_policy_violation, also in a gateway's quoted JSON.
var policyCode = lazyregexp.New(`"(code|type)\\?"\s*:\s*\\?"\w*(_policy|policy_violation)\\?"`)

// breaksPolicy reports whether an error says that the provider's usage policy forbids the request or its speaker.
func breaksPolicy(body []byte, detail string) bool {
	return policyCode().Match(body) || mentions(detail, "bio_policy", "cyber_policy", "violating our usage polic") ||
		mentions(detail, "invalid_prompt") && mentions(detail, "safety", "flagged") ||
		mentions(detail, "identifier") && mentions(detail, "blocked")
}

// retryDelay finds the wait that Gemini names in an error's details.
func retryDelay(node any) (wait time.Duration) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			wait = max(wait, retryDelay(item))
		}
	case map[string]any:
		text, _ := node["retryDelay"].(string)
		wait, _ = time.ParseDuration(text) // anything else is no wait
		wait = max(wait, retryDelay(node["error"]), retryDelay(node["details"]))
	}
	return min(wait, maxCooldown)
}

// errorWords collects what an error body says, whichever way it is nested. Other
// fields are left out, because they may repeat the conversation.
func errorWords(node any) (words []string) {
	switch node := node.(type) {
	case nil:
	case []any:
		for _, item := range node {
			words = append(words, errorWords(item)...)
		}
	case map[string]any:
		for _, name := range []string{"error", "code", "type", "param", "message", "msg", "loc", "detail", "metadata", "raw"} {
			words = append(words, errorWords(node[name])...)
		}
	default:
		words = []string{fmt.Sprint(node)}
	}
	return slices.Compact(words)
}

// innerStatus is the status that an error inside a successful response stands for.
func innerStatus(words []string) int {
	for _, word := range words {
		if code, err := strconv.Atoi(word); err == nil && code >= 400 && code < 600 {
			return code
		}
	}
	switch text := strings.Join(words, " "); {
	case mentions(text, "rate limit", "rate_limit"):
		return http.StatusTooManyRequests
	case mentions(text, "invalid_request", "invalid_prompt", "invalid_image", "base64_image", "image_too_", "image_file", "image_parse", "unsupported_image", "data_inspection_failed"):
		return http.StatusBadRequest
	}
	return http.StatusBadGateway
}

// kindOf goes by wording first, since providers disagree on the statuses.
func kindOf(status int, text string) agent.FailureKind {
	switch {
	case status == http.StatusTooManyRequests && mentions(text, "#token-limit", "#rate-limit"): // Qwen calls its throttle insufficient_quota
		return agent.FailureRateLimit
	case status == http.StatusPaymentRequired, mentions(text, "insufficient_quota", "exceeded_current_quota",
		"insufficient balance", "credit balance", "arrearage", "欠费", "余额不足"):
		return agent.FailureQuota
	case status == http.StatusTooManyRequests:
		return agent.FailureRateLimit
	case status == http.StatusRequestEntityTooLarge, mentions(text, "context_length", "context length", "context window",
		"context size", "maximum model length", "input token count", "exceeded model token limit", "range of input length",
		"prompt is too long", "prompt too long", "prompt exceeds max", "prompt 超长", "input is too long", "input tokens exceed",
		"maximum prompt length", "reduce the length of the messages"):
		return agent.FailureTooLong
	case status == http.StatusForbidden && mentions(text, "moderation"):
		return agent.FailureRejected
	case status == http.StatusUnauthorized, status == http.StatusForbidden, mentions(text, "api key not valid", "valid api key"):
		return agent.FailureAuth
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status < http.StatusBadRequest,
		mentions(text, "model_not_found", "invalid_model", "model not exist", "not a valid model", "模型不存在"):
		return agent.FailureNotFound
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		return agent.FailureTimeout
	case status >= http.StatusInternalServerError:
		return agent.FailureUnavailable
	}
	return agent.FailureRejected
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// retryAfter reads the wait that a response asks for, in any of its three spellings.
func retryAfter(header http.Header) time.Duration {
	milliseconds, _ := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64)
	seconds, _ := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if seconds = cmp.Or(milliseconds/1000, seconds); seconds > 0 {
		return time.Duration(min(seconds, maxCooldown.Seconds()) * float64(time.Second))
	}
	return 0
}
