-- Enriches a stream of events from a dimension table that is upserted all the while.
-- Run it in an empty directory:  stoker -f enrich_orders.sql
-- `make bench CASE=lookup_stream` runs the same workload against the clock.

ATTACH 'ducklake:lake.ducklake' AS lake;

CREATE TABLE lake.orders (
    order_id INTEGER,
    product VARCHAR,
    shop VARCHAR,
    quantity INTEGER,
    price INTEGER,
    ordered_at TIMESTAMP,
    customer_id INTEGER,
    PRIMARY KEY (order_id) NOT ENFORCED
) WITH ('bucket' = '20', 'lookup.cache-max-disk-size' = '40 gb');

-- One second of each stream: 50,000 upserts with keys to 100 million, and 48,000 events with keys to 200 million.
CREATE MACRO random_key(bound) AS (random() * bound)::INTEGER;
CREATE VIEW upserts AS
    SELECT random_key(1e8), left(md5(random()::VARCHAR), 10), left(md5(random()::VARCHAR), 5),
           random_key(10), random_key(1000), now()::TIMESTAMP, random_key(1e6)
    FROM range(50000);
CREATE VIEW events AS SELECT random_key(2e8) AS order_id, proctime() AS proc_time FROM range(48000);

CREATE VIEW enriched_events AS
    SELECT e.order_id, o.product, o.shop, o.quantity * o.price AS total
    FROM events e
    LEFT JOIN lake.orders /*+ OPTIONS('lookup.cache' = 'AUTO', 'lookup.refresh.async' = 'true') */
        FOR SYSTEM_TIME AS OF e.proc_time AS o
        ON e.order_id = o.order_id;

CREATE TABLE lake.enriched (order_id INTEGER, product VARCHAR, shop VARCHAR, total INTEGER);

-- The first join builds the lookup file that it hits.
INSERT INTO lake.orders FROM upserts;
SYSTEM WAIT LOOKUP INDEX ON lake.orders;
INSERT INTO lake.enriched SELECT * FROM enriched_events;

-- From here on no join waits. Each sees the newest snapshot whose files the `lookup` pool has built.
INSERT INTO lake.orders FROM upserts;
INSERT INTO lake.enriched SELECT * FROM enriched_events;
INSERT INTO lake.orders FROM upserts;
INSERT INTO lake.enriched SELECT * FROM enriched_events;
CALL ducklake_merge_adjacent_files('lake', 'orders');
INSERT INTO lake.enriched SELECT * FROM enriched_events;

SYSTEM WAIT LOOKUP INDEX ON lake.orders;
SELECT count(*) AS events, count(product) AS matched, probes, hits, blocking_builds, background_builds
FROM lake.enriched, system.lookup_indexes
GROUP BY ALL;
