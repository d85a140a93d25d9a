-- What the user has asked for on seeing a task's work, oldest first.
ALTER TABLE tasks ADD COLUMN reworks TEXT NOT NULL DEFAULT '[]';

-- A task lists its commits, since a rework or a revert adds one.
UPDATE tasks
SET body = json_set(body, '$.commits', json_array(json_object('hash', body ->> 'commit', 'at', body ->> 'changed')))
WHERE body ->> 'commit' != '';

-- "cleanings" counts the removals of tasks, which leave no row to show a reader. "lost" lists those that went unmerged.
ALTER TABLE backlogs ADD COLUMN cleanings INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backlogs ADD COLUMN lost TEXT NOT NULL DEFAULT '[]';
CREATE INDEX milestones_by_session ON milestones (session) WHERE session IS NOT NULL;
CREATE INDEX milestones_by_loop ON milestones (loop) WHERE loop IS NOT NULL;
