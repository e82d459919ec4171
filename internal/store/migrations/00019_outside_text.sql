-- The addresses that a session knows, as digests of the address and of how it came to be known.
CREATE TABLE addresses (
    session    TEXT NOT NULL,
    digest     TEXT NOT NULL,
    expires_at BIGINT NOT NULL, -- 0 is never
    PRIMARY KEY (session, digest)
);
CREATE INDEX addresses_expiring ON addresses (session, expires_at) WHERE expires_at > 0;
