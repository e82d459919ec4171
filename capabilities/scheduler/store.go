package scheduler

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// errTooManySchedules refuses a schedule past the session's cap.
var errTooManySchedules = errors.New("too many schedules")

// Schedule is a prompt that enters its session's inbox at set times. Its JSON is a stored format.
type Schedule struct {
	ID       int64           `json:"-"`
	Session  agent.SessionID `json:"-"`
	NextAt   time.Time       `json:"-"`
	Paused   bool            `json:"-"`
	Failures int             `json:"-"`

	Creator  agent.Speaker `json:"creator"`
	Prompt   string        `json:"prompt"`
	PromptBy PromptAuthor  `json:"prompt_by,omitempty"`
	// Watch, if set, is the address of a page. A run calls the model only when its text has changed.
	Watch string `json:"watch,omitempty"`
	// To, if set, is the other chat that gets its answers. Its creator has confirmed that.
	To agent.SessionID `json:"to,omitempty"`
	// StartsSmall is set unless an older release made the schedule, whose runs have the chat's whole context.
	StartsSmall bool `json:"starts_small,omitempty"`
	// page is the watched page's text when the schedule is added, if that could be read.
	page sql.NullString
	// Skills were active when it was made.
	Skills []string `json:"skills,omitempty"`
	// With neither Every nor Cron, it runs once.
	Every    time.Duration `json:"every,omitempty"`
	Cron     string        `json:"cron,omitempty"`
	Timezone string        `json:"timezone"`
	// Retries counts how often a single run has been put back after a failure.
	Retries int `json:"retries,omitempty"`
}

// PromptAuthor says who wrote a schedule's prompt. It is empty in a schedule of an older release,
// whose prompt counts as outside text, and whose addresses count as known.
type PromptAuthor string

// The authors of a prompt.
const (
	promptByOperator       PromptAuthor = "operator"
	promptByModel          PromptAuthor = "model"
	promptAfterOutsideText PromptAuthor = "outside"
)

// Table is the schedules in a store.
type Table struct{ *store.Store }

const scheduleColumns = `id, session, body, next_at, paused, failures`

func scheduleFields(s *Schedule) []any {
	return []any{&s.ID, &s.Session, store.AsJSON(s), store.AsTime(&s.NextAt), &s.Paused, &s.Failures}
}

// AddSchedule returns the new schedule's id, unless the session has limit of them.
func (s Table) AddSchedule(ctx context.Context, schedule Schedule, limit int, receipts ...store.Notice) (id int64, err error) {
	err = s.Write(ctx, func(t *store.Tx) error {
		if err := t.Serialize("schedules:" + string(schedule.Session)); err != nil {
			return err
		}
		var count int
		if err := t.Row(`SELECT COUNT(*) FROM schedules WHERE session = $1 AND removed_at = 0`, schedule.Session).Scan(&count); err != nil {
			return err
		}
		if count >= limit {
			return errTooManySchedules
		}
		err := t.Row(`INSERT INTO schedules (session, body, next_at, page) VALUES ($1, $2, $3, $4) RETURNING id`,
			schedule.Session, store.AsJSON(schedule), schedule.NextAt, schedule.page).Scan(&id)
		if err != nil {
			return err
		}
		t.WakeAt(schedule.NextAt)
		return t.Notify(id, receipts)
	})
	return id, err
}

// Schedules lists a session's schedules, oldest first.
func (s Table) Schedules(ctx context.Context, session agent.SessionID) ([]Schedule, error) {
	return store.Collect(s.Read(ctx), scheduleFields, `SELECT `+scheduleColumns+` FROM schedules WHERE session = $1 AND removed_at = 0 ORDER BY id`, session)
}

// removedSchedules lists those that restoreSchedule can bring back.
func (s Table) removedSchedules(ctx context.Context, session agent.SessionID) ([]Schedule, error) {
	return store.Collect(s.Read(ctx), scheduleFields, `SELECT `+scheduleColumns+` FROM schedules WHERE session = $1 AND removed_at > 0 ORDER BY id`, session)
}

// removeSchedule reports whether the session had this schedule. With a receipt, restoreSchedule can bring it back.
func (s Table) removeSchedule(ctx context.Context, session agent.SessionID, id int64, receipts ...store.Notice) (bool, error) {
	if len(receipts) == 0 {
		return s.WriteOne(ctx, `DELETE FROM schedules WHERE session = $1 AND id = $2`, session, id)
	}
	return s.WriteAndNotify(ctx, id, receipts, `UPDATE schedules SET removed_at = $3 WHERE session = $1 AND id = $2 AND removed_at = 0`, session, id, time.Now())
}

// restoreSchedule takes a removal back. A run that fell due meanwhile is made up at once.
func (s Table) restoreSchedule(ctx context.Context, session agent.SessionID, id int64) (bool, error) {
	return s.WriteOne(ctx, `UPDATE schedules SET removed_at = 0 WHERE session = $1 AND id = $2`, session, id)
}

// pauseSchedule reports whether the session has this schedule.
func (s Table) pauseSchedule(ctx context.Context, session agent.SessionID, id int64, receipts ...store.Notice) (bool, error) {
	return s.WriteAndNotify(ctx, id, receipts, `UPDATE schedules SET paused = TRUE WHERE session = $1 AND id = $2`, session, id)
}

// PauseSchedules pauses all of a session's schedules, as when its chat is gone.
func (s Table) PauseSchedules(ctx context.Context, session agent.SessionID) error {
	_, err := s.WriteOne(ctx, `UPDATE schedules SET paused = TRUE WHERE session = $1`, session)
	return err
}

// resumeSchedule makes a paused schedule due at next, and reports whether it did.
// One that is not paused keeps its time, or a run could be repeated.
func (s Table) resumeSchedule(ctx context.Context, session agent.SessionID, id int64, next time.Time, receipts ...store.Notice) (resumed bool, err error) {
	err = s.Write(ctx, func(t *store.Tx) error {
		resumed, err = t.Changes(`UPDATE schedules SET paused = FALSE, failures = 0, next_at = $3 WHERE session = $1 AND id = $2 AND paused`,
			session, id, next)
		if !resumed {
			return err
		}
		t.WakeAt(next)
		return t.Notify(id, receipts)
	})
	return resumed, err
}

// dueSchedules returns up to limit schedules that are due at now, earliest first.
func (s Table) dueSchedules(ctx context.Context, now time.Time, limit int) ([]Schedule, error) {
	return store.Collect(s.Read(ctx), scheduleFields,
		`SELECT `+scheduleColumns+` FROM schedules WHERE NOT paused AND next_at <= $1 AND removed_at = 0 ORDER BY next_at LIMIT $2`, now, limit)
}

// FireSchedule puts a due schedule's prompt in its session's inbox, and makes it
// due again at next, or removes it if next is zero. If several nodes try for the same
// due time, only one succeeds. Nothing is added while an earlier run still waits for its turn, or for a press.
func (s Table) FireSchedule(ctx context.Context, due Schedule, next time.Time) error {
	return s.Write(ctx, func(t *store.Tx) error {
		mine, err := t.Changes(`UPDATE schedules SET next_at = $3 WHERE id = $1 AND next_at = $2 AND NOT paused AND removed_at = 0`, due.ID, due.NextAt, next)
		if !mine {
			return err
		}
		if next.IsZero() {
			err = t.Exec(`DELETE FROM schedules WHERE id = $1`, due.ID)
		} else {
			t.WakeAt(next)
		}
		if err != nil {
			return err
		}
		prefix := fmt.Sprintf("schedule:%d:", due.ID)
		if waits, err := t.HasWaiting(due.Session, prefix); waits || err != nil {
			return err
		}
		run := runDetail{ID: due.ID, PromptBy: due.PromptBy, Watch: due.Watch, To: due.To}
		if next.IsZero() {
			run.SingleRun = &due
		}
		detail, err := json.Marshal(run)
		if err != nil {
			return err
		}
		if due.StartsSmall && !slices.Contains(due.Skills, historySkill) {
			due.Skills = append(slices.Clip(due.Skills), historySkill)
		}
		return t.Queue(store.Incoming{
			Key: fmt.Sprint(prefix, due.NextAt.UnixMilli()), Session: due.Session, From: due.Creator, ReceivedAt: t.Now,
			Text: due.Prompt, Origin: originName, Detail: detail, Skills: due.Skills, OwnHistory: due.StartsSmall,
		})
	})
}
