-- What the last import made of a key, so that the next can tell the source's changes from the user's.
ALTER TABLE task_keys ADD COLUMN imported TEXT NOT NULL DEFAULT '{}';
