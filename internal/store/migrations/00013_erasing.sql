-- Who sent each file. A row outlives its turn or talk, and its digest finds the file wherever it is moved or copied.
CREATE TABLE sent_files (
    id       {{id}},
    session  TEXT NOT NULL,
    person   TEXT NOT NULL,   -- empty if that was forgotten before the upgrade
    turn_id  BIGINT NOT NULL, -- one of these two is 0
    talk_id  BIGINT NOT NULL,
    talk_in  TEXT NOT NULL DEFAULT '', -- the session of that talk: a private chat may fetch a group's file
    ref      TEXT NOT NULL,   -- the platform's id of the file
    path     TEXT NOT NULL,   -- where it was saved
    sha256   TEXT NOT NULL,   -- empty until the download has ended, and after files.attachment_retention
    size     BIGINT NOT NULL,
    saved_at BIGINT NOT NULL,
    UNIQUE (session, path)
);
CREATE INDEX sent_files_by_person ON sent_files (person);

-- The people who stored a chat's note, as a JSON list.
ALTER TABLE notes ADD COLUMN authors TEXT NOT NULL DEFAULT '[]';

-- The chats whose files and notes from before this upgrade have yet to be traced to their senders.
CREATE TABLE untraced_chats (
    session   TEXT PRIMARY KEY,
    last_turn BIGINT NOT NULL -- the highest id that a turn had then
);
INSERT INTO untraced_chats (session, last_turn)
SELECT session, COALESCE((SELECT MAX(id) FROM turns), 0) FROM (SELECT session FROM chats UNION SELECT session FROM listening) AS known;

-- Erasures that have been asked for and are not finished. What they cover is hidden meanwhile.
CREATE TABLE erasures (
    id               {{id}},
    session          TEXT NOT NULL,
    stage            BIGINT NOT NULL DEFAULT 0,
    person           TEXT NOT NULL DEFAULT '', -- set if only this person is erased
    talk_from        BIGINT NOT NULL,
    talk_through     BIGINT NOT NULL,
    messages_through BIGINT NOT NULL,
    body             TEXT NOT NULL
);
CREATE INDEX erasures_by_session ON erasures (session);
