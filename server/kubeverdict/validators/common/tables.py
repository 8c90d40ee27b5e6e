"""A message's checks as a table: a row for each field, and functions for what spans several."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from google.protobuf.message import Message

from kubeverdict.decoding.schema import EMBEDDED, Field, is_map
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Path, Step, pointer_only
from kubeverdict.findings.reasons import REQUIRED
from kubeverdict.validators.common.context import Context

FIELD_REQUIRED = Rule(
    "field.required",
    REQUIRED,
    "is missing; {advice}",
    "A field that has no default is set.",
)

Check = Callable[[Any, Any], Iterable[Violation]]
"""Takes a value and the context. Its paths start at the value."""


class Row(NamedTuple):
    """A bare check stands for a row that runs where its field is set, on each item of a list."""

    check: Check | None = None
    always: bool = False
    """The check runs on the zero value too."""
    advice_if_missing: str = ""
    indexed: bool = True
    """kube-apiserver's path has the item's index."""
    spelling: Step | None = None
    """Where kube-apiserver's path does not have the field's name."""


Rows = dict[str, Check | Row]


def required(advice: str = "set it, since it has no default", check: Check | None = None) -> Row:
    return Row(check, advice_if_missing=advice)


def always(check: Check) -> Row:
    return Row(check, always=True)


def unindexed(check: Check) -> Row:
    return Row(check, indexed=False)


class Table:
    """Is itself a check. A key of `rows` is one JSON name, or several with spaces between."""

    def __init__(
        self, mirror: type[Message], rows: Mapping[str, Check | Row], *spanning: Check
    ) -> None:
        fields = {field.json_name: field for field in mirror.DESCRIPTOR.fields}
        self._spanning = spanning
        self._when_set: dict[Field, tuple[Path, Check]] = {}
        self._always: list[tuple[str, Path, Check]] = []
        self._required: list[tuple[str, bool, Path, str]] = []
        for names, row in rows.items():
            for name in names.split():
                self._add(fields[name], row if isinstance(row, Row) else Row(row))

    def _add(self, field: Field, row: Row) -> None:
        path: Path = () if field.name in EMBEDDED else (row.spelling or field.json_name,)
        if row.advice_if_missing:
            self._required.append((field.name, field.has_presence, path, row.advice_if_missing))
        if not (check := row.check):
            return
        if field.is_repeated and not is_map(field):
            check = _on_each_item(check, indexed=row.indexed)
        if row.always or field.name in EMBEDDED:
            self._always.append((field.name, path, check))
        else:
            self._when_set[field] = (path, check)

    def __call__(self, message: Any, context: Context) -> Iterator[Violation]:
        for name, has_presence, path, advice in self._required:
            if not (message.HasField(name) if has_presence else getattr(message, name)):
                yield FIELD_REQUIRED.at(*path, advice=advice)
        for name, path, check in self._always:
            for violation in check(getattr(message, name), context):
                yield violation.under(*path)
        for field, value in message.ListFields() if self._when_set else ():
            if field in self._when_set:
                path, check = self._when_set[field]
                for violation in check(value, context):
                    yield violation.under(*path)
        for check in self._spanning:
            yield from check(message, context)


def _on_each_item(check: Check, *, indexed: bool) -> Check:
    def check_items(items: Sequence[Any], context: Context) -> Iterator[Violation]:
        for index, item in context.numbered(items):
            for violation in check(item, context):
                yield violation.under(index if indexed else pointer_only(index))

    return check_items
