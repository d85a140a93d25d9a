-- A workspace's run and integration branches. The counters never fall, even when tasks are removed.
CREATE TABLE backlogs (
    workspace TEXT PRIMARY KEY,
    last_task INTEGER NOT NULL DEFAULT 0,
    revision  INTEGER NOT NULL DEFAULT 0,
    body      TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- Each save takes the backlog's next revision, so that a run reads only the tasks that have changed.
CREATE TABLE tasks (
    workspace TEXT NOT NULL,
    id        INTEGER NOT NULL,
    revision  INTEGER NOT NULL,
    body      TEXT NOT NULL,
    notes     TEXT NOT NULL DEFAULT '{}',
    spec      TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
) STRICT;
CREATE INDEX tasks_by_revision ON tasks (workspace, revision);

-- What has been imported. A key outlasts its task, so that importing again does not bring that back.
CREATE TABLE task_keys (
    workspace TEXT NOT NULL,
    key       TEXT NOT NULL,
    task      INTEGER NOT NULL,
    -- What the last import made of it, so that the next can tell the source's changes from the user's.
    imported  TEXT NOT NULL,
    PRIMARY KEY (workspace, key)
) STRICT, WITHOUT ROWID;

-- A checkout's number gives it its ports, which no other workspace's has.
CREATE TABLE checkouts (
    n    INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE
) STRICT;

-- The hash of what the user has allowed a workspace's mam.yaml to run.
CREATE TABLE allowances (
    workspace TEXT PRIMARY KEY,
    digest    TEXT NOT NULL
) STRICT;

-- A task's rounds are a loop, which its run drives in place of the supervisor.
ALTER TABLE loops ADD COLUMN of_task INTEGER NOT NULL DEFAULT 0;
DROP INDEX loops_by_workspace;
CREATE INDEX loops_by_workspace ON loops (workspace, of_task, n);
