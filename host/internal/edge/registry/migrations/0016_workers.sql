-- The key of each enrolled worker. One that is revoked is empty, and still keeps the shared key from its name.
CREATE TABLE worker_keys (
    name TEXT PRIMARY KEY,
    key  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- What each worker that a run has asked for offers, and whether it answers. A heartbeat changes no row.
CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The steps that this machine's workers have yet to finish.
CREATE INDEX mirrors_with_open_steps ON mirrors (body ->> 'worker')
    WHERE body -> 'step' NOT NULL AND body -> '$.step.done' IS NULL;
