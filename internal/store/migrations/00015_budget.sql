-- How many messages a full queue turned away after this one, so that the model can be told.
ALTER TABLE inbox ADD COLUMN refused_after BIGINT NOT NULL DEFAULT 0;

-- The folders that the nodes of a PostgreSQL store must share.
CREATE TABLE folder_marks (
    folder TEXT PRIMARY KEY, -- its config key
    body   TEXT NOT NULL
);
