-- The addresses that a session knows, as digests of the address and of how it came to be known.
CREATE TABLE addresses (
    session    TEXT NOT NULL,
    digest     TEXT NOT NULL,
    expires_at BIGINT NOT NULL, -- 0 is never
    PRIMARY KEY (session, digest)
);
CREATE INDEX addresses_expiring ON addresses (session, expires_at) WHERE expires_at > 0;

-- The contents that the bot has sent to any chat, as digests of their SHA-256, and when it first did.
CREATE TABLE delivered_files (
    digest  TEXT PRIMARY KEY,
    sent_at BIGINT NOT NULL
);

-- A note with own_words was stored before the model had read any outside text.
ALTER TABLE notes ADD COLUMN own_words BOOLEAN NOT NULL DEFAULT FALSE;

-- What the model removes after outside text is only set aside, so that the chat can take that back.
ALTER TABLE notes ADD COLUMN removed_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN removed_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX notes_removed ON notes (removed_at) WHERE removed_at > 0;
CREATE INDEX schedules_removed ON schedules (removed_at) WHERE removed_at > 0;
