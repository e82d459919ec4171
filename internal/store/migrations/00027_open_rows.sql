-- Without statistics SQLite preferred these two to the partial indexes, and read all of a chat's rows to find the open ones.
DROP INDEX inbox_by_session;
CREATE INDEX inbox_by_session ON inbox (session, done_at);
DROP INDEX outbox_by_session;
CREATE INDEX outbox_by_session ON outbox (session, done_at);
-- Of two indexes that look equally good it takes the newer.
DROP INDEX outbox_lost;
CREATE INDEX outbox_lost ON outbox (session, id) WHERE loss <> '';
