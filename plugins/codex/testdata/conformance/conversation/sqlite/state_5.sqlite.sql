INSERT INTO threads VALUES (lower('{{id}}'), '', 1767323045, 'cli', '{{folder}}', '{{prompt}}');
