-- A person's own note stays in their private chat until they share it.
ALTER TABLE notes ADD COLUMN shared BOOLEAN NOT NULL DEFAULT FALSE;

-- A group whose stored results do not name their sources yet. That takes the config, so `serve` does it as it starts.
ALTER TABLE chats ADD COLUMN unmarked BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE chats SET unmarked = TRUE WHERE NOT private;
CREATE INDEX chats_unmarked ON chats (session) WHERE unmarked;
