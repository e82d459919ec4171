-- What a session was asked to remember.
CREATE TABLE notes (
    id      {{id}},
    session TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX notes_by_session ON notes (session, id);
