from kubeverdict import cel
from kubeverdict.releases import RELEASES


def compiled(expression, *, stored=False):
    return cel.compile(expression, RELEASES["1.34"].cel_environment(stored=stored))


def outcome(expression, **options):
    """The kind of error, or OK."""
    result = compiled(expression, **options)
    return "OK" if result.accepted else result.kind.name


def rows(**expressions: str) -> list[tuple[str, str]]:
    """Pairs each line of each argument with the argument's name."""
    return [
        (line.strip(), name)
        for name, lines in expressions.items()
        for line in lines.strip().splitlines()
    ]
