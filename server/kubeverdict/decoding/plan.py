"""Which of a mirror's fields a manifest may have, by their JSON names."""

from functools import cache
from typing import NamedTuple

from kubeverdict.decoding.schema import EMBEDDED, Descriptor, Field, object_in
from kubeverdict.findings.paths import Place
from kubeverdict.releases.fields import availability_of
from kubeverdict.releases.unjudged import UNJUDGED


class Plan(NamedTuple):
    version: str


class Level(NamedTuple):
    """One object of a manifest, with its embedded Go structs inlined."""

    fields: dict[str, Field]
    unjudged: frozenset[str]

    @property
    def names(self) -> list[str]:
        return sorted(self.fields.keys() | self.unjudged)


@cache
def level_of(descriptor: Descriptor, plan: Plan) -> Level:
    fields: dict[str, Field] = {}
    unjudged = UNJUDGED.get(descriptor.name, frozenset())
    for field in descriptor.fields:
        if field.name in EMBEDDED:
            inner = level_of(field.message_type, plan)
            fields |= inner.fields
            unjudged |= inner.unjudged
        elif plan.version in availability_of(descriptor.full_name, field.json_name).versions:
            fields[field.json_name] = field
    return Level(fields, unjudged)


def descend(
    root: Descriptor, place: Place, plan: Plan
) -> tuple[list[tuple[int, Descriptor]], Field | None]:
    """The objects on the way to `place`, each with its depth, and the last known field."""
    objects, field, depth, inner = [], None, 0, root
    while inner and depth <= len(place):
        objects.append((depth, inner))
        if depth == len(place) or place[depth] not in level_of(inner, plan).fields:
            break
        field = level_of(inner, plan).fields[str(place[depth])]
        depth, inner = depth + (2 if field.is_repeated else 1), object_in(field)
    return objects, field
