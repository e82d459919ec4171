-- One schema for both databases; {{id}} becomes each one's rising primary key.
-- Times are Unix milliseconds, and 0 is "not yet". Bodies are JSON.

CREATE TABLE inbox (
    id          {{id}},
    key         TEXT NOT NULL UNIQUE, -- the platform's id: duplicates stop here
    session     TEXT NOT NULL,
    body        TEXT NOT NULL,
    sent_at     BIGINT NOT NULL,
    turn_id     BIGINT NOT NULL DEFAULT 0,
    accepted_at BIGINT NOT NULL,
    done_at     BIGINT NOT NULL
);
CREATE INDEX inbox_open ON inbox (session, sent_at, id) WHERE done_at = 0;

CREATE TABLE turns (
    id            {{id}},
    session       TEXT NOT NULL,
    speaker       TEXT NOT NULL,
    tries         INTEGER NOT NULL DEFAULT 1, -- starts since it last got anywhere
    started_call  TEXT NOT NULL DEFAULT '',
    preview       TEXT NOT NULL DEFAULT '',
    wait_until    BIGINT NOT NULL DEFAULT 0,  -- for an approval
    input_tokens  BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    outcome       TEXT NOT NULL DEFAULT '',
    started_at    BIGINT NOT NULL,
    ended_at      BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX turns_open ON turns (session) WHERE ended_at = 0;

CREATE TABLE messages (
    id         {{id}},
    session    TEXT NOT NULL,
    turn_id    BIGINT NOT NULL,
    body       TEXT NOT NULL,
    withheld   BOOLEAN NOT NULL DEFAULT FALSE, -- a provider refused it: never sent again
    created_at BIGINT NOT NULL
);
CREATE INDEX messages_by_session ON messages (session, id);

-- The model sees the summary, then the messages after "through".
CREATE TABLE summaries (
    session TEXT PRIMARY KEY,
    summary TEXT NOT NULL,
    through BIGINT NOT NULL
);

CREATE TABLE outbox (
    id          {{id}},
    key         TEXT NOT NULL,
    session     TEXT NOT NULL,
    body        TEXT NOT NULL,
    next_part   TEXT NOT NULL DEFAULT '',
    attempts    INTEGER NOT NULL DEFAULT 0, -- failed ones, at this part
    unconfirmed INTEGER NOT NULL DEFAULT 0,
    retry_at    BIGINT NOT NULL DEFAULT 0,
    error       TEXT NOT NULL DEFAULT '',
    failed      BOOLEAN NOT NULL DEFAULT FALSE,
    queued_at   BIGINT NOT NULL,
    done_at     BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX outbox_open ON outbox (session, id) WHERE done_at = 0;
CREATE INDEX outbox_failed ON outbox (id) WHERE failed;

CREATE TABLE activations (
    id       {{id}},
    session  TEXT NOT NULL,
    skill_id TEXT NOT NULL,
    UNIQUE (session, skill_id)
);

CREATE TABLE approvals (
    id         {{id}},
    session    TEXT NOT NULL,
    turn_id    BIGINT NOT NULL,
    call_id    TEXT NOT NULL,
    tool       TEXT NOT NULL,
    forwarded  BOOLEAN NOT NULL, -- asked in the admins' private chats
    decision   TEXT NOT NULL DEFAULT '',
    expires_at BIGINT NOT NULL,
    UNIQUE (turn_id, call_id)
);
CREATE INDEX approvals_open ON approvals (id) WHERE decision = '';

CREATE TABLE audit (
    id         {{id}},
    session    TEXT NOT NULL,
    actor      TEXT NOT NULL,
    action     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    detail     TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE usage (
    day           TEXT NOT NULL, -- in the configured time zone
    person        TEXT NOT NULL,
    session       TEXT NOT NULL,
    model         TEXT NOT NULL,
    calls         BIGINT NOT NULL,
    estimated     BIGINT NOT NULL, -- calls whose provider gave no figures
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, person, session, model)
);

CREATE TABLE schedules (
    id       {{id}},
    session  TEXT NOT NULL,
    body     TEXT NOT NULL,
    next_at  BIGINT NOT NULL,
    paused   BOOLEAN NOT NULL DEFAULT FALSE,
    failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX schedules_by_session ON schedules (session, id);
CREATE INDEX schedules_due ON schedules (next_at) WHERE NOT paused;

CREATE TABLE pairings (
    platform    TEXT NOT NULL,
    user_id     TEXT NOT NULL,
    session     TEXT NOT NULL, -- the private chat that asked
    speaker     TEXT NOT NULL,
    code        TEXT NOT NULL UNIQUE,
    told_at     BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    approved_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (platform, user_id)
);
CREATE INDEX pairings_pending ON pairings (expires_at) WHERE approved_at = 0;

-- A chat that the platform gave a new id keeps its session.
CREATE TABLE moves (
    moved_to TEXT PRIMARY KEY,
    session  TEXT NOT NULL UNIQUE
);

-- The newest epoch that has written under each lock. Only PostgreSQL needs it.
CREATE TABLE owners (
    name       TEXT PRIMARY KEY,
    epoch      BIGINT NOT NULL,
    written_at BIGINT NOT NULL
);
