package feishuapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"skillgate/internal/text/lazyregexp"
)

// Codes that any call can answer with.
const (
	CodeAppLacksScope  = 99991672
	CodeUserLacksScope = 99991679
	// CodeQuotaSpent comes with HTTP 429, but lasts until the month ends or the plan is raised.
	CodeQuotaSpent = 99991403
)

var (
	badCredentialCodes = []int{10003, 10014, 10015}
	staleTokenCodes    = []int{99991663, 99991664, 99991668, 99991671, 99991677}
	// The gateway's, messages', sheets', bitables' (also for calls at once) and calendars'.
	rateLimitCodes = []int{99991400, 230020, 90217, 1254290, 1254291, 190004, 190005, 190010}
	// Internal errors, and "still sending", that can come without a 5xx status.
	passingCodes = []int{1500, 1503, 2200, 5000, 230049, 300120, 1061001, 1061006, 1061045, 1254608, 1255001, 1255002, 1255040, 1254607}

	scopeNames = lazyregexp.New(`\b[a-z_]+(?::[a-z_][a-z0-9_.]*[a-z])+`)
)

// ErrCredentials means that trying again will not help.
var ErrCredentials = errors.New("Feishu rejected feishu.app_id and feishu.app_secret: copy both from the app's Credentials page, and for Lark set feishu.api_url to https://open.larksuite.com") //nolint:staticcheck // It starts with a name.

// Error is an answer that reports a failure. Code is zero when it did not come from the API itself.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"msg"`
	Status  int    `json:"-"`

	retryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Code == 0 {
		return fmt.Sprintf("feishu: unexpected answer with HTTP status %d", e.Status)
	}
	return fmt.Sprintf("feishu: code %d: %.400s", e.Code, e.Message)
}

// Scopes returns the scopes that the message names, of which one is enough.
func (e *Error) Scopes() (scopes []string) {
	for _, scope := range scopeNames().FindAllString(e.Message, 8) {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// failureIn returns the failure that an answer reports, if any.
func failureIn(response *http.Response, body []byte) error {
	failure := &Error{Status: response.StatusCode}
	if json.Unmarshal(body, failure) == nil && failure.Code == 0 && failure.Status == http.StatusOK {
		return nil
	}
	if failure.Status == http.StatusTooManyRequests && failure.Code != CodeQuotaSpent || slices.Contains(rateLimitCodes, failure.Code) {
		seconds, _ := strconv.Atoi(response.Header.Get("X-Ogw-Ratelimit-Reset"))
		failure.retryAfter = time.Duration(min(max(seconds, 1), 3600)) * time.Second
	}
	return failure
}

// HasCode reports whether err is an answer with one of the codes.
func HasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, failure.Code)
}

// StaleToken reports whether Feishu turned down the access token.
func StaleToken(err error) bool { return HasCode(err, staleTokenCodes...) }

// Refused reports whether the same request would fail again.
func Refused(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code != 0 && failure.Status < http.StatusInternalServerError && failure.retryAfter == 0 &&
		failure.Code != CodeQuotaSpent && !HasCode(err, passingCodes...) && !StaleToken(err)
}

// RetryAfter is zero unless err is a rate limit.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.retryAfter
	}
	return 0
}
