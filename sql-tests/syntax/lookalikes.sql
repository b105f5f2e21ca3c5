-- Text that only resembles Stoker's reaches DuckDB unchanged.
CREATE TABLE execution (warm INTEGER PRIMARY KEY, pool VARCHAR, refresh BOOLEAN, enforced BOOLEAN CHECK (NOT enforced));
INSERT INTO execution VALUES (1, '; DROP EXECUTION POOL p; ', true, false);
SELECT warm, pool, refresh FROM execution;
SHOW execution;
ALTER TABLE execution RENAME refresh TO modify;
SELECT $$; USE @g; $$ AS dollars, $q$ $$; WARM UP $q$ AS tagged, E'\'; USE @g; ' AS escaped, 1 AS "; USE @g";
SELECT /* /* nested */ ; USE @g; */ 1 AS one -- ; USE @g;
;
SELECT 'a`b' AS backquote, 'JOIN d FOR SYSTEM_TIME AS OF now()' AS clause;
WITH materialized AS MATERIALIZED (SELECT 1 AS view) SELECT view FROM materialized;
CREATE SCHEMA warm;
USE warm;
SELECT current_schema();
