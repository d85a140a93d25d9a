-- A row's body is its JSON. The other columns repeat what queries select by.
CREATE TABLE sessions (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    body      TEXT NOT NULL,
    UNIQUE (workspace, name)
) STRICT;

CREATE TABLE jobs (
    n         INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    session   INTEGER,
    active    INTEGER NOT NULL,
    body      TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_active ON jobs (session, n) WHERE active;
CREATE INDEX jobs_by_workspace ON jobs (workspace, n);

CREATE TABLE events (
    job  TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    seq  INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (job, seq)
) STRICT, WITHOUT ROWID;

-- Prompts, results and screens are large, and no listing reads them.
CREATE TABLE texts (
    job  TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (job, kind)
) STRICT;
