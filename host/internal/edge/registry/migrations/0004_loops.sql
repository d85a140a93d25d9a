CREATE TABLE loops (
    n         INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    active    INTEGER NOT NULL,
    body      TEXT NOT NULL,
    task      BLOB NOT NULL
) STRICT;
CREATE INDEX loops_active ON loops (n) WHERE active;
CREATE INDEX loops_by_workspace ON loops (workspace, n);
