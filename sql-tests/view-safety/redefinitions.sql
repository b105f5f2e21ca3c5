-- A view follows the macros, plain views and types that it uses, however deeply.
ATTACH 'ducklake:lake.ducklake' AS lake (DATA_PATH 'lake_files');
CREATE TABLE lake.t AS SELECT 1 AS n;
CREATE TABLE lake.u AS SELECT 2 AS n;
CREATE MACRO lake.scaled(n) AS n * 10;
CREATE MACRO picked() AS TABLE FROM lake.t;
CREATE MACRO shifted(n) AS n;
CREATE VIEW chosen AS SELECT shifted(n) AS n FROM picked();
CREATE MATERIALIZED VIEW lake.asked AS SELECT lake.scaled(n) AS n FROM chosen;
CREATE MATERIALIZED VIEW lake.follows REFRESH ON COMMIT AS SELECT lake.scaled(n) AS n FROM chosen;
REFRESH MATERIALIZED VIEW lake.asked;

CREATE OR REPLACE MACRO lake.scaled(n) AS n * 100;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;

CREATE OR REPLACE MACRO shifted(n, step := 1) AS n + step;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;

-- Only a default changes.
CREATE OR REPLACE MACRO shifted(n, step := 2) AS n + step;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;

-- The macro reads another table, whose commits then count.
CREATE OR REPLACE MACRO picked() AS TABLE FROM lake.u;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;
UPDATE lake.u SET n = 3;
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;
UPDATE lake.t SET n = 9;
REFRESH MATERIALIZED VIEW lake.asked;

CREATE OR REPLACE VIEW chosen AS SELECT -n AS n FROM picked();
REFRESH MATERIALIZED VIEW lake.asked;
FROM lake.asked, lake.follows;

-- A macro comes to hide a built-in function, and goes again.
CREATE MATERIALIZED VIEW size REFRESH ON COMMIT AS SELECT abs(n) AS n FROM lake.u;
CREATE MACRO abs(n) AS 42;
SYSTEM WAIT VIEW size;
FROM size;
DROP MACRO abs;
SYSTEM WAIT VIEW size;
FROM size;

-- A type is made anew with another order.
CREATE TYPE grade AS ENUM ('a', 'b');
CREATE MATERIALIZED VIEW best AS SELECT min(letter::grade)::VARCHAR AS best FROM (VALUES ('a'), ('b')) v(letter);
DROP TYPE grade;
CREATE TYPE grade AS ENUM ('b', 'a');
REFRESH MATERIALIZED VIEW best;
FROM best;

-- Namesakes in two schemas, or two databases, trade their meanings.
CREATE SCHEMA blue;
CREATE MACRO blue.side() AS 1;
CREATE MACRO main.side() AS 2;
CREATE MACRO lake.side() AS 3;
CREATE MATERIALIZED VIEW sides AS SELECT [blue.side(), test.main.side(), lake.side()] AS sides;
CREATE OR REPLACE MACRO blue.side() AS 2;
CREATE OR REPLACE MACRO main.side() AS 1;
REFRESH MATERIALIZED VIEW sides;
CREATE OR REPLACE MACRO main.side() AS 3;
CREATE OR REPLACE MACRO lake.side() AS 1;
REFRESH MATERIALIZED VIEW sides;
FROM sides;
