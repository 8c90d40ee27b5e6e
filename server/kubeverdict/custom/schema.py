"""A CRD's schema. The same model is checked as part of the CRD, and then judges its resources."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any

import orjson
from msgspec import field
from msgspec.structs import replace

from kubeverdict.budget import cached_property
from kubeverdict.custom.json_values import as_stored
from kubeverdict.decoding.plan import ANY_VERSION, Plan
from kubeverdict.decoding.problems import Problems, Trail
from kubeverdict.decoding.readers import object_reader
from kubeverdict.findings.paths import Path, key
from kubeverdict.models.base import NO_ENTRIES, Int64, Model

MIRROR = "kubeverdict.k8s.apiextensions.v1"
"""There is no such proto, since several keywords take more than one type of value."""
HEADER_AND_METADATA = ("apiVersion", "kind", "metadata")


def _read_schema(value: Any, trail: Trail, problems: Problems) -> Any:
    """Go reads these keywords with decoders of their own, which pass over unknown fields."""
    with problems.ignoring_unknown_fields():
        return object_reader(Schema, Plan(ANY_VERSION))(value, trail, problems)


def _read_schema_or_bool(value: Any, trail: Trail, problems: Problems) -> Any:
    return value if type(value) is bool else _read_schema(value, trail, problems)


def _read_items(value: Any, trail: Trail, problems: Problems) -> Any:
    if type(value) is list:
        items = enumerate(problems.over(value))
        return [_read_schema(item or {}, (trail, index), problems) for index, item in items]
    return _read_schema(value, trail, problems) if type(value) is dict else []


def _read_number(value: Any, trail: Trail, problems: Problems) -> Any:
    if type(value) in (int, float):
        return float(value)
    return problems.wrong_type("a number", value, trail)


def _read_values(value: Any, trail: Trail, problems: Problems) -> Any:
    return as_stored(value) if type(value) is list else problems.wrong_type("a list", value, trail)


def _read_map(value: Any, trail: Trail, problems: Problems) -> Any:
    return value if type(value) is dict else problems.wrong_type("a map", value, trail)


Number = Annotated[float, _read_number]
Json = Annotated[Any, lambda value, *_: value]


class ValidationRule(Model, rename="camel"):
    __mirror__ = f"{MIRROR}.ValidationRule"
    rule: str = ""
    message: str = ""
    message_expression: str = ""
    reason: str | None = None
    field_path: str = ""
    optional_old_self: bool | None = None


class ExternalDocumentation(Model):
    __mirror__ = f"{MIRROR}.ExternalDocumentation"
    description: str = ""
    url: str = ""


class Schema(Model, rename="camel", gc=True, dict=True):
    """It is never changed once it has been read."""

    __mirror__ = f"{MIRROR}.JSONSchemaProps"
    type: str = ""
    format: str = ""
    nullable: bool = False
    default: Json = None
    enum: Annotated[Sequence[Any], _read_values] = ()

    maximum: Number | None = None
    exclusive_maximum: bool = False
    minimum: Number | None = None
    exclusive_minimum: bool = False
    multiple_of: Number | None = None
    max_length: Int64 | None = None
    min_length: Int64 | None = None
    pattern: str = ""

    items_as_sent: Annotated[Any, _read_items] = field(name="items", default=None)
    """A schema, or a list of them."""
    max_items: Int64 | None = None
    min_items: Int64 | None = None
    properties: Mapping[str, Schema] = NO_ENTRIES
    additional_properties: Annotated[Any, _read_schema_or_bool] = None
    """A schema, or a bool."""
    required: Sequence[str] = ()
    max_properties: Int64 | None = None
    min_properties: Int64 | None = None

    all_of: Sequence[Schema] = ()
    any_of: Sequence[Schema] = ()
    one_of: Sequence[Schema] = ()
    not_: Schema | None = field(name="not", default=None)

    preserves_unknown: bool | None = field(
        name="x-kubernetes-preserve-unknown-fields", default=None
    )
    is_embedded: bool = field(name="x-kubernetes-embedded-resource", default=False)
    is_int_or_string: bool = field(name="x-kubernetes-int-or-string", default=False)
    list_type: str | None = field(name="x-kubernetes-list-type", default=None)
    list_keys: Sequence[str] = field(name="x-kubernetes-list-map-keys", default=())
    map_type: str | None = field(name="x-kubernetes-map-type", default=None)
    rules: Sequence[ValidationRule] = field(name="x-kubernetes-validations", default=())

    title: str = ""
    description: str = ""
    example: Json = None
    external_docs: ExternalDocumentation | None = None

    # Kubernetes reads these, and refuses them.
    id: str = ""
    dialect: str = field(name="$schema", default="")
    ref: str | None = field(name="$ref", default=None)
    unique_items: bool = False
    additional_items: Annotated[Any, _read_schema_or_bool] = None
    pattern_properties: Mapping[str, Schema] = NO_ENTRIES
    definitions: Mapping[str, Schema] = NO_ENTRIES
    dependencies: Annotated[Any, _read_map] = None

    @cached_property
    def items(self) -> Schema | None:
        return self.items_as_sent if type(self.items_as_sent) is Schema else None

    @cached_property
    def values(self) -> Schema | None:
        """That of a map's values."""
        return self.additional_properties if type(self.additional_properties) is Schema else None

    @cached_property
    def stored_default(self) -> Any:
        return as_stored(self.default)

    @cached_property
    def default_bytes(self) -> int:
        return len(orjson.dumps(self.default))

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Those of its properties."""
        found = {name: schema.stored_default for name, schema in self.properties.items()}
        return {name: value for name, value in found.items() if value is not None}

    @property
    def has_branches(self) -> bool:
        return bool(self.all_of or self.any_of or self.one_of or self.not_)

    def of_field(self, name: str) -> Schema | None:
        return self.properties.get(name, self.values)

    def parts(
        self, unless: Callable[[Schema], bool] = lambda _: False
    ) -> Iterator[tuple[Path, Schema]]:
        """The schemas of what its value holds, each with the way to it in the CRD."""
        for name, schema in self.properties.items():
            if not unless(schema):
                yield ("properties", key(name)), schema
        if type(values := self.additional_properties) is Schema and not unless(values):
            yield ("additionalProperties",), values
        if type(items := self.items_as_sent) is Schema and not unless(items):
            yield ("items",), items

    @cached_property
    def notable_parts(self) -> list[tuple[Path, Schema]]:
        """Less the bare scalars, which are most of a CRD, and in which nothing can be wrong."""
        return list(self.parts(unless=Schema.is_bare_scalar))

    def is_bare_scalar(self) -> bool:
        bare = _BARE_SCALARS.get((self.type, self.format))
        return bare is not None and bare == replace(self, description="")

    def branches(self) -> Iterator[tuple[Path, Schema]]:
        """The further schemas of the same value."""
        for name, schemas in ("allOf", self.all_of), ("anyOf", self.any_of), ("oneOf", self.one_of):
            for index, schema in enumerate(schemas):
                yield (name, index), schema
        if self.not_:
            yield ("not",), self.not_

    def walk(self) -> Iterator[Schema]:
        """Itself, and its notable parts and its branches, at any depth."""
        pending = [self]
        for schema in pending:
            yield schema
            pending += [inner for _, inner in schema.notable_parts]
            if schema.has_branches:
                pending += [inner for _, inner in schema.branches()]


ANYTHING = Schema(preserves_unknown=True)
_BARE_SCALARS = {
    (type_, format): Schema(type=type_, format=format)
    for type_ in ("string", "integer", "number", "boolean")
    for format in (("", "int32", "int64") if type_ == "integer" else ("",))
}
