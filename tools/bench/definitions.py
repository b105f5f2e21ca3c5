"""Many views and jobs over one lake, for the cases that measure what having them costs."""

TABLES = 10
CACHE_LOCAL_FILES = "SET GLOBAL stoker_cache_local_files = true"
LAKE_TABLES = [f"CREATE TABLE lake.t{number} AS FROM range(10) r(k)" for number in range(TABLES)]


def view_sql(number: int) -> str:
    """Half follow commits, and half a schedule that is not due."""
    refresh = "ON COMMIT" if number % 2 else "AFTER 1 YEAR"
    return f"CREATE MATERIALIZED VIEW v{number} REFRESH {refresh} AS SELECT count(*) AS n FROM lake.t{number % TABLES}"


def job_sql(*patterns: str) -> str:
    rules = ", ".join(f"INCLUDE '{pattern}'" for pattern in patterns)
    return f"WARM UP COMPUTE GROUP default FORCE ON TABLES ({rules}) PROPERTIES ('sync_mode' = 'event_driven')"


def numbered_job_sql(number: int) -> str:
    return job_sql(f"main.t{number % TABLES}", f"team{number}.*")
