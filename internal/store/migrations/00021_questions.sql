-- What a chat has been asked. A closed question stays for as long as the turn that asked it.
CREATE TABLE questions (
    id        {{id}},
    session   TEXT NOT NULL,
    asker     TEXT NOT NULL, -- a person, such as "tg:42"
    turn_id   BIGINT NOT NULL,
    body      TEXT NOT NULL,
    pressed   TEXT NOT NULL DEFAULT '', -- its message, once a press has told which that is
    closes_at BIGINT NOT NULL,
    closed_at BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX questions_by_session ON questions (session, id);
CREATE INDEX questions_due ON questions (closes_at) WHERE closed_at = 0;

-- One row for each person who was asked or has answered. An empty answer is none.
CREATE TABLE question_answers (
    question_id BIGINT NOT NULL,
    session     TEXT NOT NULL,
    person      TEXT NOT NULL,
    name        TEXT NOT NULL,
    answer      TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (question_id, person)
);
CREATE INDEX question_answers_by_session ON question_answers (session);
CREATE INDEX question_answers_by_person ON question_answers (person);
