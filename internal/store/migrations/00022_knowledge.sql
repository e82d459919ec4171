-- How far each library's index has got. These three tables are made again from the folder when they are missing.
CREATE TABLE libraries (
    name     TEXT PRIMARY KEY,
    waiting  BIGINT NOT NULL, -- files that are still to be read
    problem  TEXT NOT NULL,   -- why the folder cannot be read
    embedded TEXT NOT NULL    -- the model that has embedded every passage, if any has
);

CREATE TABLE library_files (
    library TEXT NOT NULL,
    path    TEXT NOT NULL,
    version TEXT NOT NULL, -- empty until all its passages are stored
    problem TEXT NOT NULL, -- why some or all of it could not be read
    PRIMARY KEY (library, path)
);
CREATE INDEX library_files_unread ON library_files (library, path) WHERE problem <> '';

CREATE TABLE library_passages (
    id      {{id}},
    library TEXT NOT NULL,
    path    TEXT NOT NULL,
    digest  TEXT NOT NULL, -- of what is embedded
    line    BIGINT NOT NULL,
    place   TEXT NOT NULL,
    text    TEXT NOT NULL
);
CREATE INDEX library_passages_by_file ON library_passages (library, path, id);
CREATE INDEX library_passages_by_digest ON library_passages (library, digest);

{{library_index}}

-- Embeddings. sketch has one bit of each dimension, and vector one byte.
CREATE TABLE library_vectors (
    id      {{id}},
    library TEXT NOT NULL,
    item    TEXT NOT NULL, -- a passage's digest
    model   TEXT NOT NULL,
    sketch  BYTEA NOT NULL,
    vector  BYTEA NOT NULL,
    UNIQUE (library, item)
);
CREATE INDEX library_vectors_by_model ON library_vectors (library, model, id);

CREATE TABLE history_vectors (
    id      {{id}},
    session TEXT NOT NULL,
    item    TEXT NOT NULL, -- an entry, such as "m12"
    model   TEXT NOT NULL,
    sketch  BYTEA NOT NULL,
    vector  BYTEA NOT NULL,
    UNIQUE (session, item)
);
CREATE INDEX history_vectors_by_model ON history_vectors (session, model, id);

-- The groups whose history a private chat has read, so that erasing there reaches it.
CREATE TABLE history_recalls (
    session TEXT NOT NULL,
    source  TEXT NOT NULL,
    PRIMARY KEY (session, source)
);
CREATE INDEX history_recalls_by_source ON history_recalls (source);

-- 0 for a member from before this upgrade, whose oldest stored message then counts.
ALTER TABLE chat_members ADD COLUMN first_seen_at BIGINT NOT NULL DEFAULT 0;

-- A group that the bot only listens to has no row in chats.
ALTER TABLE listening ADD COLUMN title TEXT NOT NULL DEFAULT '';
