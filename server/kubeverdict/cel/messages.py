"""The text of compile errors: what is wrong, and what was probably meant."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from kubeverdict.cel.declarations import DEVICE_FIELDS, FUNCTIONS, signature
from kubeverdict.cel.errors import quote
from kubeverdict.cel.macros import MACROS
from kubeverdict.cel.tree import Call, Name, Node
from kubeverdict.cel.types import ANY, BOOL, DEVICE, DYN, QUANTITY, SEMVER, Type
from kubeverdict.releases.cel import LIST_ATTRIBUTES, CelEnvironment, Feature

_SHOWN_SIGNATURES = 4
_ORDERINGS = ("<", "<=", ">", ">=")
_NAMESPACES = {"format", "ip", "lists", "optional", "sets", "strings"}
_NUMBERS = {"int", "uint", "double"}

_TOKEN_HINTS = {
    "=": "compare with `==`",
    "&": "write `&&`",
    "and": "write `&&`",
    "AND": "write `&&`",
    "|": "write `||`",
    "or": "write `||`",
    "OR": "write `||`",
    "not": "negate with `!`, as in !(a in b)",
    "#": "a comment starts with `//`",
    "`": "for a name with special characters, write ['name']",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "use straight quotes"),
}
_NAME_HINTS = {
    "True": "write true",
    "False": "write false",
    **dict.fromkeys(("None", "nil"), "write null"),
    **dict.fromkeys(("self", "object"), "a selector's variable is `device`"),
    **{field: f"write device.{field}" for field in DEVICE_FIELDS},
}


def _did_you_mean(word: str, known: Iterable[str]) -> str | None:
    spellings = {name.lower(): name for name in known}
    matches = get_close_matches(word[:64].lower(), spellings, n=1, cutoff=0.7)
    return f"did you mean {quote(spellings[matches[0]].lstrip('.'))}?" if matches else None


def _join(fault: str, hint: str | None) -> str:
    return f"{fault}; {hint}" if hint else fault


def unexpected_token(wanted: str, token: str, previous: str) -> str:
    if not token and not previous:
        return "the expression is empty; write a condition, such as device.driver == 'example.com'"
    if not token:
        return f"the expression ends where {wanted} should follow"
    hint = _TOKEN_HINTS.get("`" if token[0] == "`" else token)
    if previous == "not":
        hint = _TOKEN_HINTS[previous]
    elif (previous, token) == ("/", "*"):
        hint = _TOKEN_HINTS["#"]
    elif previous[:1].isdigit() and token in ("Ki", "Mi", "Gi", "Ti", "k", "m", "M", "G", "T"):
        hint = "write a quantity as quantity('4Gi')"
    return _join(f"expected {wanted}, not {quote(token)}", hint)


def reserved_word(word: str) -> str:
    hint = "write condition ? a : b" if word in ("if", "else") else "choose another name"
    return f"{quote(word)} is a reserved word; {hint}"


def unknown_name(name: str, variables: Iterable[str]) -> str:
    known = ["device", *(variable for variable in variables if variable[0] != "@")]
    hint = _NAME_HINTS.get(name) or _did_you_mean(name, known)
    return _join(
        f"{quote(name)} is not defined", hint or "start from `device`, or put a string in quotes"
    )


def unknown_field(owner: Type, field: str, fields: Collection[str]) -> str:
    hint = _did_you_mean(field, fields)
    if not hint and owner is DEVICE:
        hint = "it has driver, attributes['domain'] and capacity['domain']"
    elif not fields and f".{field}" in FUNCTIONS:
        hint = f"to call the method, write {field}()"
    return _join(f"{'device' if owner is DEVICE else owner} has no field {quote(field)}", hint)


def unknown_function(call: Call, features: Collection[Feature]) -> str:
    function, name = call.function, call.function.lstrip(".")
    is_method = function != name
    if function in MACROS:
        counts = " or ".join(str(count - is_method) for count in MACROS[function])
        return f"{name}() takes {counts} argument(s), not {len(call.args) - is_method}"
    usable = [each for each, (first, *_) in FUNCTIONS.items() if first.feature in (None, *features)]
    known = [each for each in (*usable, *MACROS) if each.lstrip(".")[0].isalpha()]
    if is_method and name in known:
        return f"{name} is not a method; write {name}(x)"
    if f".{name}" in known:
        return f"{name} is a method; write x.{name}(...)"
    if is_method and type(first := call.args[0]) is Name and first.name in _NAMESPACES:
        function = name = first.name + function
    return _join(f"there is no function {quote(name)}", _did_you_mean(function, known))


def missing_feature(call: Call, feature: Feature, environment: CelEnvironment) -> str:
    subject = f"{call.function.lstrip('.')}()"
    if len(MACROS.get(call.function, ())) > 1:
        subject += f" with {len(call.args) - 1} arguments"
    elif call.overloads and FUNCTIONS[call.function][0].feature is None:
        subject = call.overloads[0].id
    return f"{subject} {environment.how_to_get(feature)}"


def no_overload(call: Call, types: Sequence[Type], features: Collection[Feature]) -> str:
    function = call.function
    if function in ("&&", "||", "!"):
        found = next((type_ for type_ in types if type_ not in (BOOL, ANY, DYN)), types[-1])
        return f"a condition must be a bool, not {found}; compare it with something"
    if function == "?:":
        if types[0] not in (BOOL, ANY, DYN) and not types[0].is_variable:
            return f"a condition must be a bool, not {types[0]}; compare it with something"
        return f"both branches must have one type, not {types[1]} and {types[2]}"
    if function in ("[]", "[?]"):
        hint = "name a field, as in device.driver" if types[0] is DEVICE else None
        return _join(f"{types[0]} cannot be indexed by {types[1]}", hint)
    if function == "-_":
        return f"only an int or a double can be negated, not {types[0]}"
    if function[0] == "@":
        return f"this macro cannot use a result of type {types[-1]}"
    if function == "in" or not function.lstrip(".")[0].isalpha():
        fault = f"`{function}` does not apply to {types[0]} and {types[1]}"
        return _join(fault, _operator_hint(function, *types))
    usable = [each for each in FUNCTIONS[function] if each.feature in (None, *features)]
    signatures = [overload.id for overload in usable or FUNCTIONS[function]]
    more = ", ..." if len(signatures) > _SHOWN_SIGNATURES else ""
    forms = ", ".join(signatures[:_SHOWN_SIGNATURES]) + more
    return f"there is no {signature(function, types)}; there is {forms}"


def _operator_hint(operator: str, left: Type, right: Type) -> str | None:
    if operator == "in":
        return "the right side must be a list or a map of what is on the left"
    for type_, example in ((QUANTITY, "quantity('4Gi')"), (SEMVER, "semver('1.2.3')")):
        if type_ in (left, right):
            if operator in (*_ORDERINGS, "==", "!="):
                return f"write a.compareTo({example}) {operator} 0"
            return "use a.add(b) or a.sub(b)" if type_ is QUANTITY else None
    if "optional" in (left.name, right.name):
        return "take the value out of the optional with orValue(default)"
    if left.name != right.name and {left.name, right.name} <= _NUMBERS | {"string"}:
        return f"convert one side, as with {left.name}(x)"
    return None


def not_a_range(type_: Type, environment: CelEnvironment) -> str:
    hint = None
    if type_ is ANY and LIST_ATTRIBUTES not in environment.features:
        lists = environment.how_to_get(LIST_ATTRIBUTES)
        hint = f"an attribute holds a single value, and a list attribute {lists}"
    return _join(f"only a list or a map can be looped over, not {type_}", hint)


def not_a_condition(type_: Type) -> str:
    hint = "add `== true`" if type_ is DYN or type_.name == "bool" else "compare it with something"
    if type_.name == "optional":
        hint = "add orValue(false) or hasValue()"
    return f"the result must be a bool, not {type_}; {hint}"


def cost_hint(culprit: Node, *, unbounded: bool) -> str:
    if not unbounded:
        return "nest fewer loops, or split the expression into several selectors"
    if type(culprit) is Call and culprit.args[-1].type.name == "type":
        return "a type has no known size, so write type(x) in [string] to compare it"
    return "the size of a value here is unknown; use a literal or device.attributes['domain'].name"
