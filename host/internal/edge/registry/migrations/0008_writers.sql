-- A mam of format 7 checks the format only as it opens the registry, and saves a row's JSON without the fields that
-- it does not know. So a change is refused unless its transaction holds a row in "writing", which that mam never
-- does. Every later mam checks the format in each transaction, and needs no trigger to stop it.
--
-- Only mirrors are left open, so that an older worker can still answer for the jobs that it has taken.
CREATE TABLE writing (one INTEGER PRIMARY KEY) STRICT;

-- Each guard below inserts into this view, so that the refusal is written once.
CREATE VIEW guard AS SELECT 1 AS one;
CREATE TRIGGER refuse_older_mam INSTEAD OF INSERT ON guard WHEN NOT EXISTS (SELECT 1 FROM writing) BEGIN
    SELECT RAISE(ABORT, 'mam was upgraded while this command ran, so run it again (open jobs go on)');
END;

-- These are the changes that such a mam can make. Events come only with a change to their job, and milestones with
-- one to their session or loop.
CREATE TRIGGER guard_sessions_insert BEFORE INSERT ON sessions BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_sessions_update BEFORE UPDATE ON sessions BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_sessions_delete BEFORE DELETE ON sessions BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_jobs_insert BEFORE INSERT ON jobs BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_jobs_update BEFORE UPDATE ON jobs BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_jobs_delete BEFORE DELETE ON jobs BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_loops_insert BEFORE INSERT ON loops BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_loops_update BEFORE UPDATE ON loops BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_texts_insert BEFORE INSERT ON texts BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_notices_delete BEFORE DELETE ON notices BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_resets_insert BEFORE INSERT ON resets BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_resets_delete BEFORE DELETE ON resets BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_fences_insert BEFORE INSERT ON fences BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_fences_delete BEFORE DELETE ON fences BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_brokers_insert BEFORE INSERT ON brokers BEGIN INSERT INTO guard VALUES (1); END;
CREATE TRIGGER guard_brokers_delete BEFORE DELETE ON brokers BEGIN INSERT INTO guard VALUES (1); END;
