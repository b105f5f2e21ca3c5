"""Many views and jobs over one lake, for the cases that measure what having them costs."""

TABLES = 10
CACHE_LOCAL_FILES = "SET GLOBAL stoker_cache_local_files = true"
LAKE_TABLES = [f"CREATE TABLE lake.t{number} AS FROM range(10) r(k)" for number in range(TABLES)]


def view_sql(number: int) -> str:
    """Every tenth follows a lake table's commits. The rest, which are quicker to create, have a schedule."""
    if number % 10 == 0:
        return f"CREATE MATERIALIZED VIEW v{number} REFRESH ON COMMIT AS FROM lake.t{number // 10 % TABLES}"
    return f"CREATE MATERIALIZED VIEW v{number} REFRESH AFTER 1 YEAR AS SELECT {number} AS n"


def job_sql(*patterns: str) -> str:
    rules = ", ".join(f"INCLUDE '{pattern}'" for pattern in patterns)
    return f"WARM UP COMPUTE GROUP default FORCE ON TABLES ({rules}) PROPERTIES ('sync_mode' = 'event_driven')"


def numbered_job_sql(number: int) -> str:
    return job_sql(f"main.t{number % TABLES}", f"team{number}.*")
