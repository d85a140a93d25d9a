INSERT INTO threads VALUES (lower('{{id}}'), '', 1767323045, '{"subagent":{}}', '{{folder}}', '');
INSERT INTO thread_spawn_edges VALUES (lower('{{parent}}'), lower('{{id}}'));
