CREATE TABLE t AS SELECT 'one' AS text;
CREATE TASK parse EVERY 1 HOUR AS CREATE OR REPLACE TABLE parsed AS SELECT text::INTEGER AS n FROM t;
CREATE MACRO state() AS TABLE SELECT retry, failures, runs, next_run_time, exception IS NOT NULL AS failing FROM system.tasks;

-- Two retries, and then the next slot.
.advance 1 hour
FROM state();
.advance 100 milliseconds
.advance 200 milliseconds
FROM state();
EXECUTE TASK parse;
UPDATE t SET text = '1';
.advance 1 hour
FROM state();

-- It is a user's statement, so it cannot write to a view.
CREATE MATERIALIZED VIEW v AS FROM t;
CREATE TASK vandal EVERY 1 DAY AS DELETE FROM v;
EXECUTE TASK vandal;

CREATE TASK parse EVERY 1 HOUR AS SELECT 1;
CREATE TASK x AS SELECT 1;
CREATE TASK x EVERY 1 HOUR AS SELEC 1;
CREATE TASK x EVERY 1 HOUR AS SELECT $1;
CREATE TASK x EVERY 1 HOUR AS BEGIN;
CREATE TASK x EVERY 1 HOUR AS REFRESH MATERIALIZED VIEW v;
EXECUTE TASK prase;

-- No error repeats the credential.
CREATE TASK x EVERY 1 HOUR AS CREATE SECRET s (TYPE s3, PROVIDER config);
CREATE TASK x EVERY 1 HOUR AS FROM postgres_scan('user=me password=hunter2', 'public', 't');
CREATE TASK x EVERY 1 HOUR AS COPY t TO 's3://bucket/t.csv?s3_secret_access_key=hunter2';
CREATE TASK x EVERY 1 HOUR AS COPY t TO 't.parquet' (ENCRYPTION_CONFIG {footer_key_value: 'hunter2'});
EXPLAIN CREATE TASK x EVERY 1 HOUR AS DELETE FROM sessions WHERE token = 'expired';
