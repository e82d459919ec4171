package feishu

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"skillgate/bots"
)

const (
	codeMissingScope     = 99991672
	codeNoPermission     = 230027
	codeDownloadTooLarge = 234037
)

// Feishu's error codes, by what they mean for the next step.
var (
	badCredentialCodes = []int{10003, 10014, 10015}
	staleTokenCodes    = []int{99991663, 99991664, 99991671}
	rateLimitCodes     = []int{230020, 99991400}
	// Internal errors, and "still sending", that can come without a 5xx status.
	passingCodes = []int{1500, 1503, 2200, 5000, 230049, 300120}
	// Outside the group, unavailable to the user, user left, bot stopped, group dissolved.
	chatGoneCodes = []int{230002, 230013, 230029, 230053, 232009}
	// Bad parameters, too large, invalid card.
	badCardCodes = []int{230001, 230025, 230099}
	// The original is recalled, deleted, hidden or unknown, or takes no reply or thread.
	noReplyCodes         = []int{230011, 230019, 230050, 230054, 230071, 230072, 230110, 230111, 231003, 99992354}
	deletedCodes         = []int{230011, 230110}
	streamingClosedCodes = []int{200850, 300309}
)

var errCredentials = errors.New("Feishu rejected feishu.app_id and feishu.app_secret: copy both from the app's Credentials page, and for Lark set feishu.api_url to https://open.larksuite.com") //nolint:staticcheck // It starts with a name.

// apiError is an answer that reports a failure. Code is zero when it did not come from the API itself.
type apiError struct {
	Code       int    `json:"code"`
	Message    string `json:"msg"`
	status     int
	retryAfter time.Duration
}

func (e *apiError) Error() string {
	if e.Code == 0 {
		return fmt.Sprintf("feishu: unexpected answer with HTTP status %d", e.status)
	}
	return fmt.Sprintf("feishu: code %d: %.400s", e.Code, e.Message)
}

// failureIn returns the failure that an answer reports, if any.
func failureIn(status int, header http.Header, body []byte) error {
	failure := &apiError{status: status}
	if json.Unmarshal(body, failure) == nil && failure.Code == 0 && status == http.StatusOK {
		return nil
	}
	if status == http.StatusTooManyRequests || slices.Contains(rateLimitCodes, failure.Code) {
		seconds, _ := strconv.Atoi(header.Get("X-Ogw-Ratelimit-Reset"))
		failure.retryAfter = time.Duration(max(seconds, 1)) * time.Second
	}
	return failure
}

func hasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, failure.Code)
}

// refused reports whether the same request would fail again.
func refused(err error) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && failure.Code != 0 && failure.status < http.StatusInternalServerError && failure.retryAfter == 0 &&
		!hasCode(err, passingCodes...) && !hasCode(err, staleTokenCodes...)
}

// retryAfter is zero unless err is a rate limit.
func retryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*apiError](err); ok {
		return failure.retryAfter
	}
	return 0
}

// classify words a failed send for the outbox. A timeout is an ordinary error:
// the uuid makes a second attempt safe.
func classify(err error) error {
	switch {
	case retryAfter(err) > 0:
		return &bots.RateLimitError{RetryAfter: retryAfter(err)}
	case hasCode(err, chatGoneCodes...):
		return fmt.Errorf("%w: %w", bots.ErrChatGone, err)
	case refused(err):
		return fmt.Errorf("%w: %w", bots.ErrUndeliverable, err)
	}
	return err
}
