package feishu

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/text/lazyregexp"
)

const (
	codeMissingScope     = feishuapi.CodeAppLacksScope
	codeNoPermission     = 230027
	codeTypeNotTaken     = 230054 // as for cards, in a group that is shared with a private deployment
	codeDownloadTooLarge = 234037

	// quotaPause is how long nothing is tried once the month's quota is spent.
	quotaPause = 30 * time.Minute
)

// Feishu's error codes, by what they mean for the next step.
var (
	// Outside the group, unavailable to the user, user left, bot stopped, group dissolved.
	chatGoneCodes = []int{230002, 230013, 230029, 230053, 232009}
	// Bad parameters, too large, no cards here, invalid card.
	badCardCodes = []int{230001, 230025, codeTypeNotTaken, 230099}
	// The original is recalled, deleted, hidden or unknown, or takes no reply or thread.
	noReplyCodes         = []int{230011, 230019, 230050, codeTypeNotTaken, 230071, 230072, 230110, 230111, 231003, 99992354}
	deletedCodes         = []int{230011, 230110}
	streamingClosedCodes = []int{200850, 300309}

	// Sensitive words, and the tenant's data protection rules.
	contentCodes = []int{230022, 230028}
	// A message, an upload, a picture's dimensions.
	tooLargeCodes = []int{230025, 234006, 234039}
	// A scope, a group's settings, an external group, a muted bot, another tenant.
	permissionCodes = []int{codeMissingScope, 230018, codeNoPermission, 230035, 230038}

	// protectedData finds the kind of data that a protection rule objected to, such as EMAIL_ADDRESS.
	protectedData = lazyregexp.New(`sensitive data: ?([A-Z_]{3,40})`)

	errQuotaSpent = &bots.SuspendedError{Reason: "the monthly quota of Feishu API calls is spent (99991403)", RetryAfter: quotaPause}
)

// classify words a failed send for the outbox. A timeout is an ordinary error:
// the uuid makes a second attempt safe.
func classify(err error) error {
	failure, answered := errors.AsType[*feishuapi.Error](err)
	switch {
	case !answered:
		return err
	case failure.Code == feishuapi.CodeQuotaSpent:
		return errQuotaSpent
	case feishuapi.RetryAfter(err) > 0:
		return &bots.RateLimitError{RetryAfter: feishuapi.RetryAfter(err)}
	case slices.Contains(chatGoneCodes, failure.Code):
		return fmt.Errorf("%w: %w", bots.ErrChatGone, err)
	case feishuapi.Refused(err):
		return refusal(failure)
	}
	return err
}

// refusal gives the chat a reason. Feishu's own words may quote the message, so only the log gets them.
func refusal(failure *feishuapi.Error) error {
	refused := &bots.RefusalError{Reason: bots.RefusedFormat, Detail: strconv.Itoa(failure.Code), Cause: failure}
	switch {
	case slices.Contains(contentCodes, failure.Code):
		refused.Reason = bots.RefusedContent
		if kind := protectedData().FindStringSubmatch(failure.Message); kind != nil {
			refused.Detail += ", " + kind[1]
		}
	case slices.Contains(tooLargeCodes, failure.Code):
		refused.Reason = bots.RefusedTooLarge
	case slices.Contains(permissionCodes, failure.Code):
		refused.Reason = bots.RefusedPermission
		if scopes := failure.Scopes(); len(scopes) > 0 {
			refused.Detail += ", " + scopes[0]
		}
	}
	return refused
}

// limited reports whether a rate limit or the quota stopped a call.
func limited(err error) bool {
	return feishuapi.RetryAfter(err) > 0 || feishuapi.HasCode(err, feishuapi.CodeQuotaSpent)
}
