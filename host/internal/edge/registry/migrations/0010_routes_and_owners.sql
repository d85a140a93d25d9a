-- The guards of migration 8 hold for a migration too.
INSERT INTO writing VALUES (1);

-- A job records its route, which its recipient's name implied, and its owner, which could only be a loop.
UPDATE jobs SET body = json_set(body, '$.route', 'person') WHERE body ->> 'to' = 'human';
UPDATE jobs SET body = json_set(body, '$.route', 'remote') WHERE body ->> 'to' GLOB 'remote:*';
UPDATE jobs SET body = json_set(body, '$.route', 'command') WHERE body ->> 'to' GLOB 'command:*';
UPDATE jobs SET body = json_set(json_remove(body, '$.loop'), '$.owner', json_object('kind', 'loop', 'id', body ->> 'loop'))
WHERE body ->> 'loop' != '';

DELETE FROM writing;

-- The events that belong to no job.
CREATE TABLE owned_events (
    n         INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,
    kind      TEXT NOT NULL,
    owner     TEXT NOT NULL,
    body      TEXT NOT NULL
) STRICT;
CREATE INDEX owned_events_by_owner ON owned_events (workspace, kind, owner);

CREATE TRIGGER session_events_go AFTER DELETE ON sessions BEGIN
    DELETE FROM owned_events WHERE workspace = old.workspace AND kind = 'session' AND owner = old.name;
END;

-- A notice names a job's event, or has a body that says it all. SQLite relaxes a column only by copying its table.
CREATE TABLE any_notices (
    n    INTEGER PRIMARY KEY,
    job  TEXT REFERENCES jobs (id) ON DELETE CASCADE,
    seq  INTEGER,
    body TEXT
) STRICT;
INSERT INTO any_notices (n, job, seq) SELECT n, job, seq FROM notices;
DROP TABLE notices;
ALTER TABLE any_notices RENAME TO notices;
CREATE TRIGGER guard_notices_delete BEFORE DELETE ON notices BEGIN INSERT INTO guard VALUES (1); END;
