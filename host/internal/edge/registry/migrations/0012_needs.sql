-- What waits for a person. A row goes with its cause, and its number is never given out again.
CREATE TABLE needs (
    n         INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace TEXT NOT NULL,
    source    TEXT NOT NULL,
    body      TEXT NOT NULL
) STRICT;
CREATE INDEX needs_by_source ON needs (workspace, source);
