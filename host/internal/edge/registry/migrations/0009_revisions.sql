-- Each save of a job takes the next revision, so that whoever waits for many reads only those that have changed.
-- The counter has a row of its own, since it must not fall when jobs are pruned.
CREATE TABLE revision (latest INTEGER NOT NULL) STRICT;
INSERT INTO revision VALUES (0);

ALTER TABLE jobs ADD COLUMN revision INTEGER;
CREATE INDEX jobs_by_revision ON jobs (revision) WHERE revision IS NOT NULL;
