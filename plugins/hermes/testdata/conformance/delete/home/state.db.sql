DELETE FROM messages WHERE session_id = '{{id}}';
DELETE FROM sessions WHERE id = '{{id}}';
