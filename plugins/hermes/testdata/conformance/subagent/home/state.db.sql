INSERT INTO sessions (id, source, cwd, started_at, parent_session_id, model_config)
VALUES ('{{id}}', 'subagent', '{{folder}}', 4000000000, '{{parent}}', '{"_delegate_from": "{{parent}}"}');
INSERT INTO messages (session_id, role, content, timestamp) VALUES ('{{id}}', 'user', '{{prompt}}', 4000000001);
