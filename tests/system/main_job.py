"""The main job, for each way in and each way to install: warm a lake, and refresh a view in a pool."""

import json
import subprocess

DEFINE_AND_LOAD = [
    "CREATE TABLE lake.sales_eu AS SELECT range AS amount FROM range(100)",
    "CREATE COMPUTE GROUP write_cg",
    "CREATE COMPUTE GROUP query_cg",
    """WARM UP COMPUTE GROUP query_cg WITH COMPUTE GROUP write_cg ON TABLES (INCLUDE '*.sales_*')
       PROPERTIES ("sync_mode" = "event_driven", "sync_event" = "load")""",
    "CREATE EXECUTION POOL reports WITH MAX_CONCURRENCY = 1",
    "CREATE MATERIALIZED VIEW totals REFRESH WITH EXECUTION POOL reports AS SELECT sum(amount) FROM lake.sales_eu",
    "USE @write_cg",
    "INSERT INTO lake.sales_eu VALUES (50)",
    "REFRESH MATERIALIZED VIEW totals",
    "WAIT WARM UP JOB",
    "FROM totals",
]
READ = ["USE @query_cg", "SELECT sum(amount) FROM lake.sales_eu"]


def check_main_job(run, lake):
    """`run(statements)` opens one database in a new process, and gives the last statement's value as text."""
    assert run([lake.attach_sql(), *DEFINE_AND_LOAD]) == "5000"
    lake.store.reset()
    assert run([lake.attach_sql(), *READ]) == "5000"
    assert lake.store.requests() == []


def output_of(*command, **options):
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def through_command(*command, **options):
    """A `run` for a command that reads a script on standard input, and prints CSV."""
    return lambda statements: output_of(*command, input=";\n".join(statements) + ";\n", **options).splitlines()[-1]


def through_python(python, opening, **options):
    """A `run` for Python code that leaves a `connection`."""
    program = f"""{opening}
import json, sys
for sql in json.load(sys.stdin):
    rows = connection.execute(sql).fetchall()
print(rows[0][0])
"""
    return lambda statements: output_of(python, "-c", program, input=json.dumps(statements), **options).strip()
