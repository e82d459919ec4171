-- A turn that waits holds up no other, so only the running turn is unique in its session.
DROP INDEX turns_open;
CREATE UNIQUE INDEX turns_open ON turns (session, (CASE WHEN wait_until = 0 THEN 0 ELSE id END)) WHERE ended_at = 0;

-- The calls that were asked about together share a card, which is the id of the first.
ALTER TABLE approvals ADD COLUMN card BIGINT NOT NULL DEFAULT 0;
UPDATE approvals SET card = id;
-- Why the call asked: for the speaker's consent, for an admin's approval, or both.
ALTER TABLE approvals ADD COLUMN consent TEXT NOT NULL DEFAULT 'null';
ALTER TABLE approvals ADD COLUMN needs_admin BOOLEAN NOT NULL DEFAULT TRUE;
-- Whose press is still missing.
ALTER TABLE approvals ADD COLUMN awaits_speaker BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE approvals ADD COLUMN awaits_admin BOOLEAN NOT NULL DEFAULT TRUE;
UPDATE approvals SET awaits_admin = FALSE WHERE decision = 'approved';
ALTER TABLE approvals ADD COLUMN scope TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN decided_by TEXT NOT NULL DEFAULT '';

-- What a person has allowed in a chat beyond one call: for one open turn, or with turn_id 0 always.
CREATE TABLE allowances (
    id      {{id}},
    session TEXT NOT NULL,
    person  TEXT NOT NULL,
    turn_id BIGINT NOT NULL,
    reason  TEXT NOT NULL,
    subject TEXT NOT NULL, -- a host or a tool
    UNIQUE (session, person, turn_id, reason, subject)
);
