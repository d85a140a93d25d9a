-- An account that cannot work for now, in any workspace.
CREATE TABLE accounts (
    key  TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

CREATE INDEX sessions_by_account ON sessions (body ->> '$.spec.account')
    WHERE body ->> 'status' NOT IN ('stopped', 'exited');
