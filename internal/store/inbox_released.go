package store

import "encoding/json"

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
