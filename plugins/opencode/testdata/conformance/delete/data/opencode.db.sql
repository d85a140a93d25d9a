DELETE FROM part WHERE session_id = '{{id}}';
DELETE FROM message WHERE session_id = '{{id}}';
DELETE FROM session WHERE id = '{{id}}';
