from kubeverdict.cel import judge


def outcome(expression: str, *, stored: bool = False) -> str:
    """The name of the fault, or OK."""
    problem = judge(expression, multiple_allocations=False, stored=stored).problem
    return problem.kind.name if problem else "OK"


def rows(**expressions: str) -> list[tuple[str, str]]:
    """Pairs each line of each argument with the argument's name."""
    return [
        (line.strip(), name)
        for name, lines in expressions.items()
        for line in lines.strip().splitlines()
    ]
