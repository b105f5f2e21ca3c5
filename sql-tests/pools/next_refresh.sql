-- Weeks start on Monday, 7 hours do not restart at midnight, and a month's missing days overflow.
SELECT schedule, stoker_next_refresh(schedule, TIMESTAMP '2026-01-31 12:00:00') AS next
FROM unnest(['EVERY 1 DAY OFFSET 2 HOUR', 'every 1 week', 'EVERY 7 HOURS', 'AFTER 1 MONTH', NULL]) AS _(schedule);

-- The calendar is UTC's, whatever the session's zone.
SET TimeZone = 'Asia/Tokyo';
SELECT stoker_next_refresh('EVERY 1 DAY', TIMESTAMPTZ '2026-01-31 12:00:00')::VARCHAR AS next;

SELECT stoker_next_refresh('EVERY 0 SECOND', TIMESTAMP '2026-01-01');
SELECT stoker_next_refresh('AFTER 0 SECOND', TIMESTAMP '2026-01-01');
SELECT stoker_next_refresh('EVERY 1 MONTH 1 DAY', TIMESTAMP '2026-01-01');
SELECT stoker_next_refresh('EVERY 1 MONTH OFFSET 28 DAY', TIMESTAMP '2026-01-01');
SELECT stoker_next_refresh('ON COMMIT', TIMESTAMP '2026-01-01');
SELECT stoker_next_refresh('EVERY 1 DAY', TIMESTAMP 'infinity');
