"""Steps that change the user's tables, or what a query means, in the running process."""

from tools.soak.model.model import Model
from tools.soak.model.queries import LAKE_TABLES
from tools.soak.model.statements import MAINTENANCE, SETTINGS


def _pair(model: Model) -> tuple[str, str]:
    """A transaction can write to one database only."""
    database = model.random.choice(model.databases)
    return f"{database}.a", f"{database}.b"


def write(model: Model) -> None:
    model.on_both(model.statements.write(model.random.choice(model.tables)))


def write_to_the_lake(model: Model) -> None:
    model.on_both(model.statements.write(model.random.choice(LAKE_TABLES)))


def write_in_a_transaction(model: Model) -> None:
    model.on_both(model.statements.transaction(_pair(model)))


def write_with_a_prepared_statement(model: Model) -> None:
    model.on_both(f"PREPARE later AS {model.statements.write(model.random.choice(model.tables))}")
    model.check()
    model.on_both("EXECUTE later")


def maintain(model: Model) -> None:
    """Each call comes right after a write, so that it races with the refreshes."""
    for sql in model.random.sample(MAINTENANCE, len(MAINTENANCE)):
        model.on_both(model.statements.write(model.random.choice(LAKE_TABLES)))
        # It takes the uncommitted files of any other process, as the manual says.
        if model.is_cluster and "orphaned" in sql:
            model.check()
        model.on_both(sql)
        if model.random.random() < 0.4:
            model.check()


def maintain_at_rest(model: Model) -> None:
    """With no write since the wait, nothing may be appended."""
    model.check()
    for sql in model.random.sample([*MAINTENANCE, "CHECKPOINT home"], 4):
        model.on_both(sql)


def checkpoint_after_a_write(model: Model) -> None:
    table = model.random.choice(model.tables)
    model.on_both(model.statements.delete(table))
    model.on_both(f"CHECKPOINT {table.partition('.')[0]}")


def change_no_row(model: Model) -> None:
    model.check()
    table, database = model.random.choice(model.tables), model.random.choice(model.databases)
    statements = [
        f"COMMENT ON TABLE {table} IS 'note {model.random.randrange(100)}'",
        f"CREATE OR REPLACE MACRO {database}.unrelated() AS {model.random.randrange(100)}",
        f"CREATE OR REPLACE TABLE {database}.unrelated AS FROM range(3)",
        f"DELETE FROM {table} WHERE id IS NULL",
    ]
    for sql in model.random.sample(statements, 2):
        model.on_both(sql)


def alter_table(model: Model) -> None:
    table = model.random.choice(model.tables)
    changes = ["ADD COLUMN IF NOT EXISTS extra INTEGER DEFAULT 7", "DROP COLUMN IF EXISTS extra"]
    if table in LAKE_TABLES:
        changes += ["SET PARTITIONED BY (k)", "RESET PARTITIONED BY", "SET SORTED BY (v DESC)"]
    model.on_both(f"ALTER TABLE {table} {model.random.choice(changes)}", in_doubt=True)


def replace_table(model: Model) -> None:
    table = model.random.choice(model.tables)
    model.on_both(model.random.choice([model.statements.create_table(table), f"TRUNCATE {table}"]), in_doubt=True)


def swap_tables(model: Model) -> None:
    first, second = _pair(model)
    swapped = first.replace(".a", ".swapped")
    renames = (
        f"ALTER TABLE {first} RENAME TO swapped; ALTER TABLE {second} RENAME TO a; ALTER TABLE {swapped} RENAME TO b"
    )
    model.on_both(f"BEGIN; {renames}; COMMIT", in_doubt=True)


def redefine(model: Model) -> None:
    for database in model.databases:
        definitions = model.statements.definitions(database, LAKE_TABLES if database == "lake" else model.tables)
        for sql in model.random.sample(definitions, 2):
            model.on_both(sql)


def change_a_setting(model: Model) -> None:
    name = model.random.choice(sorted(SETTINGS))
    model.global_settings ^= {name}
    sql = f"SET GLOBAL {name} = {SETTINGS[name]}" if name in model.global_settings else f"RESET GLOBAL {name}"
    for side in model.sides:
        side.setup[name] = sql
    model.on_both(sql)


def replace_an_attachment(model: Model) -> None:
    model.attach_side(1 if "side0" in model.plain.setup["side"] else 0)


def attach_the_lake_again(model: Model) -> None:
    write_to_the_lake(model)
    model.note("DETACH lake, and ATTACH it")
    for side in model.sides:
        side.rows(f"DETACH lake; {side.attach_lake_sql()}")
