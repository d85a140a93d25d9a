PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
CREATE TABLE trajectory_meta (trajectory_id TEXT, cascade_id TEXT, trajectory_type INTEGER, source INTEGER);
CREATE TABLE trajectory_metadata_blob (id TEXT PRIMARY KEY, data BLOB);
INSERT INTO trajectory_meta (cascade_id) VALUES ('{{id}}');
-- Protobuf: field 7 is the folder.
WITH workspace(uri, size) AS (SELECT hex('file://{{folder}}'), octet_length('file://{{folder}}'))
INSERT INTO trajectory_metadata_blob
SELECT 'main', unhex(printf('3A%02X%02X', size % 128 + 128, size / 128) || uri) FROM workspace;
