-- Lua jobs. One that is running holds the lock "job:<key>".
CREATE TABLE jobs (
    id         {{id}},
    key        TEXT NOT NULL UNIQUE,
    session    TEXT NOT NULL,
    name       TEXT NOT NULL,
    path       TEXT NOT NULL,
    language   TEXT NOT NULL,
    state      TEXT NOT NULL,
    stop_asked BOOLEAN NOT NULL DEFAULT FALSE,
    output     TEXT NOT NULL DEFAULT '',
    error      TEXT NOT NULL DEFAULT '',
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_session ON jobs (session, id);
CREATE INDEX jobs_running ON jobs (id) WHERE ended_at = 0;
