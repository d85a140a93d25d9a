-- Each change in the status of a session or a loop, for `mam log`. Triggers write them, so that no path can forget to.
CREATE TABLE milestones (
    n         INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,
    session   INTEGER REFERENCES sessions (id) ON DELETE CASCADE,
    loop      TEXT REFERENCES loops (id) ON DELETE CASCADE,
    body      TEXT NOT NULL
) STRICT;

CREATE TRIGGER session_milestone AFTER UPDATE ON sessions WHEN old.body ->> 'status' != new.body ->> 'status' BEGIN
    INSERT INTO milestones (workspace, session, body) VALUES (new.workspace, new.id, json_object(
        'of', new.name, 'at', new.body ->> 'changed', 'reason', new.body ->> 'reason',
        'from', old.body ->> 'status', 'to', new.body ->> 'status'));
END;

CREATE TRIGGER loop_milestone AFTER UPDATE ON loops WHEN old.body ->> 'status' != new.body ->> 'status' BEGIN
    INSERT INTO milestones (workspace, loop, body) VALUES (new.workspace, new.id, json_object(
        'of', new.id, 'at', new.body ->> 'changed', 'reason', new.body ->> 'reason',
        'from', old.body ->> 'status', 'to', new.body ->> 'status', 'round', json_array_length(new.body, '$.rounds')));
END;
