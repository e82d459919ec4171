-- call_id is the model's call that activated the skill. Without one, as for all older rows, it never closes as idle.
ALTER TABLE activations ADD COLUMN call_id TEXT NOT NULL DEFAULT '';
-- The session's newest turn when the skill's tools were last used.
ALTER TABLE activations ADD COLUMN used_turn BIGINT NOT NULL DEFAULT 0;
-- About the most turns that have lately passed between two uses.
ALTER TABLE activations ADD COLUMN gap INTEGER NOT NULL DEFAULT 0;
-- A skill that was closed as idle is not active, but new schedules still get it.
ALTER TABLE activations ADD COLUMN closed BOOLEAN NOT NULL DEFAULT FALSE;

-- The session's newest message when an early summary was stored.
ALTER TABLE summaries ADD COLUMN written_after BIGINT NOT NULL DEFAULT 0;
