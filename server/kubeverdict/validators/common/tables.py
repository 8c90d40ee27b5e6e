"""A model's checks as a table: a row for each field, and functions for what spans several."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar
from weakref import WeakSet

from kubeverdict.budget import cached_property, prices
from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.paths import Step, pointer_only
from kubeverdict.findings.reasons import REQUIRED
from kubeverdict.models.base import NO_ENTRIES, Model
from kubeverdict.models.compiling import Source, nested
from kubeverdict.models.schema import Field, fields_of

FIELD_REQUIRED = Rule(
    "field.required",
    REQUIRED,
    "is missing; {advice}",
    "A field that has no default is set.",
)

Check = Callable[[Any, Any], Iterable[Violation]]
"""Takes a value and the context. Its paths start at the value."""
_C = TypeVar("_C", bound=Check)

INLINED = ""
"""In place of a field's name, for a check of what the model inlines. It gets the model itself."""
_GUARDS: dict[Check, list[str]] = {}


class Condition:
    """A check of one plain value. A table calls `holds` itself, which is mostly built in."""

    def __init__(self, holds: Callable[[Any], object], fault: Callable[[Any], Violation]) -> None:
        self.holds, self.fault = holds, fault

    def __call__(self, value: Any, _: object) -> tuple[Violation, ...]:
        return () if self.holds(value) else (self.fault(value),)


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


def only_with(fields: str) -> Callable[[_C], _C]:
    """A table skips this spanning check unless one of the fields is set, as it would find nothing.

    `fields` are JSON names, or paths of them such as `os.name`, with spaces between.
    """

    def guard(check: _C) -> _C:
        _GUARDS[check] = fields.split()
        return check

    return guard


class Table:
    """Is itself a check. A key of `rows` is one JSON name, or several with spaces between."""

    obeys_guards: ClassVar = True
    """A wrong guard would hide a rule, so the tests also run without them."""
    every: ClassVar[WeakSet["Table"]] = WeakSet()

    def __init__(
        self, model: type[Model], rows: Mapping[str, Check | Row], *spanning: Check
    ) -> None:
        self.every.add(self)
        self._model, self._spanning = model, spanning
        self._rows = {
            name: row if isinstance(row, Row) else Row(row)
            for names, row in rows.items()
            for name in names.split(" ")
        }

    def adapted(
        self, model: type[Model], rows: Mapping[str, Check | Row] = NO_ENTRIES, *spanning: Check
    ) -> "Table":
        """For a model that has the same fields. `rows` add to its own, or replace them."""
        return Table(model, {**self._rows, **rows}, *self._spanning, *spanning)

    def __call__(self, model: Any, context: Any) -> Iterator[Violation]:
        """The context has a `budget`, and whatever the checks need."""
        return self.run(model, context)

    @cached_property
    def run(self) -> Callable[[Any, Any], Iterator[Violation]]:
        """The table as straight-line code, written when it is first needed."""
        source, name = Source(), f"check_{self._model.__name__}"
        source.define(f"{name}(model, context)", [*self._statements(source), "return; yield"])
        run: Callable[[Any, Any], Iterator[Violation]] = source.compile(name)
        return run

    def _statements(self, source: Source) -> Iterator[str]:
        """What is missing comes first, then what always runs, the rest, and what spans fields."""
        fields = fields_of(self._model)
        rows = {fields[name]: row for name, row in self._rows.items() if name != INLINED}
        for field, row in rows.items():
            if advice := row.advice_if_missing:
                rule, step = source.name_of(FIELD_REQUIRED), _step(field, row, source)
                test = source.is_set(field, f"model.{field.name}")
                yield f"if not {test}: yield {rule}.at({step}, advice={advice!r})"
        if (inlined := self._rows.get(INLINED)) and inlined.check:
            yield f"yield from {_callable(inlined.check, source)}(model, context)"
        for field, row in rows.items():
            if row.check and row.always:
                yield from _check_field(field, row, row.check, source)
        for field in fields.values():
            if field in rows and (check := rows[field].check) and not rows[field].always:
                test = source.is_set(field, f"model.{field.name}")
                yield from nested(f"if {test}:", _check_field(field, rows[field], check, source))
        for check in self._spanning:
            call = f"yield from {_callable(check, source)}(model, context)"
            guards = _GUARDS.get(check, ()) if self.obeys_guards else ()
            tests = " or ".join(self._is_set(path, source) for path in guards)
            yield f"if {tests}: {call}" if tests else call

    def _is_set(self, path: str, source: Source) -> str:
        model: Any = self._model
        value = "model"
        for name in path.split("."):
            field = fields_of(model)[name]
            model, value = field.model, f"{value}.{field.name}"
        return source.is_set(field, value)


def _check_field(field: Field, row: Row, check: Check, source: Source) -> list[str]:
    value, step = f"model.{field.name}", _step(field, row, source)
    if field.is_nullable and row.always:
        value = f"({value} or {source.name_of(field.value_type)}())"
    if not field.is_list:
        return [_check_value(value, step, check, source)]
    index = "index" if row.indexed else f"{source.name_of(pointer_only)}(index)"
    return nested(
        f"for index, item in enumerate(context.budget.over({value}, {prices.ITEM})):",
        [_check_value("item", f"{step}, {index}", check, source)],
    )


def _check_value(value: str, path: str, check: Check, source: Source) -> str:
    if isinstance(check, Condition):
        holds, fault = source.name_of(check.holds), source.name_of(check.fault)
        return f"if not {holds}({value}): yield {fault}({value}).under({path})"
    return f"for found in {_callable(check, source)}({value}, context): yield found.under({path})"


def _step(field: Field, row: Row, source: Source) -> str:
    return source.name_of(row.spelling or field.json_name)


def _callable(check: Check, source: Source) -> str:
    return source.name_of(check) + (".run" if isinstance(check, Table) else "")
