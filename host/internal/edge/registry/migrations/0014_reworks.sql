-- What the user has asked for on seeing a task's work, oldest first.
ALTER TABLE tasks ADD COLUMN reworks TEXT NOT NULL DEFAULT '[]';

-- A task lists its commits, since a rework or a revert adds one.
UPDATE tasks
SET body = json_set(body, '$.commits', json_array(json_object('hash', body ->> 'commit', 'at', body ->> 'changed')))
WHERE body ->> 'commit' != '';
