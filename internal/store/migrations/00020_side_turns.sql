-- A side turn runs beside its session's queue, so any number of them may run at once.
ALTER TABLE turns ADD COLUMN side BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE turns ADD COLUMN parent_id BIGINT NOT NULL DEFAULT 0; -- the turn that started it
ALTER TABLE turns ADD COLUMN skills TEXT NOT NULL DEFAULT '[]';   -- its own activations
ALTER TABLE turns ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;  -- the messages that it waits for
ALTER TABLE turns ADD COLUMN awaited_until BIGINT NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN begun_after BIGINT NOT NULL DEFAULT 0; -- its messages have higher ids
DROP INDEX turns_open;
CREATE UNIQUE INDEX turns_open ON turns (session, (CASE WHEN wait_until = 0 AND NOT side THEN 0 ELSE id END)) WHERE ended_at = 0;

-- An unread message is for a side turn, and has yet to join it. No person typed a background one.
ALTER TABLE inbox ADD COLUMN unread BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE inbox ADD COLUMN background BOOLEAN NOT NULL DEFAULT FALSE;

-- The files of a running task_each, each with its row of the table once it has been read.
CREATE TABLE task_files (
    session TEXT NOT NULL,
    turn_id BIGINT NOT NULL,
    place   INTEGER NOT NULL,
    person  TEXT NOT NULL,
    path    TEXT NOT NULL,
    reading TEXT NOT NULL DEFAULT 'null',
    PRIMARY KEY (session, turn_id, place)
);
