package feishu

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/internal/platforms/feishuapi"
)

// Feishu's codes, of documents, wikis, drive, sheets, bitables, calendars and tasks.
var (
	viewCodes      = []int{1254005, 1254042}
	forbiddenCodes = []int{2889902, 1770032, 1770040, 131006, 1061004, 1063002, 1063004, 90213, 91403, 1310213, 1254302, 1254304, 191002}
	notOwnCodes    = []int{193002, 1470403}
	goneCodes      = []int{2889906, 2889914, 1770002, 1770003, 131005, 91402, 1310214, 1310249, 1254003, 1254040, 193000, 193001, 193003, 1470404}
)

const (
	codeDocumentTooLarge = 2889925
	codeSheetTooLarge    = 90221
	codeTaskFailed       = 1470500
)

// failure is an error worded for the model, with its cause for errors.As.
type failure struct {
	text  string
	cause error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.cause }

// outcomeUnknown reports whether Feishu may have carried out a request that failed.
func outcomeUnknown(err error) bool {
	_, worded := errors.AsType[*failure](err)
	return !worded && !feishuapi.Refused(err) && feishuapi.RetryAfter(err) == 0 && !feishuapi.StaleToken(err) &&
		!errors.Is(err, feishuapi.ErrCredentials) && !feishuapi.HasCode(err, feishuapi.CodeQuotaSpent, codeDocumentTooLarge)
}

// explain says what went wrong, and who can mend it.
func (c *client) explain(err error, e endpoint, unsure bool) error {
	if _, worded := errors.AsType[*failure](err); worded || errors.Is(err, feishuapi.ErrCredentials) {
		return err
	}
	text := "Feishu could not be reached (the operator's log says why)"
	if answer, answered := errors.AsType[*feishuapi.Error](err); answered {
		text = c.meaning(answer, e)
	} else {
		slog.Warn("a call to Feishu failed", "session", c.caller.Session, "error", err)
	}
	if unsure && e.writes {
		text += "; this step may or may not have been carried out, so look before you repeat it"
	}
	return &failure{text, err}
}

func (c *client) meaning(answer *feishuapi.Error, e endpoint) string {
	const addScope = "an administrator of the app must add it under Permissions & Scopes in Feishu's developer console, and publish a version"
	scopes, right := strings.Join(answer.Scopes(), " or "), "view"
	if e.writes {
		right = "edit"
	}
	switch {
	case answer.Code == feishuapi.CodeAppLacksScope && scopes != "":
		return fmt.Sprintf("the app lacks the scope %s: %s", scopes, addScope)
	case answer.Code == feishuapi.CodeUserLacksScope:
		return fmt.Sprintf("the speaker has not granted the scope %s: they can send /connect feishu and agree again. If it is not asked for there, %s", scopes, addScope)
	case answer.Code == feishuapi.CodeQuotaSpent:
		return "the organisation's monthly quota of Feishu API calls is spent: its administrator can raise the plan; do not try again"
	case answer.Code == codeDocumentTooLarge:
		return "the document is larger than the 10 MB that Feishu hands out"
	case answer.Code == codeTaskFailed && e.writes:
		return answer.Error() + "; the usual causes are an assignee who is not of this organisation, or a task that only its creator may complete"
	case feishuapi.HasCode(answer, viewCodes...):
		return "the view that the link names is gone: pass sheet to read the whole table"
	case feishuapi.RetryAfter(answer) > 0:
		return fmt.Sprintf("Feishu is limiting the rate of calls: try again in %s", feishuapi.RetryAfter(answer))
	case feishuapi.StaleToken(answer) && c.workspace.asPerson():
		return "Feishu no longer takes the speaker's sign-in: they must send /connect feishu"
	case feishuapi.HasCode(answer, forbiddenCodes...) && c.workspace.asPerson():
		return fmt.Sprintf("the speaker has no permission to %s this (code %d): its owner can share it with them", right, answer.Code)
	case feishuapi.HasCode(answer, forbiddenCodes...):
		return fmt.Sprintf("the bot has no permission to %s this (code %d): its owner can add the app under … > More > Add Applications (添加文档应用), "+
			"or share it with a group that the bot is in", right, answer.Code)
	case feishuapi.HasCode(answer, notOwnCodes...):
		return fmt.Sprintf("no permission (code %d): only an event's organiser, or a task's creator or assignee, can do this", answer.Code)
	case feishuapi.HasCode(answer, goneCodes...):
		return fmt.Sprintf("Feishu does not find it (code %d): it was deleted, or the link or id is wrong", answer.Code)
	}
	return answer.Error()
}
