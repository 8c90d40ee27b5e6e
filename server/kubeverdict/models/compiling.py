"""Writes straight-line code for a model, which is far faster than a loop over its fields."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kubeverdict.models.base import Model
from kubeverdict.models.schema import Field, fields_of, models_in


class Source:
    """Python functions as text. Only our own names enter it; any other value goes by `name_of`."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._namespace: dict[str, Any] = {}

    def name_of(self, value: object) -> str:
        name = f"_{len(self._namespace)}"
        self._namespace[name] = value
        return name

    def new_name(self) -> str:
        return self.name_of(None)

    def is_set(self, field: Field, value: str) -> str:
        """The test that the expression `value`, which reads the field, is set."""
        if field.is_pointer:
            return f"{value} is not {self.name_of(field.default)}"
        is_object = field.model and not field.is_repeated
        return f"{value} != {self.name_of(field.default)}" if is_object else value

    def define(self, signature: str, body: Iterable[str]) -> None:
        self._lines += nested(f"def {signature}:", body)

    def compile(self, function: str) -> Any:
        exec(compile("\n".join(self._lines), f"<{function}>", "exec"), self._namespace)
        return self._namespace[function]


def nested(opening: str, body: Iterable[str]) -> list[str]:
    return [opening, *(f"    {line}" for line in body)]


Statements = Callable[[type[Model], Source], Iterable[str]]
"""What to do to a model, which is called `model`. They may end the walk with `return True`."""


def compile_walk(root: type[Model], statements: Statements) -> Callable[[Any], bool]:
    """Visits a model and then those in it, but only on the way to some that have statements."""
    source = Source()
    own = {model: list(statements(model, source)) for model in models_in(root)}
    names = {model: f"visit_{index}" for index, model in enumerate(own)}
    visited = {model for model in own if any(own[inner] for inner in models_in(model))}

    # One that is only passed through needs no function, which would cost more than its tests.
    called = {model for model in visited if own[model] or _is_recursive(model)} | {root}

    def descents(model: type[Model], holder: str) -> Iterator[str]:
        for field in fields_of(model).values():
            if field.model not in visited:
                continue
            value = f"{holder}.{field.name}"
            if field.is_repeated:
                item = source.new_name()
                items = f"{value}.values()" if field.is_map else value
                yield from nested(f"for {item} in {items}:", visit(field.model, item))
            elif field.is_pointer:
                yield from nested(f"if {source.is_set(field, value)}:", visit(field.model, value))
            else:
                yield from visit(field.model, value)

    def visit(model: type[Model], value: str) -> Iterable[str]:
        if model in called:
            return [f"if {names[model]}({value}): return True"]
        return descents(model, value)

    for model in called:
        body = [*own[model], *descents(model, "model"), "return False"]
        source.define(f"{names[model]}(model)", body)
    walk: Callable[[Any], bool] = source.compile(names[root])
    return walk


def _is_recursive(model: type[Model]) -> bool:
    return any(model in models_in(each.model) for each in fields_of(model).values() if each.model)
