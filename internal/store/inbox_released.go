package store

import (
	"context"
	"encoding/json"
	"time"

	"skillgate/agent"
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

// SeenInFormatOne reports whether a message is stored under its key of format version 1, which left the bot out, so that
// other messages may have had it too. It is the same one if it had been sent by then, and the stored text, if any, agrees.
func (s *Store) SeenInFormatOne(ctx context.Context, platform agent.Platform, at Address, sentAt time.Time, text string) (bool, error) {
	if sentAt.IsZero() || sentAt.Add(-clockSkew).After(s.lastAccepted) {
		return false, nil // only an earlier process can have used such a key
	}
	key := string(platform) + ":" + at.Chat + ":" + at.Message
	var stored Incoming
	seen, err := Found(s.Read(ctx).Row(`SELECT body FROM inbox WHERE key = $1 AND accepted_at >= $2`, key, sentAt.Add(-clockSkew)).Scan(AsJSON(&stored)))
	return seen && (stored.Text == "" || stored.Text == text), err
}
