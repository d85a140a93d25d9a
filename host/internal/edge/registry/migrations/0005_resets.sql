-- Resets that have begun and not finished.
CREATE TABLE resets (
    session INTEGER PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    body    TEXT NOT NULL
) STRICT;
