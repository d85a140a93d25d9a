INSERT INTO sessions (id, source, cwd, started_at) VALUES ('{{id}}', 'cli', '{{folder}}', 4000000000);
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('{{id}}', 'user', '{{prompt}}', 4000000001);
