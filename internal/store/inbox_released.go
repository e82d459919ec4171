package store

import (
	"context"
	"encoding/json"
	"time"
)

// UnmarshalJSON also reads the rows of releases that had fields of their own for two origins.
func (m *Incoming) UnmarshalJSON(body []byte) error {
	type current Incoming
	row := struct {
		*current
		ScheduleID int64           `json:"schedule_id"`
		Event      json.RawMessage `json:"event"`
	}{current: (*current)(m)}
	err := json.Unmarshal(body, &row)
	switch {
	case row.ScheduleID != 0: // the detail's keys stood among the message's
		m.Origin, m.Detail = "schedules", append(json.RawMessage(nil), body...)
	case row.Event != nil:
		m.Origin, m.Detail, m.OwnHistory = "hooks", row.Event, true
	}
	return err
}

// clockSkew is how far a platform's clock may be ahead of ours.
const clockSkew = 2 * time.Second

// SeenAs reports whether an earlier release stored a message under a key that other messages may
// have had too. It is the same one if it had been sent by then, and the stored text, if any, agrees.
func (s *Store) SeenAs(ctx context.Context, key string, sentAt time.Time, text string) (bool, error) {
	if sentAt.Add(-clockSkew).After(s.lastAccepted) {
		return false, nil // only an earlier process can have used such a key
	}
	var stored Incoming
	seen, err := Found(s.Read(ctx).Row(`SELECT body FROM inbox WHERE key = $1 AND accepted_at >= $2`, key, sentAt.Add(-clockSkew)).Scan(AsJSON(&stored)))
	return seen && (stored.Text == "" || stored.Text == text), err
}
