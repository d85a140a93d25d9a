INSERT INTO session (id, project_id, parent_id, slug, directory, title, version, time_created, time_updated)
VALUES ('{{id}}', 'global', NULL, 'slug', '{{folder}}', 'Title', '1.19.5', 4000000000000, 4000000000000);
INSERT INTO message VALUES ('msg_{{id}}', '{{id}}', 4000000000001, 4000000000001, '{"role":"user"}');
INSERT INTO part VALUES ('prt_{{id}}', 'msg_{{id}}', '{{id}}', 4000000000001, 4000000000001, '{"type":"text","text":"{{prompt}}"}');
