-- This fixture is written from descriptions of agy's home, and not recorded.
CREATE TABLE conversation_summaries (
  conversation_id TEXT PRIMARY KEY, title TEXT, preview TEXT, workspace_uris TEXT,
  parent_conversation_id TEXT, nesting_depth INTEGER
);
