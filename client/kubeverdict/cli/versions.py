"""`kubeverdict versions`: the Kubernetes versions that are judged, with their gates."""

from argparse import Namespace
from collections.abc import Iterator

from kubeverdict.cli import exits
from kubeverdict.cli.reports.json import to_json
from kubeverdict.cli.terminal import Painter, Style
from kubeverdict.engine import Version, all_versions


def run(arguments: Namespace) -> int:
    versions = all_versions()
    if arguments.output == "json":
        print(to_json({"versions": [_entry(version, versions[-1]) for version in versions]}))
    else:
        print("\n".join([*_describe(versions), "", *_table_of_gates(versions)]))
    return exits.OK


def _entry(version: Version, latest: Version) -> dict[str, object]:
    return {
        "version": version.name,
        "default": version.is_default,
        "latest": version is latest,
        "checkedAgainst": version.checked_against,
        "gates": [{"name": name, "state": state} for name, state in version.gates.items()],
    }


def _describe(versions: list[Version]) -> Iterator[str]:
    yield Painter()("VERSION  CHECKED AGAINST             NOTE", Style.BOLD)
    for version in versions:
        server = version.checked_against
        source = f"kube-apiserver {server}" if server else "model-labelled from source"
        note = "default" if version.is_default else "latest" if version is versions[-1] else ""
        note = note if version.gates else "only resource.k8s.io/v1alpha1"
        yield f"{version.name:<7}  {source:<26}  {note}".rstrip()


def _table_of_gates(versions: list[Version]) -> Iterator[str]:
    columns = [version for version in versions if version.gates]
    names = sorted({name for version in columns for name in version.gates})
    widest = max(map(len, names))

    def row(name: str, cells: list[str]) -> str:
        return "  ".join([name.ljust(widest), *(cell.ljust(6) for cell in cells)]).rstrip()

    yield Painter()(row("GATE", [version.name for version in columns]), Style.BOLD)
    for name in names:
        yield row(name, [version.gates.get(name, "-") for version in columns])
