-- What the web console's chat page shows.
CREATE TABLE web_messages (
    id         {{id}},
    session    TEXT NOT NULL,
    ref        TEXT NOT NULL,
    kind       TEXT NOT NULL,
    body       TEXT NOT NULL,
    version    BIGINT NOT NULL DEFAULT 1,
    created_at BIGINT NOT NULL,
    UNIQUE (session, ref)
);
CREATE INDEX web_messages_by_session ON web_messages (session, id);

-- The files in those messages, in chunks.
CREATE TABLE web_files (
    ref        TEXT NOT NULL,
    chunk      INTEGER NOT NULL,
    session    TEXT NOT NULL,
    size       BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    content    BYTEA,
    PRIMARY KEY (ref, chunk)
);
CREATE INDEX web_files_by_session ON web_files (session);

-- The platform's reference to a delivered message that has buttons, so that it can be replaced.
ALTER TABLE outbox ADD COLUMN ref TEXT NOT NULL DEFAULT '';
CREATE INDEX outbox_with_buttons ON outbox (id) WHERE ref <> '';

-- What began a turn, which is empty if a person typed it.
ALTER TABLE turns ADD COLUMN origin TEXT NOT NULL DEFAULT '';
-- The condition is TurnFailed's, word for word, or the index is not used.
CREATE INDEX turns_failed_by_start ON turns (started_at, session) WHERE outcome IN ('failed', 'timeout', 'set_aside', 'step_limit', 'budget');

-- More names by which a chat is found.
ALTER TABLE chats ADD COLUMN topic TEXT NOT NULL DEFAULT '';
ALTER TABLE chat_members ADD COLUMN username TEXT NOT NULL DEFAULT '';

-- A blocked stranger or group gets no code and no reply.
ALTER TABLE pairings ADD COLUMN blocked BOOLEAN NOT NULL DEFAULT FALSE;
