SET allow_parser_override_extension = 'default';
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1;
SET allow_parser_override_extension = 'fallback';
CREATE EXECUTION POOL p WITH MAX_CONCURRENCY = 1;
SHOW CREATE ALL;
