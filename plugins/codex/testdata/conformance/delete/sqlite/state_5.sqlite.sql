DELETE FROM threads WHERE id = '{{id}}';
DELETE FROM thread_spawn_edges WHERE child_thread_id = '{{id}}';
