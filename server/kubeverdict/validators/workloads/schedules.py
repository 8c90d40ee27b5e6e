"""A CronJob's schedule and time zone."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kubeverdict.findings import Rule, Violation
from kubeverdict.findings.reasons import INVALID
from kubeverdict.findings.wording import did_you_mean, either, quote
from kubeverdict.values.durations import parse_duration
from kubeverdict.values.integers import parse_integer
from kubeverdict.values.strings import lower, split_at_space, trim_space

SCHEDULE_FORMAT = Rule(
    "cron_job.schedule.format",
    INVALID,
    "{schedule!r} is no schedule: {problem}",
    "A schedule has cron's five fields, or is a word such as @daily.",
)
SCHEDULE_ZONE = Rule(
    "cron_job.schedule.zone",
    INVALID,
    "cannot name a time zone; remove TZ or CRON_TZ from it, and set timeZone",
    "A schedule names no time zone, unless the old one did and timeZone is not set.",
)
ZONE_KNOWN = Rule(
    "cron_job.time_zone.known",
    INVALID,
    "{name!r} is not in the time zone database{hint}",
    "A timeZone is a name of the IANA database.",
)

_WORDS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")


class _Field(NamedTuple):
    name: str
    least: int
    most: int
    names: str = ""


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)


def check_schedule(schedule: str, *, may_name_zone: bool) -> Iterator[Violation]:
    try:
        _parse(schedule)
    except ValueError as error:
        yield SCHEDULE_FORMAT.at(schedule=schedule, problem=str(error))
    if "TZ" in schedule and not may_name_zone:
        yield SCHEDULE_ZONE.at()


def check_time_zone(name: str) -> Iterator[Violation]:
    if name not in zone_names():
        hint = (
            did_you_mean(name, sorted(zone_names()), most=1000) or "; use one such as Europe/Paris"
        )
        yield ZONE_KNOWN.at(name=name, hint=hint)


@cache
def zone_names() -> frozenset[str]:
    """From the tzdata package, so that every machine agrees."""
    from importlib.resources import files  # Slow to import, and seldom needed.

    return frozenset((files("tzdata") / "zones").read_text().split())


def _parse(schedule: str) -> None:
    """Raises ValueError."""
    if schedule.startswith(("TZ=", "CRON_TZ=")):
        setting, _, rest = schedule.partition(" ")
        if (zone := setting.partition("=")[2]) not in ("", "Local") and zone not in zone_names():
            raise ValueError(f"{quote(zone)} is no time zone")
        schedule = trim_space(rest)
    if schedule.startswith("@every "):
        parse_duration(schedule.removeprefix("@every "))
    elif schedule.startswith("@"):
        if schedule not in _WORDS:
            raise ValueError(f"use {either((*_WORDS, '@every 1h'))}")
    elif len(parts := split_at_space(schedule)) != len(_FIELDS):
        names = ", ".join(field.name for field in _FIELDS)
        raise ValueError(f"it has {len(parts)} fields, and needs 5 ({names}), as in '30 4 * * 1-5'")
    else:
        for part, field in zip(parts, _FIELDS, strict=True):
            for item in dict.fromkeys(part.split(",")):
                if item and not _is_range(item, field):
                    raise ValueError(
                        f"the {field.name} cannot be {quote(item)}; write *, a number from "
                        f"{field.least} to {field.most}, a range such as 1-5, or a step such as */2"
                    )


def _is_range(item: str, field: _Field) -> bool:
    span, *steps = item.split("/")
    if len(steps) > 1 or (steps and (parse_integer(steps[0]) or 0) <= 0):
        return False
    bounds = span.split("-")
    if bounds[0] in ("*", "?"):
        return True
    first, last = _number(bounds[0], field), _number(bounds[-1], field)
    if first is None or last is None or len(bounds) > 2:
        return False
    return field.least <= first <= last <= field.most


def _number(text: str, field: _Field) -> int | None:
    names = field.names.split()
    return field.least + names.index(lower(text)) if lower(text) in names else parse_integer(text)
