"""How a parent hands its parts to their checks, and adds its share of the path."""

from collections.abc import Callable, Iterable, Iterator
from typing import Concatenate, ParamSpec, TypeVar

from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Step

_Item = TypeVar("_Item")
_Rest = ParamSpec("_Rest")


def within(field: Step, violations: Iterable[Violation]) -> Iterator[Violation]:
    for violation in violations:
        yield violation.under(field)


def each(
    field: Step,
    items: Iterable[_Item],
    check: Callable[Concatenate[_Item, _Rest], Iterable[Violation]],
    *args: _Rest.args,
    **kwargs: _Rest.kwargs,
) -> Iterator[Violation]:
    for index, item in enumerate(items):
        for violation in check(item, *args, **kwargs):
            yield violation.under(field, index)
