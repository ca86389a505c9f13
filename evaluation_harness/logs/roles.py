"""Map a results table's columns to roles, such as `item`, `system` and `output`.

A column has the role that it is named after, unless `--column` says otherwise.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evaluation_harness.errors import EvhError
from evaluation_harness.tables.nested import columns_for, holders, no_such_part, part_of, take_out
from evaluation_harness.tables.reading import Table, column_key
from evaluation_harness.text.spelling import suggest

USAGE = ("cost_usd", "latency_ms")
TRANSCRIPT = "transcript"
_BY_NAME = ("system", "item", "replicate", "input", "output", *USAGE)
_FIELD = "field."


class ResultRow(NamedTuple):
    """A row of a results table, split into the cells that have roles and the item's fields."""

    line: int
    cells: dict[str, Any]
    """The cells by role. Look up only the transcript and the roles that `Roles.reads` accepts."""
    fields: dict[str, Any]


def reason_role(score: str) -> str:
    return f"{score}_reason"


class Roles:
    """Says which column each role is read from, and splits rows accordingly.

    `given` holds each `ROLE=COLUMN` option. Every score is a role, and so is its reason.
    """

    def __init__(self, given: Sequence[str], scores: Sequence[str], *, needs_system: bool) -> None:
        self.scores = scores
        self._needed = ["item", *scores, *(["system"] if needs_system else [])]
        self._known = list(dict.fromkeys([*_BY_NAME, *scores]))
        # These roles need `--column`. Otherwise a column with such a name stays a field, because
        # giving it the role would change what is published.
        self._on_request = ["label", "reason", *map(reason_role, scores)]
        self.named = _parse(given, [*self._known, TRANSCRIPT, *self._on_request])
        self._sources = {score: score for score in scores if holders(score)} | self.named
        given_away = set(self.named.values()) - set(self._needed)
        self._own = [r for r in self._known if r not in self._sources and r not in given_away]
        self._taken = {*self._own, *self._sources.values()}

    def reads(self, role: str) -> bool:
        """Whether the role is read as itself, and not as a score column that has the same name."""
        return (role in self._own or role in self.named) and role not in self.scores

    @property
    def may_find_transcripts(self) -> bool:
        """Whether a `transcript` column's meaning must be guessed, since no option settles it."""
        return not {*self.named, *self.scores} & {TRANSCRIPT, _FIELD + TRANSCRIPT}

    def likely_reasons(self, columns: Sequence[str]) -> dict[str, str]:
        """Return the fields that are named like a score's reason, by the role each could have."""
        spare = {column_key(column): column for column in columns if column not in self._taken}
        return {
            role: spare[column_key(role)]
            for role in map(reason_role, self.scores)
            if column_key(role) in spare and role not in self.named
        }

    def columns(self, *roles: str) -> list[str]:
        """Return the columns or dotted paths that these roles are read from."""
        return [self._sources.get(r, r) for r in roles if r in self._sources or r in self._own]

    @property
    def required(self) -> list[str]:
        return [c for c in self.columns(*self._needed, *self.named) if not holders(c)]

    @property
    def nesting(self) -> list[str]:
        return columns_for(self._sources.values())

    @property
    def optional(self) -> list[str]:
        return [*self._known, *self.nesting]

    def rows(self, table: Table) -> Iterator[ResultRow]:
        if not self._sources:
            for line, row in table:
                yield ResultRow(line, row, {c: v for c, v in row.items() if c not in self._taken})
            return
        # Rows wait until every path has been met, or a mistyped one would cause other errors.
        unmet, held = dict(self._sources), []
        for line, row in table:
            self._refuse_clash(row, table.file)
            held.append(self._split(line, row, table))
            unmet = {role: path for role, path in unmet.items() if role not in held[-1].cells}
            if not unmet:
                yield from held
                held.clear()
        if held:
            raise no_such_part(next(iter(unmet.values())), row, table.file)

    def _split(self, line: int, row: dict[str, Any], table: Table) -> ResultRow:
        cells = {role: row[role] for role in self._own if role in row}
        fields = {column: cell for column, cell in row.items() if column not in self._taken}
        for role, source in self._sources.items():
            if source in row:
                cells[role] = row[source]
                continue
            try:
                part = part_of(row, source, is_json=table.is_json)
            except EvhError as error:
                error.file, error.line = table.file, line
                raise
            if part:
                cells[role] = part.value
            take_out(fields, source, part)
        added = (role for role in self.named if role.startswith(_FIELD) and role in cells)
        return ResultRow(line, cells, fields | {r.removeprefix(_FIELD): cells[r] for r in added})

    def _refuse_clash(self, row: dict[str, Any], file: str) -> None:
        for role, source in self.named.items():
            name = role.removeprefix(_FIELD)
            is_used = name in self._taken or name in self.nesting
            if name in row and role not in self._on_request and not is_used:
                raise EvhError(
                    f"`--column {role}={source}` clashes with the table's own column `{name}`",
                    "Leave that option out, or keep the table's column under another name, as "
                    f"with `--column {_FIELD}old_{name}={name}`.",
                    file=file,
                )


def _parse(given: Sequence[str], roles: Sequence[str]) -> dict[str, str]:
    spellings = {column_key(role): role for role in reversed(roles)}
    named: dict[str, str] = {}
    for one in given:
        role, _, column = map(str.strip, one.partition("="))
        if not role or not column:
            raise EvhError(
                f"`--column {one}` is not of the form ROLE=COLUMN",
                "Write, for example, `--column item=task_id`.",
            )
        role = role if role in roles else spellings.get(column_key(role), role)
        if role not in roles and not (role.startswith(_FIELD) and role != _FIELD):
            raise _no_such_role(role, column, roles, spellings)
        if role in named:
            raise EvhError(f"--column gives the role `{role}` twice", "Name one column for it.")
        named[role] = spellings.get(column_key(column), column)
    return named


def _no_such_role(
    role: str, column: str, roles: Sequence[str], spellings: dict[str, str]
) -> EvhError:
    hint = suggest(role, roles)
    if column_key(column) in spellings:
        hint = f"The role comes first: `--column {column}={role}`."
    return EvhError(
        f"--column has no role `{role}`",
        (f"{hint} " if not hint.startswith("Choose") else "")
        + f"The roles are {', '.join(dict.fromkeys(roles))} and {_FIELD}NAME. "
        "Each --score is one too.",
    )
