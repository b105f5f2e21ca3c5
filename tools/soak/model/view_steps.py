"""Steps that create, change and drop materialized views."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from tools.soak.model.model import Model
from tools.soak.model.queries import Query, digest_query, indirect_query
from tools.soak.model.statements import SETTINGS
from tools.soak.model.views import Appending, ChangeLog, OneSlot, Replacing, Ticks, View

MAX_VIEWS = 10


def _new_name(model: Model, database: str = "") -> str:
    model.views_made += 1
    return f"{database or model.random.choice(model.databases)}.v{model.views_made}"


def _children(model: Model, view: View) -> list[View]:
    return [child for child in model.views if child.query.endswith(f"FROM {view.name}")]


def _define(model: Model, view: View, sql: str) -> None:
    """Sometimes the session has a setting of its own, which the view must keep."""
    own = model.random.sample(sorted(SETTINGS), model.random.choice([0, 0, 0, 1]))
    for name in own:
        model.on_stoker(f"SET SESSION {name} = {SETTINGS[name]}")
    model.on_stoker(sql)
    for name in own:
        model.on_stoker(f"RESET SESSION {name}")
    view.settings = model.global_settings.union(own)


def _add(model: Model, view: View) -> None:
    if "*" not in view.query.replace("count(*)", "") and model.random.random() < 0.25:
        view.target = f"{view.name}_rows"
        columns = ", ".join(f'"{name}" {kind}' for name, kind, *_ in model.stoker.rows(f"DESCRIBE {view.query}"))
        model.on_stoker(f"CREATE TABLE {view.target} ({columns.replace('HUGEINT', 'DECIMAL(38, 0)')})")
    if isinstance(view, Appending):
        model.on_stoker(view.create_sql())
    else:
        _define(model, view, view.create_sql())
    model.views.append(view)
    view.observe(model.plain.rows, in_doubt=False)
    while len(model.views) > MAX_VIEWS:
        drop_view(model)


def _add_replacing(model: Model, query: Query, trigger: str = "ON COMMIT") -> None:
    _add(model, Replacing(_new_name(model), query.text, f"{query.method} {trigger}".strip()))


def remove(model: Model, view: View) -> None:
    for child in _children(model, view):
        remove(model, child)
    model.on_stoker(f"DROP MATERIALIZED VIEW {view.name}")
    if view.target:
        model.on_stoker(f"DROP TABLE {view.target}")
    model.views.remove(view)


def create_view(model: Model) -> None:
    _add_replacing(model, model.queries(model.random, model.tables))


def create_indirect_view(model: Model) -> None:
    _add_replacing(model, indirect_query(model.random, model.tables))


def create_manual_view(model: Model) -> None:
    """Each check asks it to refresh, which it may skip only if its rows are right."""
    generator = model.random.choice([model.queries, indirect_query])
    _add_replacing(model, generator(model.random, model.tables), "MANUAL")


def create_child_view(model: Model) -> None:
    parents = [view for view in model.views if isinstance(view, Replacing) and "ON COMMIT" in view.refresh]
    if parents:
        columns = model.random.choice(["*", "count(*) AS n"])
        _add_replacing(model, Query(f"SELECT {columns} FROM {model.random.choice(parents).name}"))


def create_change_log(model: Model) -> None:
    _add(model, ChangeLog(_new_name(model), digest_query(model.random.choice(model.tables)), "ON COMMIT APPEND"))


def create_scheduled_log(model: Model) -> None:
    _add(model, OneSlot(_new_name(model), digest_query(model.random.choice(model.tables)), "EVERY 1000 YEAR APPEND"))


@contextlib.contextmanager
def ticking(model: Model) -> Iterator[None]:
    """Adds a view that appends each second. It does not stay, since on a slow machine it would take all the time."""
    ticks = Ticks(_new_name(model, "lake"), "SELECT floor(epoch(now()))::BIGINT AS second", "EVERY 1 SECOND APPEND")
    _add(model, ticks)
    yield
    model.check()
    if ticks in model.views:
        remove(model, ticks)


def drop_view(model: Model) -> None:
    if model.views:
        remove(model, model.random.choice(model.views))


def rename_view(model: Model) -> None:
    if candidates := [view for view in model.views if not _children(model, view)]:
        view = model.random.choice(candidates)
        name = _new_name(model, view.name.partition(".")[0])
        model.on_stoker(f"ALTER MATERIALIZED VIEW {view.name} RENAME TO {name.partition('.')[2]}")
        view.name = name


def replace_query(model: Model) -> None:
    views = [view for view in model.views if isinstance(view, Replacing) and not view.target]
    if views:
        view, query = model.random.choice(views), model.queries(model.random, model.tables)
        view.query = query.text
        view.refresh = f"{query.method} {'MANUAL' if 'MANUAL' in view.refresh else 'ON COMMIT'}".strip()
        _define(model, view, view.create_sql(or_replace=True))


def repeat_definitions(model: Model) -> None:
    """As a start-up script does, here with other spacing. No APPEND view may lose or gain a row by it."""
    for view in model.views:
        if isinstance(view, Appending):
            respaced = replace(view, query=view.query.replace("SELECT ", "SELECT  /* again */ ", 1))
            model.on_stoker(model.random.choice([view, respaced]).create_sql(or_replace=True))


def stop_and_start_views(model: Model) -> None:
    model.on_stoker(f"SYSTEM {model.random.choice(['STOP', 'PAUSE'])} VIEWS")
    model.on_both(model.statements.write(model.random.choice(model.tables)))
    model.on_stoker("SYSTEM START VIEWS")
