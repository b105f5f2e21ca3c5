"""Steps that reach past the running process: restarts, kills, outside writers, copies and restores."""

import copy
import time

import duckdb

from tools.soak.model.model import Model
from tools.soak.model.queries import LAKE_TABLES
from tools.soak.model.statements import MAINTENANCE
from tools.soak.model.table_steps import write, write_to_the_lake
from tools.soak.model.view_steps import remove, ticking
from tools.soak.model.views import Replacing, bag, check_equal

SNAPSHOT = "SELECT max(snapshot_id) FROM lake.snapshots()"
MAX_KILL_DELAY_S = 0.06


def _run_without_stoker(model: Model, statements: list[str], *, in_doubt: bool = False) -> None:
    """Stoker's side is stopped, and the plain side runs."""
    with model.stoker.opened_without_stoker() as outsider:
        for sql in statements:
            model.script.append(f"/* without Stoker */ {sql};")
            model.plain.rows(sql)
            outsider.execute(sql)
            model.observe(in_doubt=in_doubt)


def _stop_stoker(model: Model) -> None:
    model.note("stop")
    model.stoker.stop()


def _start_stoker(model: Model) -> None:
    model.note("start")
    model.stoker.start()


def restart(model: Model) -> None:
    write(model)
    _stop_stoker(model)
    _start_stoker(model)


def kill_after_a_write(model: Model) -> None:
    write(model)
    time.sleep(model.random.random() * MAX_KILL_DELAY_S)
    model.note("kill")
    model.stoker.kill()
    _start_stoker(model)


def kill_during_a_statement(model: Model) -> None:
    """The statement happens whole or not at all."""
    table = model.random.choice(model.tables)
    sql = model.random.choice([model.statements.write(table), model.random.choice(MAINTENANCE)])
    model.note(f"kill during {sql}")
    model.stoker.node.send(sql)
    time.sleep(model.random.random() * MAX_KILL_DELAY_S)
    model.stoker.kill()
    _start_stoker(model)
    if bag(model.stoker.rows(f"FROM {table}")) != bag(model.plain.rows(f"FROM {table}")):
        model.note("it had committed")
        model.plain.rows(sql)
        model.observe()


def kill_beside_a_schedule(model: Model) -> None:
    with ticking(model):
        model.on_both(model.statements.delete(model.random.choice(LAKE_TABLES)))
        model.on_both("CHECKPOINT lake")
        model.check()
        kill_after_a_write(model)


def write_while_stopped(model: Model) -> None:
    _stop_stoker(model)
    writes = [model.statements.write(table) for table in model.random.sample(model.tables, 2)]
    _run_without_stoker(model, writes + model.random.sample(MAINTENANCE, 2))
    _start_stoker(model)


def maintain_while_stopped(model: Model) -> None:
    """History is lost, and files are rewritten, but no row changes."""
    model.check()
    _stop_stoker(model)
    _run_without_stoker(model, MAINTENANCE[1:])
    _start_stoker(model)


def write_beside(model: Model) -> None:
    """A DuckDB catalog admits one process at a time."""
    if model.layout == "duckdb":
        write_while_stopped(model)
        return
    for sql in (model.statements.write(model.random.choice(LAKE_TABLES)), model.random.choice(MAINTENANCE[1:4])):
        model.script.append(f"/* beside, without Stoker */ {sql};")
        model.plain.rows(sql)
        model.stoker.run_beside(sql)
        model.observe()
    # After another process's flush, DuckLake can fail one query. Without Stoker it fails them all.
    for table in LAKE_TABLES:
        try:
            model.stoker.rows(f"FROM {table}")
        except duckdb.Error as error:
            if "ducklake_inlined_data_" not in str(error):
                raise


def spoil_a_view(model: Model) -> None:
    """A process without Stoker deletes or doubles a replacing view's rows."""
    model.check()
    views = [view for view in model.views if isinstance(view, Replacing)]
    if not views:
        return
    table = model.random.choice(views).table
    sql = model.random.choice([f"DELETE FROM {table}", f"INSERT INTO {table} FROM {table}"])
    model.script.append(f"/* without Stoker */ {sql};")
    if table.startswith("lake.") and model.layout != "duckdb":
        model.stoker.run_beside(sql)
        return
    _stop_stoker(model)
    with model.stoker.opened_without_stoker() as outsider:
        outsider.execute(sql)
    _start_stoker(model)


def work_on_a_copy(model: Model) -> None:
    """Nothing that names the copy may reach the lake, in either order of attaching."""
    model.check()
    model.stop()
    copy_first = model.random.random() < 0.5
    model.note(f"copy the lake, and start with the copy attached {'first' if copy_first else 'second'} as dev")
    for side in model.sides:
        attach = side.back_up("copy").lake.attach_sql("dev", inlining=True)
        side.start(*[attach] * copy_first)
        side.rows(attach)
    model.on_both(model.statements.write("dev.a"))
    write_to_the_lake(model)
    if views := [view for view in model.views if view.name.startswith("lake.")]:
        model.on_stoker(f"DROP MATERIALIZED VIEW {views[-1].name.replace('lake.', 'dev.')}")
    model.on_stoker("SYSTEM WAIT VIEW " + model.views[0].name if model.views else "SELECT 1")
    model.compare("dev.a")
    model.on_both("DETACH dev")


def restore_the_lake(model: Model) -> None:
    """Other commits then bring it back to the snapshot id that Stoker last saw."""
    model.check()
    model.stop()
    model.note("back up the lake")
    backups = [side.back_up("backup") for side in model.sides]
    views_then = copy.deepcopy(model.views)
    model.start()
    write_to_the_lake(model)
    model.check()
    [(last_seen,)] = model.stoker.rows(SNAPSHOT)
    model.stop()

    model.note("restore the lake")
    for side, backup in zip(model.sides, backups, strict=True):
        side.lake.restore(backup.lake)
    model.views = [
        then if then.name.startswith("lake.") else now for then, now in zip(views_then, model.views, strict=True)
    ]
    model.plain.start()
    _run_without_stoker(model, [model.statements.insert(model.random.choice(LAKE_TABLES))])
    model.observe(in_doubt=True)
    with model.stoker.opened_without_stoker() as outsider:
        [(snapshot,)] = outsider.execute(SNAPSHOT).fetchall()
        for _ in range(snapshot, last_seen):
            outsider.execute("CREATE OR REPLACE TABLE lake.padding (i INTEGER)")
    _start_stoker(model)


def restore_everything(model: Model) -> None:
    model.check()
    model.stop()
    model.note("back up everything")
    backups = [side.back_up("backup") for side in model.sides]
    views_then = copy.deepcopy(model.views)
    model.start()
    write(model)
    if model.views:
        remove(model, model.views[-1])
    model.check()
    model.stop()

    model.note("restore everything")
    for side, backup in zip(model.sides, backups, strict=True):
        side.restore(backup)
    model.views = views_then
    model.start()


def lose_the_store(model: Model) -> None:
    """The lake's views are then unscheduled, until they are taken over with their rows."""
    while outside_the_lake := [view for view in model.views if view.name.startswith("home.")]:
        remove(model, outside_the_lake[0])
    model.check()
    _stop_stoker(model)
    model.note("without Stoker: DROP SCHEMA home.stoker CASCADE")
    with model.stoker.opened_without_stoker() as outsider:
        outsider.execute("DROP SCHEMA IF EXISTS home.stoker CASCADE")
    _start_stoker(model)
    write_to_the_lake(model)
    statuses = model.stoker.rows("SELECT database || '.' || view, status FROM system.view_refreshes")
    check_equal("system.view_refreshes", statuses, [(view.name, "Unscheduled") for view in model.views])
    model.on_stoker("SYSTEM START VIEWS")
