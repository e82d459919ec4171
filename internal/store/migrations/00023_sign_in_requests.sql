-- The inbox row of the request that needed the account, which goes on once that is connected. 0 is none.
ALTER TABLE sign_ins ADD COLUMN needed_by BIGINT NOT NULL DEFAULT 0;
