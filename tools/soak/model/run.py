"""Deals the steps in a random order."""

from collections.abc import Callable, Sequence

from tools.soak.model import process_steps, table_steps, view_steps
from tools.soak.model.model import Model

Step = Callable[[Model], None]

OPENING: list[Step] = [
    view_steps.create_view,
    view_steps.create_view,
    view_steps.create_indirect_view,
    view_steps.create_indirect_view,
    view_steps.create_change_log,
    view_steps.create_change_log,
    view_steps.create_scheduled_log,
]
# These change only rows, files and views: the steps for a test of how views are refreshed.
DATA_STEPS: list[Step] = [
    *[table_steps.write] * 3,
    *[table_steps.write_to_the_lake] * 3,
    *[view_steps.create_view] * 2,
    table_steps.write_in_a_transaction,
    table_steps.maintain,
    table_steps.checkpoint_after_a_write,
    table_steps.alter_table,
    table_steps.replace_table,
    view_steps.create_child_view,
    view_steps.replace_query,
]
# These need the views to run in the process that the statements reach, and its store to be its own.
PRIVATE_STEPS: list[Step] = [
    *[table_steps.change_a_setting] * 2,
    table_steps.replace_an_attachment,
    process_steps.restore_everything,
    process_steps.lose_the_store,
]
ALL_STEPS: list[Step] = [
    *DATA_STEPS,
    *PRIVATE_STEPS,
    table_steps.write_with_a_prepared_statement,
    table_steps.maintain_at_rest,
    table_steps.change_no_row,
    table_steps.swap_tables,
    table_steps.redefine,
    table_steps.attach_the_lake_again,
    view_steps.create_indirect_view,
    view_steps.create_manual_view,
    view_steps.create_change_log,
    view_steps.create_scheduled_log,
    view_steps.drop_view,
    view_steps.rename_view,
    view_steps.repeat_definitions,
    view_steps.stop_and_start_views,
    process_steps.restart,
    process_steps.kill_after_a_write,
    process_steps.kill_beside_a_schedule,
    process_steps.kill_during_a_statement,
    process_steps.write_while_stopped,
    process_steps.maintain_while_stopped,
    process_steps.write_beside,
    process_steps.spoil_a_view,
    process_steps.work_on_a_copy,
    process_steps.restore_the_lake,
]
WAIT_CHANCE = 0.6


def run(
    model: Model,
    rounds: int,
    steps: Sequence[Step] = ALL_STEPS,
    opening: Sequence[Step] = OPENING,
    after_check: Step = lambda model: None,
) -> None:
    """A round takes each step once, so that even a short run meets every kind."""
    usable = [step for step in steps if not (model.is_cluster and step in PRIVATE_STEPS)]
    for step in opening:
        step(model)
    for _ in range(rounds):
        for step in model.random.sample(usable, len(usable)):
            model.note(step.__name__)
            step(model)
            model.counts[step.__name__] += 1
            if model.random.random() < WAIT_CHANCE:
                model.check()
                after_check(model)
    model.check()
    after_check(model)
