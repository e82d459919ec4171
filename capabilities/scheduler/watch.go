package scheduler

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// A page is read through the web feature's tool, so the same rules of access and addresses hold.
	fetchSkill, fetchTool = "cap_web", "web_fetch"

	maxWatchedBytes = 1 << 20
	// toldAfterFetches is how many failed fetches in a row the chat is told of.
	toldAfterFetches = 3
)

var (
	errMayNotWatch = errors.New("watch needs web_fetch, which this person may not use here without an approval")
	errPicture     = errors.New("the address holds a picture, and only text can be watched")

	pageUnreadable = phrase.Phrase{
		En: "Schedule %d could not read %s, %d times in a row: %s\n\nIt keeps trying, and will tell of the next change.",
		Zh: "定时任务 %d 无法读取 %s，已连续 %d 次：%s\n\n它会继续尝试，并在页面下次变化时通知。",
	}
)

// readPage returns all of a page's text, as the caller could fetch it, and what that text lacks. The address was judged when the schedule was added.
func readPage(ctx context.Context, tools agent.Toolbox, caller agent.Caller, address string) (page, leftOut string, err error) {
	caller.Pinned, caller.ResultBytes = []string{fetchSkill}, 0
	var text strings.Builder
	for offset := 0; text.Len() <= maxWatchedBytes; {
		arguments, _ := json.Marshal(struct { // strings and numbers always encode
			URL    string `json:"url"`
			Offset int    `json:"offset"`
			Full   bool   `json:"full"`
		}{address, offset, true})
		admission, err := tools.Admit(ctx, caller, agent.ToolCall{Name: fetchTool, Arguments: string(arguments)})
		if err != nil {
			return "", "", withoutCause(err)
		} else if admission.Run == nil || admission.NeedsApproval {
			return "", "", errMayNotWatch
		}
		var part struct {
			OK             bool
			Error, Content string
			NextOffset     int    `json:"next_offset"`
			LeftOut        string `json:"left_out"`
		}
		result := admission.Run(ctx)
		if err := json.Unmarshal(result.JSON, &part); err != nil || !part.OK {
			return "", "", cmp.Or(err, errors.New(part.Error))
		} else if len(result.Images) > 0 {
			return "", "", errPicture
		}
		text.WriteString(part.Content)
		if offset = part.NextOffset; offset == 0 {
			return strings.ReplaceAll(text.String(), "\x00", "\uFFFD"), part.LeftOut, nil // as the store would keep it
		}
	}
	return "", "", fmt.Errorf("the page has more than %d KiB of text, the most that is watched", maxWatchedBytes>>10)
}

// checkPage ends the run without the model, unless the watched page has changed.
func (r *run) checkPage(ctx context.Context) (*store.Ending, error) {
	var before, changed sql.NullString
	var failed int
	exists, err := store.Found(r.table.Read(ctx).Row(
		`SELECT page, changed_page, failed_fetches FROM schedules WHERE id = $1`, r.ID).Scan(&before, &changed, &failed))
	quiet := &store.Ending{Outcome: store.Quiet}
	if !exists {
		return quiet, err
	}
	if r.Resumed() && changed.Valid { // the model may have begun
		r.change = &change{r.Watch, before.String, changed.String}
		return nil, nil
	}
	caller := r.Caller()
	caller.Outside = r.PromptBy == promptAfterOutsideText
	now, _, failure := readPage(ctx, r.tools, caller, r.Watch)
	set := func(assignments string, args ...any) error {
		return r.table.WriteLazily(ctx, func(t *store.Tx) error {
			return t.Exec(`UPDATE schedules SET `+assignments+` WHERE id = $1`, append([]any{r.ID}, args...)...)
		})
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case failure != nil:
		r.fetchFailed = true
		if failed+1 != toldAfterFetches {
			return quiet, nil
		}
		return r.Failure(failure, pageUnreadable, r.ID, phrase.Code(r.Watch), toldAfterFetches, phrase.Literal(failure.Error())), nil
	case before.Valid && before.String != now:
		r.change = &change{r.Watch, before.String, now}
		return nil, set(`changed_page = $2, failed_fetches = 0`, now)
	case !before.Valid || changed.Valid || failed > 0:
		return quiet, set(`page = $2, changed_page = NULL, failed_fetches = 0`, now)
	}
	return quiet, nil
}

// settlePage takes a change for dealt with only if the run did not fail, so that the next one tries again.
func (r *run) settlePage(t *store.Tx, outcome store.Outcome) error {
	switch {
	case r.fetchFailed:
		return t.Exec(`UPDATE schedules SET failed_fetches = failed_fetches + 1 WHERE id = $1`, r.ID)
	case r.change != nil && (outcome == store.Answered || outcome == store.Quiet):
		return t.Exec(`UPDATE schedules SET page = $2, changed_page = NULL WHERE id = $1`, r.ID, r.change.now)
	}
	return nil
}
