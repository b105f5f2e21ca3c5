"""The kinds of materialized view in the model, and what each must hold after a wait."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tools.servers.clients import Rows

Run = Callable[[str], Rows]
Row = tuple[Any, ...]

# A view is `v` and a number, in `lake` or `home`.
VIEW_NAME = re.compile(r"\b(?:lake|home)\.(v\d+)\b")


def bag(found: Rows) -> Counter[Row]:
    """Floats are rounded, since the order of a sum is free."""
    return Counter(tuple(f"{each:.9g}" if isinstance(each, float) else each for each in row) for row in found)


def check_equal(what: str, found: Rows, expected: Rows) -> None:
    extra, missing = bag(found) - bag(expected), bag(expected) - bag(found)
    assert not extra and not missing, (
        f"{what} has {len(found)} rows, and should have {len(expected)}.\n"
        f"Wrongly there: {list(extra.elements())[:8]}\nMissing: {list(missing.elements())[:8]}"
    )


@dataclass
class View:
    name: str
    query: str
    # The words after REFRESH.
    refresh: str
    # The table after TO.
    target: str = ""
    # Those that were not at their default when it was created. It keeps them.
    settings: set[str] = field(default_factory=set)

    @property
    def table(self) -> str:
        return self.target or self.name

    def create_sql(self, *, or_replace: bool = False) -> str:
        verb = "CREATE OR REPLACE" if or_replace else "CREATE"
        target = f" TO {self.target}" if self.target else ""
        return f"{verb} MATERIALIZED VIEW {self.name} REFRESH {self.refresh}{target} AS {self.query}"

    def observe(self, plain: Run, *, in_doubt: bool) -> None:
        """Hears of each commit. `in_doubt` says that a table was altered or replaced, whatever its rows."""

    def check(self, found: Rows, plain: Run) -> None:
        raise NotImplementedError


@dataclass
class Replacing(View):
    """Equals its query. The plain side keeps each result in the database `expected`, for the views that read it."""

    def check(self, found: Rows, plain: Run) -> None:
        result, query = (VIEW_NAME.sub(r"expected.\1", text) for text in (self.name, self.query))
        check_equal(self.name, found, plain(f"CREATE OR REPLACE TABLE {result} AS {query}; FROM {result}"))


@dataclass
class Appending(View):
    # As the last check found them.
    rows: Rows = field(default_factory=list)

    def take_new_rows(self, found: Rows) -> Counter[Row]:
        lost = Counter(self.rows) - Counter(found)
        assert not lost, f"{self.name} has lost {list(lost.elements())}"
        new = Counter(found) - Counter(self.rows)
        self.rows = found
        return new


@dataclass
class ChangeLog(Appending):
    """Appends its table's digest on commit. Commits between two waits may share an append, but none gets two."""

    # The digest at the last check, and that after each change since.
    checked: Row | None = None
    changes: Rows = field(default_factory=list)

    def observe(self, plain: Run, *, in_doubt: bool) -> None:
        [digest] = plain(self.query)
        if in_doubt or digest != (self.changes[-1] if self.changes else self.checked):
            self.changes.append(digest)

    def check(self, found: Rows, plain: Run) -> None:
        new = self.take_new_rows(found)
        unfounded = new - Counter(self.changes)
        assert not unfounded, f"{self.name} appended {list(new.elements())} for the changes {self.changes}"
        [digest] = plain(self.query)
        assert digest == self.checked or digest in new, f"{self.name} has not appended {digest}"
        self.checked, self.changes = digest, []


@dataclass
class OneSlot(Appending):
    """Its schedule has no second slot in a lifetime."""

    def check(self, found: Rows, plain: Run) -> None:
        self.take_new_rows(found)
        assert len(found) == 1, f"{self.name} should have appended once, and holds {found}"


@dataclass
class Ticks(Appending):
    """Appends the time each second, which also gives the user's statements commits to race with."""

    def check(self, found: Rows, plain: Run) -> None:
        self.take_new_rows(found)
        # A late run can share its second with the next slot's, but never with the one after that.
        runs = Counter(second for (second,) in found)
        assert max(runs.values()) <= 2, f"{self.name} appended a slot twice: {runs}"
