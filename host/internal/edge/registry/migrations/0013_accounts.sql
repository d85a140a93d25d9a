-- An account that cannot work for now, in any workspace.
CREATE TABLE accounts (
    key  TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;
