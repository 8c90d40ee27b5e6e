"""The types that a whole expression may have."""

from kubeverdict.cel import messages
from kubeverdict.cel.errors import CompileError, ErrorKind
from kubeverdict.cel.tree import Node
from kubeverdict.cel.types import ANY, BOOL, DYN, INT, SEMVER, STRING, Type, same
from kubeverdict.releases.cel import LIST_ATTRIBUTES, RESULT_BY_ATTRIBUTE_TYPE, CelEnvironment

_ATTRIBUTE_TYPES = (BOOL, INT, STRING, SEMVER, ANY, DYN)


def check_result(root: Node, environment: CelEnvironment) -> None:
    if environment.derived_attribute:
        _check_attribute(root, environment)
    elif not _is_condition(root.type, environment):
        raise CompileError(ErrorKind.RESULT, messages.not_a_condition(root.type), root.at)


def _is_condition(type_: Type, environment: CelEnvironment) -> bool:
    attribute = DYN if LIST_ATTRIBUTES in environment.features else ANY
    if RESULT_BY_ATTRIBUTE_TYPE in environment.features:
        return same(type_, BOOL) or type_ is attribute
    return type_ in (BOOL, ANY, attribute)


def _check_attribute(root: Node, environment: CelEnvironment) -> None:
    is_list = root.type.name == "list"
    scalar = root.type.params[0] if is_list else root.type
    if not any(same(scalar, type_) for type_ in _ATTRIBUTE_TYPES):
        reason = f"the result must be a bool, an int, a string or a Semver, not {root.type}"
        raise CompileError(ErrorKind.RESULT, reason, root.at)
    if is_list and LIST_ATTRIBUTES not in environment.features:
        reason = f"a list as the result {environment.how_to_get(LIST_ATTRIBUTES)}"
        raise CompileError(ErrorKind.RESULT, reason, root.at)
