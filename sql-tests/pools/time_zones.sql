CREATE MACRO slots(schedule, start, n) AS TABLE
    WITH RECURSIVE s(i, slot) AS (
        SELECT 1, stoker_next_refresh(schedule, start::TIMESTAMP)
        UNION ALL SELECT i + 1, stoker_next_refresh(schedule, slot) FROM s WHERE i < n)
    SELECT slot AS utc FROM s ORDER BY i;

-- Berlin skips 02:30 on 29 March, so that slot comes as the clock jumps. It shows 02:30 twice on 25 October.
FROM slots('EVERY 1 DAY OFFSET 2 HOUR 30 MINUTE TIME ZONE ''Europe/Berlin''', '2026-03-27 12:00', 3);
FROM slots('EVERY 1 DAY OFFSET 2 HOUR 30 MINUTE TIME ZONE ''Europe/Berlin''', '2026-10-23 12:00', 3);

-- A period of an hour or less goes on through both changes.
FROM slots('EVERY 30 MINUTE TIME ZONE ''Europe/Berlin''', '2026-10-24 23:50', 5);
FROM slots('EVERY 30 MINUTE TIME ZONE ''Europe/Berlin''', '2026-03-29 00:10', 3);
FROM slots('EVERY 1 HOUR TIME ZONE ''Asia/Kolkata''', '2026-01-01 00:00', 2);
FROM slots('EVERY 1 MONTH TIME ZONE ''america/new_york''', '2026-02-15', 2);

CREATE MATERIALIZED VIEW nightly REFRESH EVERY 1 DAY TIME ZONE 'Asia/Tokyo' APPEND EMPTY AS SELECT 1 AS one;
.restart 15 hours
SELECT "trigger", refreshes, next_refresh_time FROM system.view_refreshes;
CREATE MATERIALIZED VIEW v REFRESH EVERY 1 DAY TIME ZONE 'Europe/Berln' AS SELECT 1;
