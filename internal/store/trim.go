package store

import "skillgate/agent"

// maxUnseenMessages is how many messages of quiet runs and of events' turns a session's transcript keeps.
const maxUnseenMessages = 200

// trimUnseenRuns deletes the oldest of those messages, which no later request holds. Every
// turn reads past them, and a schedule that runs each minute would add thousands a day.
func (t *Tx) trimUnseenRuns(session agent.SessionID) error {
	return t.Exec(`
		DELETE FROM messages WHERE id IN (
			SELECT messages.id FROM messages JOIN turns ON turns.id = messages.turn_id
			WHERE messages.session = $1 AND withheld AND ended_at > 0 AND (outcome = $2 OR speaker LIKE $3)
				AND messages.id > COALESCE((SELECT through FROM summaries WHERE session = $1), 0)
			ORDER BY messages.id DESC LIMIT 1000 OFFSET $4)`, session, Quiet, outsiderJSON, maxUnseenMessages)
}
