INSERT INTO conversation_summaries VALUES ('{{id}}', 'A job', '{{prompt}}', '["file://{{folder}}"]', '', 0);
