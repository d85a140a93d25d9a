-- Tells this registry from every other, as an origin and as a worker.
CREATE TABLE identity (id TEXT NOT NULL) STRICT;
INSERT INTO identity VALUES (lower(hex(randomblob(8))));

-- The settings with which open remote jobs were submitted, secrets included.
CREATE TABLE brokers (
    key  TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The jobs that a worker was sent. A row outlives its job, so that no dispatch runs twice.
CREATE TABLE mirrors (
    origin TEXT NOT NULL,
    id     TEXT NOT NULL,
    job    TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (origin, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX mirrors_by_job ON mirrors (job);
