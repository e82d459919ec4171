-- The ids of the messages that hold a schedule's last answers, oldest first.
ALTER TABLE schedules ADD COLUMN answers TEXT NOT NULL DEFAULT '[]';

-- The page that a schedule watches: its text when it was last dealt with (NULL until it has been read),
-- the changed text while a run deals with that, and the fetches that have failed in a row.
ALTER TABLE schedules ADD COLUMN page TEXT;
ALTER TABLE schedules ADD COLUMN changed_page TEXT;
ALTER TABLE schedules ADD COLUMN failed_fetches INTEGER NOT NULL DEFAULT 0;
