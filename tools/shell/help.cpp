#include "tools/shell/help.hpp"

#include <array>

namespace stoker::shell {
namespace {

constexpr HelpTopic POOLS{"pools", "Execution pools limit background work", R"(
CREATE EXECUTION POOL reports WITH MAX_CONCURRENCY = 2, PRIORITY = 1, TIMEOUT = 10 MINUTES;
ALTER EXECUTION POOL reports SET PEAK_HOURS = '09:00-18:00 Europe/Berlin', PEAK_CONCURRENCY = 1;
ALTER EXECUTION POOL reports SET MAX_THREADS = 2, MAX_MEMORY = 4 GB, YIELD_FOR = 5 SECONDS;
SHOW EXECUTION POOLS;
DROP EXECUTION POOL reports;
)"};

constexpr HelpTopic VIEWS{"views", "Materialized views", R"(
CREATE MATERIALIZED VIEW totals REFRESH EVERY 1 HOUR WITH EXECUTION POOL default
    AS SELECT customer_id, sum(amount) AS total FROM lake.orders GROUP BY ALL;
ALTER MATERIALIZED VIEW totals MODIFY REFRESH ON COMMIT;
ALTER MATERIALIZED VIEW totals MODIFY QUERY SELECT customer_id, max(amount) AS total FROM lake.orders GROUP BY ALL;
ALTER MATERIALIZED VIEW totals RENAME TO largest;
ALTER MATERIALIZED VIEW largest REFRESH INCREMENTAL TARGET_LAG 1 MINUTE;
REFRESH MATERIALIZED VIEW largest FORCE CASCADE;
SYSTEM REFRESH VIEW largest;
SYSTEM WAIT VIEW largest;
SYSTEM CANCEL VIEW largest;
SYSTEM PAUSE VIEW largest;
SYSTEM STOP VIEWS;
SYSTEM START VIEWS;
COMMENT ON MATERIALIZED VIEW largest IS 'The largest order of each customer';
EXPLAIN REWRITE SELECT max(amount) FROM lake.orders;
SHOW MATERIALIZED VIEWS;
SHOW CREATE MATERIALIZED VIEW largest;
DROP MATERIALIZED VIEW largest CASCADE;
)"};

constexpr HelpTopic TASKS{"tasks", "Tasks run a statement on a schedule", R"(
CREATE TASK upkeep EVERY 1 DAY OFFSET 3 HOUR TIME ZONE 'Europe/Berlin' AS CHECKPOINT lake;
EXECUTE TASK upkeep;
SYSTEM STOP TASK upkeep;
SYSTEM START TASK upkeep;
SHOW TASKS;
DROP TASK upkeep;
)"};

constexpr HelpTopic WARM_UP{"warm-up", "Compute groups and cache warm-up", R"(
CREATE COMPUTE GROUP writers;
CREATE COMPUTE GROUP readers WITH CACHE_SIZE = '20 GB';
ALTER COMPUTE GROUP readers SET CACHE_SIZE = '40 GB';
SHOW COMPUTE GROUPS;
WARM UP OR REPLACE JOB loads COMPUTE GROUP readers WITH COMPUTE GROUP writers
    ON TABLES (INCLUDE 'main.*', EXCLUDE '*.*_archive')
    PROPERTIES ("sync_mode" = "event_driven", "sync_event" = "load");
WARM UP COMPUTE GROUP readers WITH TABLE lake.orders;
WAIT WARM UP JOB;
SHOW WARM UP JOB WHERE id = 1;
CANCEL WARM UP JOB WHERE name = 'loads';
USE @readers;
WARM UP SELECT amount FROM lake.orders WHERE customer_id = 7;
SYSTEM DROP CACHE FOR TABLE lake.orders;
USE @default;
CREATE VIRTUAL COMPUTE GROUP serving WITH ACTIVE = readers, STANDBY = writers;
ALTER VIRTUAL COMPUTE GROUP serving SWITCH;
DROP VIRTUAL COMPUTE GROUP serving;
DROP COMPUTE GROUP writers;
)"};

constexpr HelpTopic LOOKUP{"lookup", "Lookup joins", R"(
CREATE TABLE lake.customers (id BIGINT, name VARCHAR, PRIMARY KEY (id) NOT ENFORCED);
SELECT o.amount, c.name FROM lake.orders o
    LEFT JOIN lake.customers FOR SYSTEM_TIME AS OF proctime() AS c ON o.customer_id = c.id;
CREATE LOOKUP INDEX ON lake.orders (id) WITH ('lookup.cache' = 'FULL');
CREATE LOOKUP INDEX by_customer ON lake.orders (customer_id);
SYSTEM WAIT LOOKUP INDEX ON lake.orders;
FROM lake.orders WHERE customer_id = 7;
SHOW LOOKUP INDEXES;
DROP LOOKUP INDEX ON lake.orders;
)"};

constexpr HelpTopic STATUS{"status", "What is defined, what is running, and what a statement would do", R"(
SHOW CREATE ALL;
FROM system.execution_queue;
FROM system.execution_history ORDER BY finished_at DESC LIMIT 10;
FROM system.cached_tables;
EXPLAIN CREATE COMPUTE GROUP analysts;
EXPLAIN ANALYZE SELECT sum(amount) FROM lake.orders;
)"};

constexpr std::array TOPICS{POOLS, VIEWS, TASKS, WARM_UP, LOOKUP, STATUS};

} // namespace

std::span<const HelpTopic> HelpTopics() {
    return TOPICS;
}

} // namespace stoker::shell
