package store

import "skillgate/agent"

// record adds messages to the chat's history for a turn that has a history of its own. They count as outside text if the message
// before them does, since a later summary is judged by the messages that follow it.
func (turn *Turn) record(t *Tx, messages []agent.Message) error {
	var summary string
	var through int64
	before := agent.Message{OnlyFrom: turn.Speaker.ID}
	_, err := Found(t.Row(`SELECT summary, through FROM summaries WHERE session = $1`, turn.Session).Scan(&summary, &through))
	if err != nil {
		return err
	}
	var newest agent.Message
	exists, err := Found(t.Row(`SELECT body FROM messages WHERE session = $1 AND id > $2 AND NOT withheld ORDER BY id DESC LIMIT 1`,
		turn.Session, through).Scan(AsJSON(&newest)))
	if exists || summary != "" {
		before = newest
	}
	for i := 0; err == nil && i < len(messages); i++ {
		message := messages[i]
		if message.OnlyFrom != before.OnlyFrom {
			message.OnlyFrom = ""
		}
		err = turn.insert(t, new(int64), message, false)
	}
	return err
}
