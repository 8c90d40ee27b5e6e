"""`int(x)`, `string(x)` and their kin."""

from kubeverdict.cel.conversions import CONVERSIONS, TARGETS
from kubeverdict.cel.runtime.errors import EvaluationError
from kubeverdict.cel.runtime.libraries.wrappers import Implementation, Table, parsing, plain
from kubeverdict.cel.runtime.meter import Meter
from kubeverdict.cel.runtime.values import Duration, TypeValue, Uint, Value, type_name
from kubeverdict.cel.types import BYTES, DURATION, STRING, UINT, Type


def _conversion(source: Type, target: Type) -> Implementation:
    convert, box = CONVERSIONS[source, target], {UINT: Uint, DURATION: Duration}.get(target)

    def boxed(value: Value) -> Value:
        return box(convert(value)) if box else convert(value)

    def implementation(meter: Meter, value: Value) -> Value:
        meter.work(2)
        if source in (STRING, BYTES):
            meter.charge(len(value) // 10)
        try:
            return boxed(int(value) if source is UINT else value)
        except ValueError as error:
            raise EvaluationError(f"{target}() fails: {error}") from None

    is_parsed = source is STRING and target is not BYTES
    return parsing(target.name, boxed) if is_parsed else implementation


def _duration_of_int(*_: Value) -> Value:
    raise EvaluationError("an int cannot be converted to a duration; write one like '90s'")


IMPLEMENTATIONS: Table = {
    **{f"{target}({source})": _conversion(source, target) for source, target in CONVERSIONS},
    **{f"{name}({name})": plain(lambda value: value) for name in (*TARGETS, "dyn")},
    "duration(int)": _duration_of_int,
    "type(dyn)": plain(lambda value: TypeValue(type_name(value))),
}
