"""What YAML means. The unit tests hold us to this table, and the e2e tests hold kubectl to it."""

MEANINGS = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "ON", "true", "!!bool 'yes'"), True),
    **dict.fromkeys(("n", "NO", "off", "False"), False),
    **dict.fromkeys(("~", "null", "NULL", "!!null ''"), None),
    "089": 89,
    "1e3": 1000,
    "0o17": 15,
    "010": 8,
    "-010": -8,
    "0x1F": 31,
    "0b101": 5,
    "1_000": 1000,
    "+1": 1,
    "1.0": 1,
    "1.": 1,
    "1.5": 1.5,
    ".5": 0.5,
    "-.5": -0.5,
    ".2_5": 0.25,
    "9223372036854775807": 2**63 - 1,
    "!!int '3'": 3,
    "!!float 3": 3,
    "!!str 3": "3",
    "!!binary aGk=": "hi",
    "!custom 3": "3",
    "'yes'": "yes",
    '"1"': "1",
    **{
        text: text
        for text in ("12:30", "2024-01-01", "yEs", "nULL", "1.2.3", "0x", "1e999", "_1", ".", "._5")
    },
    "2024-01-01T10:00:00Z": "2024-01-01T10:00:00Z",
    "{1: a, on: b, 1.5: c}": {"1": "a", "true": "b", "1.5": "c"},
    "[&a [1], *a]": [[1], [1]],
    "[&a 1, &a 2, *a]": [1, 2, 2],
    "{<<: {a: 1, b: 1}, b: 2}": {"a": 1, "b": 2},
    "{a: 2, <<: {a: 1, b: 1}}": {"a": 1, "b": 1},
    "{<<: [{a: 1}, {a: 2, b: 2}]}": {"a": 1, "b": 2},
    "{'<<': 1}": {"<<": 1},
}
REFUSED = (".inf", ".NaN", "!!int x", "{~: 1}", "{[a]: 1}", "{<<: 1}", "*nowhere", "&a [*a]")
