-- A skill, or a change to one, that someone has proposed.
CREATE TABLE skill_proposals (
    id         {{id}},
    session    TEXT NOT NULL,
    person     TEXT NOT NULL,
    skill_id   TEXT NOT NULL,
    state      TEXT NOT NULL,
    body       TEXT NOT NULL, -- who proposed it, and what the review shows
    files      TEXT NOT NULL, -- the whole folder, while it waits
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX skill_proposals_by_session ON skill_proposals (session);

-- Each change to a skill's folder. What it replaced is kept on disk, under its key.
CREATE TABLE skill_changes (
    id         {{id}},
    session    TEXT NOT NULL, -- empty for a skill of all chats
    skill_id   TEXT NOT NULL,
    key        TEXT NOT NULL,
    was_absent BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (session, key)
);
