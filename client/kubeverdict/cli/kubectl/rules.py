"""The ways in which kubectl gives up. Only the command reports these."""

from kubeverdict.findings import Rule
from kubeverdict.findings.reasons import FORBIDDEN, INVALID, REQUIRED

SEPARATOR = Rule(
    "kubectl.separator.alone",
    INVALID,
    "has {rest!r} after a --- that starts a line, which kubectl refuses; "
    "move it to the next line, or indent the line if it is part of a string",
    "Nothing but a comment follows a --- that starts a line.",
)
DIRECTIVE = Rule(
    "kubectl.directive",
    FORBIDDEN,
    "starts with the directive {directive!r}, which kubectl cannot read; remove it",
    "A file does not start with a %YAML or %TAG directive.",
)
AFTER_JSON = Rule(
    "kubectl.json.separator",
    FORBIDDEN,
    "follows a --- in a file that starts as JSON, which kubectl refuses; "
    "put a --- on the first line too",
    "A file that starts as JSON has no ---.",
)
NESTED_LIST = Rule(
    "kubectl.list.nested",
    FORBIDDEN,
    "is a list inside a list, which kubectl refuses; move its items to the outer one",
    "No item of a list is a list.",
)
LIST_VERSION = Rule(
    "kubectl.list.api_version",
    REQUIRED,
    "must be {wanted}, or kubectl refuses the whole list",
    "A list has an apiVersion, which is v1 for a List.",
)
LIST_ITEMS = Rule(
    "kubectl.list.items",
    REQUIRED,
    "must be a list, or kubectl refuses the file; write [] for no items",
    "A List has items.",
)

RULES = [value for value in list(globals().values()) if isinstance(value, Rule)]
