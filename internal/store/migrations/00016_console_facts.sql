-- Why a turn's answer or file did not arrive. It is copied here when the outbox row is pruned.
ALTER TABLE turns ADD COLUMN loss TEXT NOT NULL DEFAULT '';

-- A turn's model calls that left no message: stopped ones, trials and summaries.
ALTER TABLE turns ADD COLUMN unstored_calls BIGINT NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN unstored_priced BIGINT NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN unstored_cost BIGINT NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN unstored_tokens BIGINT NOT NULL DEFAULT 0;

-- When a person last wrote in a chat, which tells the newest of their names.
ALTER TABLE chat_members ADD COLUMN seen_at BIGINT NOT NULL DEFAULT 0;
UPDATE chat_members SET seen_at = COALESCE((
    SELECT started_at FROM turns WHERE turns.session = chat_members.session
        AND speaker LIKE '{"id":"' || replace(replace(replace(chat_members.person, 'tg:', ''), 'feishu:', ''), 'cli:', '') || '"%'
    ORDER BY id DESC LIMIT 1), 0)
WHERE person IN (SELECT person FROM chat_members GROUP BY person HAVING MIN(name) <> MAX(name));

-- The usage of deleted chats has no session. Of those deleted until now only a day's totals are left,
-- so their tokens count as input, and as estimates.
INSERT INTO usage (day, person, session, model, calls, estimated, input_tokens, output_tokens, priced, cost)
SELECT day, '', '', '', SUM(calls), SUM(calls), SUM(tokens), 0, SUM(priced), SUM(cost) FROM (
    SELECT day, calls, tokens, priced, cost FROM spending
    UNION ALL
    SELECT day, -calls, -input_tokens - output_tokens, -priced, -cost FROM usage
    WHERE input_tokens < 1000000000000 AND output_tokens < 1000000000000
) AS both_sides GROUP BY day HAVING SUM(calls) > 0 AND SUM(tokens) >= 0;

-- An approval that expired, or whose turn was stopped, used to be recorded as denied by the person who had asked.
UPDATE audit SET actor = 'bot', action = 'expire', detail = '["nobody answered in time","无人及时答复"]' WHERE action = 'deny' AND detail = 'expired';
UPDATE audit SET actor = 'bot', action = 'withdraw', detail = '["the turn was stopped","这一轮已被停止"]' WHERE action = 'deny' AND detail = 'the turn was stopped';
UPDATE approvals SET decision = 'withdrawn' WHERE decision = 'expired'
    AND EXISTS (SELECT 1 FROM turns WHERE turns.id = approvals.turn_id AND outcome = 'stopped' AND ended_at < approvals.expires_at);
