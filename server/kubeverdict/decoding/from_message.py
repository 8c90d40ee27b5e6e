"""From a mirror to its model."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from google.protobuf.message import Message

from kubeverdict.budget import Budget, prices
from kubeverdict.decoding.decoded import Decoded
from kubeverdict.decoding.descriptors import Descriptor, FieldDescriptor, is_inlined
from kubeverdict.decoding.plan import ANY_VERSION, Plan, exists_in, is_read
from kubeverdict.decoding.rules import FIELD_OF_OTHER_VERSION, QUANTITY, quantity_advice
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import place_of
from kubeverdict.models.base import IntOrString, MicroTime, Model, Quantity, RawJson, Strings, Time
from kubeverdict.models.schema import Field, fields_of, model_for
from kubeverdict.models.search import FieldSearch, elements
from kubeverdict.releases.fields import availability_of
from kubeverdict.values.quantities import is_quantity, trim

_LONGEST_KEPT = 32


class _Conversion:
    """That of one object."""

    __slots__ = ("budget", "has_bad_quantities", "trims")

    def __init__(self, budget: Budget, trims: bool) -> None:
        self.budget, self.trims, self.has_bad_quantities = budget, trims, False


_Convert = Callable[[Any, _Conversion], Any]


def model_of(message: Message) -> Any:
    """With the fields of every version, and quantities as they are."""
    convert = _object_converter(
        message.DESCRIPTOR, model_for(message.DESCRIPTOR.full_name), Plan(ANY_VERSION)
    )
    return convert(message, _Conversion(Budget(), trims=False))


def read_message(
    message: Message, model: type[Model], plan: Plan, most: int, budget: Budget, *, trims: bool
) -> Decoded:
    """Drops the fields that the version lacks, as its kube-apiserver would, and reads quantities.

    Those are strings on the wire, so they alone can parse and still be unreadable. A typed object
    means what its JSON means, so they are trimmed; in protobuf, kube-apiserver trims nothing.
    """
    conversion = _Conversion(budget, trims=trims)
    converted = _object_converter(message.DESCRIPTOR, model, plan)(message, conversion)
    decoded = Decoded(converted)
    if plan.version != ANY_VERSION:
        decoded.dropped = list(_drop_absent_fields(converted, plan.version))[: most + 1]
    if conversion.has_bad_quantities:
        decoded.faults = list(islice(_bad_quantities(converted), most + 1))
        decoded.model = None if decoded.faults else converted
    return decoded


def _drop_absent_fields(model: Model, version: str) -> Iterator[Violation]:
    cleared: set[object] = set()
    for holder, field, path in _absent_fields(version)(model):
        field.clear(holder)
        if cleared.isdisjoint(path[:depth] for depth in range(len(path))):
            versions = availability_of(field.mirror, field.json_name).versions
            yield FIELD_OF_OTHER_VERSION.at(*path, when=versions.explain(version))
        cleared.add(path)


@cache
def _absent_fields(version: str) -> FieldSearch:
    return FieldSearch(lambda field: not exists_in(field, version))


_quantity_fields = FieldSearch(lambda field: field.value_type is Quantity)


def _bad_quantities(model: Model) -> Iterator[Violation]:
    for found in _quantity_fields(model):
        for steps, text in elements(found.field, found.value):
            if not is_quantity(text or "0"):
                place = place_of(found.path + steps)
                yield QUANTITY.at(*place, value=text, advice=quantity_advice(text))


@cache
def _object_converter(mirror: Descriptor, model: type[Model], plan: Plan) -> _Convert:
    known: dict[FieldDescriptor, tuple[str, _Convert | None]] = {}

    def convert(message: Any, conversion: _Conversion) -> Any:
        if not known:  # Only now, since a model may hold its own kind.
            known.update(_members(mirror, model, plan))
        converted, values = model(), message.ListFields()
        for field, value in values:
            if member := known.get(field):
                name, convert_value = member
                setattr(
                    converted, name, convert_value(value, conversion) if convert_value else value
                )
            elif is_inlined(field):
                values += value.ListFields()
        return converted

    return convert


def _members(
    mirror: Descriptor, model: type[Model], plan: Plan
) -> dict[FieldDescriptor, tuple[str, _Convert | None]]:
    """The name of each field that is read, and its converter if it needs one."""
    members: dict[FieldDescriptor, tuple[str, _Convert | None]] = {}
    for descriptor in mirror.fields:
        if is_inlined(descriptor):
            members |= _members(descriptor.message_type, model, plan)
        elif is_read(field := fields_of(model)[descriptor.json_name], plan):
            members[descriptor] = field.name, _field_converter(descriptor, field, plan)
    return members


def _field_converter(descriptor: FieldDescriptor, field: Field, plan: Plan) -> _Convert | None:
    if field.is_map:
        descriptor = descriptor.message_type.fields_by_name["value"]
    convert = _SCALARS.get(field.value_type)
    if field.model:
        convert = _object_converter(descriptor.message_type, field.model, plan)

    def convert_list(items: Any, conversion: _Conversion) -> Any:
        charged = conversion.budget.over(items, prices.ITEM)
        return [convert(item, conversion) for item in charged] if convert else list(charged)

    def convert_map(entries: Any, conversion: _Conversion) -> Any:
        keys = conversion.budget.over(entries, prices.ITEM)
        return {key: convert(entries[key], conversion) if convert else entries[key] for key in keys}

    return convert_list if field.is_list else convert_map if field.is_map else convert


@lru_cache(1024)
def _kept_quantity(text: str) -> Quantity | None:
    """A cluster's Pods ask for the same few amounts."""
    return Quantity(text) if is_quantity(text) else None


def _convert_quantity(message: Any, conversion: _Conversion) -> Quantity:
    text = message.value
    if len(text) <= _LONGEST_KEPT and (quantity := _kept_quantity(text)):
        return quantity
    if text and not is_quantity(text):
        conversion.has_bad_quantities = True
        if conversion.trims:
            text = trim(text) or text  # A blank one stays malformed, since an empty one is null.
    return Quantity(text)


def convert_time(message: Any, _: object = None) -> Time:
    """Go writes its zero time as an empty message."""
    seconds = message.seconds
    return Time(seconds + Time.UNIX_EPOCH if seconds or message.ByteSize() else 0)


_SCALARS: dict[object, _Convert] = {
    Quantity: _convert_quantity,
    Time: convert_time,
    MicroTime: lambda message, conversion: MicroTime(convert_time(message, conversion)),
    Strings: lambda message, conversion: list(conversion.budget.over(message.items, prices.ITEM)),
    RawJson: lambda message, _: RawJson(message.value),
    IntOrString: lambda message, _: message.str_val if message.type else message.int_val,
}
