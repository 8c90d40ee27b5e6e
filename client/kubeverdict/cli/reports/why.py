"""What is stuck, as text: two lines for each workload, or all that is known of one."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from kubeverdict.cli.terminal import Painter, Style
from kubeverdict.findings.wording import counted, escape, shorten
from kubeverdict.v1 import service_pb2 as api

_Stuck: TypeAlias = api.WhyAnswer.Stuck
_Cause: TypeAlias = api.WhyAnswer.Cause

# What every path has, and tells nothing.
_FILLER = re.compile(r"^spec(\.template(\.spec)?)?\.?|\.requiredDuring\w+")
_MOST_LISTED = 3
_LONGEST_NAME = 253
_LONGEST_BRIEF = 400


def as_text(answer: api.WhyAnswer, subject: str, namespace: str) -> str:
    paint = Painter()
    lines: list[str] = []
    for stuck in answer.stuck:
        lines += _in_detail(stuck, paint) if subject else _in_brief(stuck, answer.nodes, paint)
    if answer.partial and not answer.stuck:
        lines.append("No Pod is Pending, but some may be missing: a workload could not be read.")
    elif not answer.stuck:
        nothing = f"{escape(subject)} is not stuck" if subject else "Nothing is stuck"
        nothing += f" in the namespace {escape(namespace)}" if namespace else ""
        lines.append(f"{paint(nothing, Style.GREEN)}: no Pod is Pending or missing.")
    elif not subject:
        first = answer.stuck[0]
        named = escape(f"{first.kind.lower()}/{first.name} -n {first.namespace}")
        lines += ["", f"{len(answer.stuck):,} stuck. For the detail, name one: why {named}"]
    lines += [paint(f"Not considered: {escape(each)}", Style.DIM) for each in answer.not_considered]
    return "\n".join(lines).rstrip()


def sentence(reason: api.Violation) -> str:
    field = _FILLER.sub("", reason.field).removeprefix("affinity.")
    return escape(f"{field}: {reason.message}" if field else reason.message)


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(escape(shorten(name, _LONGEST_NAME)) for name in names[:_MOST_LISTED])
    return shown + (f" and {more:,} more" if (more := len(names) - _MOST_LISTED) > 0 else "")


def _in_brief(stuck: _Stuck, nodes: int, paint: Painter) -> Iterator[str]:
    cause, heading = stuck.causes[0], _heading(stuck, paint)
    if 0 < len(cause.nodes) < nodes:
        heading += f"; nearest: {some_of(cause.nodes)}"
    if others := len({each.reason.rule for each in stuck.causes}) - 1:
        heading += f"; {counted(others, 'more cause')}"
    yield heading
    # Where a filter or a plugin has the cause, Kubernetes' words would only repeat it.
    is_needed = cause.reported and cause.reason.rule.startswith(("why.", "fit.undecided."))
    reported = f"; {_reported(cause, _LONGEST_BRIEF)}" if is_needed else ""
    yield f"  {sentence(cause.reason)}{reported}"


def _in_detail(stuck: _Stuck, paint: Painter) -> Iterator[str]:
    yield _heading(stuck, paint)
    for cause in stuck.causes:
        if len(stuck.causes) > 1 and cause.pods:
            yield from ["", paint(some_of(cause.pods), Style.BOLD)]
        yield f"  {sentence(cause.reason)}"
        if cause.funnel:
            first, *steps = cause.funnel
            left = (f"{step.nodes:,} {escape(step.demand)}" for step in steps)
            yield from ["", f"  {', '.join([counted(first.nodes, 'node'), *left])}", ""]
            yield from _table(cause.nearest, paint)
            yield ""
            yield from _remedies(cause, paint)
        notes = [*map(escape, cause.notes), *([_reported(cause)] if cause.reported else [])]
        yield from (paint(f"  {note[0].upper()}{note[1:]}", Style.DIM) for note in notes)
    if untold := stuck.pending - sum(len(cause.pods) for cause in stuck.causes):
        yield from ["", f"And {counted(untold, 'more Pending Pod')}; name one as pod/NAME"]
    yield ""


def _heading(stuck: _Stuck, paint: Painter) -> str:
    title = paint(escape(f"{stuck.kind} {stuck.namespace}/{stuck.name}"), Style.BOLD)
    if stuck.kind == "Pod":
        return f"{title}: Pending"
    states = [(stuck.pending, "Pending"), (stuck.missing, "not created")]
    (count, state), *rest = (each for each in states if each[0])
    told = [f"{count:,} of {counted(stuck.pods, 'Pod')} {state}"]
    return f"{title}: {', '.join(told + [f'{count:,} {state}' for count, state in rest])}"


def _reported(cause: _Cause, longest: int = 2000) -> str:
    is_started = cause.reason.rule == "why.container.waiting"
    who = "kubelet" if is_started else "scheduler" if cause.pods else "controller"
    return f"the {who} says: {escape(shorten(cause.reported, longest))}"


def _table(nodes: Sequence[api.WhyAnswer.NearNode], paint: Painter) -> Iterator[str]:
    rows = [["NODE", *(f"FREE {each.resource}" for each in nodes[0].free), "IN THE WAY"]]
    rows += [
        [node.name, *(each.quantity for each in node.free), ", ".join(node.obstacles)]
        for node in nodes
    ]
    rows = [list(map(escape, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *body = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield from [paint(head, Style.DIM), *body]


def _remedies(cause: _Cause, paint: Painter) -> Iterator[str]:
    for index, remedy in enumerate(cause.remedies):
        opening = "or if you" if index else "It fits if you"
        facts = [f"{remedy.placed:,} of {len(cause.pods):,} Pods"] if len(cause.pods) > 1 else []
        facts += [f"on {some_of(remedy.nodes)}"] if remedy.nodes else []
        where = f" ({', '.join(facts)})" if facts else ""
        yield f"  {opening:>14} {paint(escape(remedy.change), Style.GREEN)}{where}"
    if not cause.remedies:
        yield "  No small change that we tried makes it fit."
