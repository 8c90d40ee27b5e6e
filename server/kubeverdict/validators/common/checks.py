"""The checks that many tables share. A rule here names a kind of mistake, in whatever field."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import compress
from operator import attrgetter, is_not, le
from typing import Any

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import FORBIDDEN, INVALID, NOT_SUPPORTED, REQUIRED
from kubeverdict.findings.wording import did_you_mean, either
from kubeverdict.models.base import Model
from kubeverdict.models.schema import fields_of
from kubeverdict.validators.common import names
from kubeverdict.validators.common.tables import FIELD_REQUIRED, Check, Condition

FIELD_FORBIDDEN = Rule(
    "field.forbidden",
    FORBIDDEN,
    "cannot be set {when}; {advice}",
    "A field is set only where it has a meaning.",
)
FIELD_CONFLICT = Rule(
    "field.conflict",
    INVALID,
    "cannot be set {when}; {advice}",
    "A field does not contradict another.",
)
FIELD_NEEDED = Rule(
    "field.needed",
    REQUIRED,
    "must be set {when}; {advice}",
    "A field is set when another depends on it.",
)
VALUE_KNOWN = Rule(
    "value.known",
    NOT_SUPPORTED,
    "must be {choices}, not {value!r}{hint}",
    "A field has one of its listed values.",
)
VALUE_FORMAT = Rule(
    "value.format",
    INVALID,
    "must be {format}, not {value!r}",
    "A text has the format of its field.",
)
NUMBER_RANGE = Rule(
    "number.range",
    INVALID,
    "must be {range}, not {value}{hint}",
    "A number is within the range of its field.",
)
CHOICE_REQUIRED = Rule(
    "choice.required",
    REQUIRED,
    "needs one of {choices}; add one",
    "One of several alternative fields is set.",
)
CHOICE_SINGLE = Rule(
    "choice.single",
    FORBIDDEN,
    "cannot stand beside {first}; keep one of them",
    "No two alternative fields are set.",
)
CHOICE_EXACTLY_ONE = Rule(
    "choice.exactly_one",
    INVALID,
    "has {found}, but needs exactly one of {choices}",
    "Exactly one of several alternative fields is set.",
)
DNS_LABEL_FORMAT = names.DNS_LABEL.rule("name.dns_label", "The name of a container or the like")
SUBDOMAIN_FORMAT = names.SUBDOMAIN.rule("name.subdomain", "The name of another object, or a host,")
QUALIFIED_FORMAT = names.QUALIFIED_NAME.rule("name.qualified", "A condition's type or the like")
PATH_RELATIVE = Rule(
    "path.relative",
    INVALID,
    "must be relative, but {value!r} starts with '/'; remove that",
    "A path inside a volume is relative.",
)
PATH_PARENT = Rule(
    "path.parent",
    INVALID,
    "must not step up, but {value!r} has '..'; write the path without it",
    "A path has no '..' in it.",
)

MAX_INT32 = 2**31 - 1


def _formatted(rule: names.FormatRule) -> Check:
    return Condition(rule.format.matches, lambda value: rule.check(value)[0])


dns_label = _formatted(DNS_LABEL_FORMAT)
subdomain = _formatted(SUBDOMAIN_FORMAT)
qualified_name = _formatted(QUALIFIED_FORMAT)


def no_parent_steps(path: str, _: object) -> tuple[Violation, ...]:
    return (PATH_PARENT.at(value=path),) if ".." in path.split("/") else ()


def relative_path(path: str, _: object) -> tuple[Violation, ...]:
    absolute = (PATH_RELATIVE.at(value=path),) if path.startswith("/") else ()
    return absolute + no_parent_steps(path, _)


def matching(matches: Callable[[str], object], format: str) -> Check:
    """`format` follows "must be" in the message."""
    return Condition(matches, lambda value: VALUE_FORMAT.at(format=format, value=value))


def one_of(*choices: str, empty_is_missing: bool = False) -> Check:
    listed = either(filter(None, choices))

    def fault(value: str) -> Violation:
        if empty_is_missing and not value:
            return FIELD_REQUIRED.at(advice=f"write {listed}")
        hint = did_you_mean(value, choices) if len(choices) > 2 else ""
        return VALUE_KNOWN.at(choices=listed, value=value, hint=hint)

    return Condition(frozenset(choices).__contains__, fault)


def required_choice(*choices: str) -> Check:
    """For a row that always runs."""
    return one_of(*choices, empty_is_missing=True)


def between(least: int, most: int | None = None, hint: str = "") -> Check:
    range = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    facts = {"range": range, "hint": hint and f"; {hint}"}
    holds = partial(le, least) if most is None else lambda value: least <= value <= most
    return Condition(holds, lambda value: NUMBER_RANGE.at(value=value, **facts))


not_negative = between(0)
path_segment = matching(names.PATH_SEGMENT.matches, names.PATH_SEGMENT.advice)
version_name = matching(
    lambda text: names.DNS_LABEL.matches(text) and text[0].isalpha(),
    "the name of a version, such as v1 or v2beta1",
)
data_key = matching(
    re.compile(r"(?!\.\.|\.\Z)[-._a-zA-Z0-9]{1,253}").fullmatch,
    "a key of up to 253 letters, digits, '-', '_' and '.', that is not '.' nor starts with '..'",
)


def forbidden(when: str, advice: str = "remove it") -> Check:
    return lambda *_: (FIELD_FORBIDDEN.at(when=when, advice=advice),)


def unless_empty(check: Check) -> Check:
    return lambda text, context: check(text, context) if text else ()


def all_of(*checks: Check) -> Check:
    return lambda value, context: [found for check in checks for found in check(value, context)]


def check_exactly_one(choices: Iterable[str], found: list[str]) -> Iterator[Violation]:
    if len(found) != 1:
        yield CHOICE_EXACTLY_ONE.at(choices=either(choices), found=" and ".join(found) or "none")


def first_of(
    checks: dict[str, Check], *, spelling: dict[str, tuple[Any, Any]] | None = None
) -> Check:
    """For objects that are alternatives. Only the first that is set, in this order, is looked into.

    `spelling` has a field's steps in the path, when it is first and when it is surplus.
    """
    fields, positions = list(checks), range(len(checks))
    steps = {name: (name, name) for name in checks} | (spelling or {})

    @cache
    def reader_of(model: type[Model]) -> tuple[Callable[[Model], Any], tuple[Model, ...]]:
        read = attrgetter(*(fields_of(model)[name].name for name in checks))
        return read, read(model())

    def check(model: Model, context: Any) -> Iterator[Violation]:
        read, unset = reader_of(type(model))
        values = read(model)
        found = list(compress(positions, map(is_not, values, unset)))
        if not found:
            yield CHOICE_REQUIRED.at(choices=either(checks))
            return
        first = fields[found[0]]
        for violation in checks[first](values[found[0]], context):
            yield violation.under(steps[first][0])
        for position in found[1:]:
            yield CHOICE_SINGLE.at(steps[fields[position]][1], first=first)

    return check
