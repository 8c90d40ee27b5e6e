"""Every command and flag. Nothing heavy is imported here, so that --help is quick."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from kubeverdict.cli import exits
from kubeverdict.cli.files import LARGEST_FILE
from kubeverdict.findings.wording import escape, quote
from kubeverdict.server import command as serve
from kubeverdict.server import flag_values
from kubeverdict.server.help import Parser
from kubeverdict.server.settings import FLAGS, flag_name

_OBJECT_LIMITS = ("max_object_steps", "max_object_items", "max_depth")
LIMIT_FLAGS = (
    *_OBJECT_LIMITS,
    *("max_snapshot_objects", "max_replicas", "max_search_steps", "max_request_steps"),
)
_NO_ANSWER = "2 if the usage or an input allows no answer, and 3 for any other failure."
_SNAPSHOT = "a snapshot, from 'kubeverdict snapshot' or 'kubectl get -A -o json'; may be repeated"
_PATH = "a file, a folder, or - for standard input"


class _Parser(Parser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(exits.USAGE, f"{self.prog}: {escape(message)}\nSee '{self.prog} --help'.\n")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        sys.stdout.write(f"kubeverdict {version('kubeverdict')}\n")
        parser.exit()


def parse(words: Sequence[str], *, as_plugin: bool = False) -> argparse.Namespace:
    """Raises SystemExit, as argparse does."""
    parser = _build_parser("kubectl verdict" if as_plugin else "kubeverdict")
    arguments, rest = parser.parse_known_args(words or ["--help"])
    parser.prog += f" {arguments.command}"
    # argparse takes no more paths once a flag has followed the first ones.
    flags = [word for word in rest if word.startswith("-") and word != "-"]
    if arguments.command in ("check", "fit") and not flags:
        arguments.paths += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(flags or rest)}")
    if arguments.command == "fit" and not (arguments.paths or arguments.drain):
        parser.error("name a PATH to fit, or a node to --drain")
    if "live" in arguments:
        _choose_cluster(parser, arguments, as_plugin=as_plugin)
    return arguments


def _choose_cluster(parser: Parser, arguments: argparse.Namespace, *, as_plugin: bool) -> None:
    if arguments.live is None:
        arguments.live = as_plugin and not (arguments.cluster or getattr(arguments, "old", None))
    if arguments.live:
        return
    if arguments.kubeconfig or arguments.context:
        parser.error(f"{'--kubeconfig' if arguments.kubeconfig else '--context'} needs --live")
    if not (arguments.cluster or arguments.server) and arguments.command != "check":
        parser.error("name a snapshot with --cluster, or ask the cluster itself with --live")


def _build_parser(program: str) -> Parser:
    parser = _Parser(
        prog=program,
        summary="say whether Kubernetes would accept and run objects, without applying them",
        epilog=f"For a command's options, run '{program} COMMAND --help'.",
    )
    parser.examples = (
        "kubeverdict check k8s/           # would the API server accept these?",
        "kubeverdict fit job.yaml --live  # would its Pods be scheduled?",
        "kubeverdict why --live           # why are Pods Pending or missing?",
        "kubeverdict serve                # answer the same questions over gRPC",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )

    def add(name: str, usage: str, summary: str, module: str = "") -> Parser:
        command = commands.add_parser(
            name, help=summary, summary=summary, usage=f"%(prog)s {usage}"
        )
        command.set_defaults(module=module or f"kubeverdict.cli.{name}")
        return command

    cluster = "(--live | --cluster PATH | --server ADDRESS)"
    _check(add("check", "PATH... [options]", "say whether Kubernetes would accept the manifests"))
    _fit(add("fit", f"[PATH...] {cluster}", "say whether Pods would be scheduled, and why not"))
    _why(add("why", f"[KIND/NAME] {cluster}", "say why Pods are Pending or missing"))
    _rank(add("rank", "PATH --nodes PATH [options]", "rank nodes for a Pod or a workload"))
    _snapshot(add("snapshot", "[options]", "print a snapshot of a cluster, for --cluster"))
    _rules(add("rules", "[RULE] [options]", "list the rules and warnings, or explain one"))
    _versions(add("versions", "[options]", "list the Kubernetes versions, and their feature gates"))
    _schema(add("schema", "placement", "print the schema of a Placement, for a CRD"))
    _protos(add("protos", "FOLDER [options]", "write out the API's protos, to generate stubs from"))
    serve.add_arguments(add("serve", "[options]", serve.SUMMARY, serve.__name__))
    return parser


def _check(parser: Parser) -> None:
    parser.examples = (
        "helm template ./chart | kubeverdict check - --fail-on-warnings",
        "kubeverdict check k8s/ --live  # would kubectl apply be accepted?",
    )
    parser.epilog = f"Exits 1 if an object is invalid or its Pods would be refused, {_NO_ANSWER}"
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help=_PATH)
    _whole(parser)
    _pod_template(parser)
    _output(parser, "text", "json", "sarif")
    add("--fail-on-warnings", action="store_true", help="exit 1 for a warning too")
    add("--fail-on-skipped", action="store_true", help="exit 1 for an object that is not judged")
    add(
        "--allow-skipped",
        metavar="KIND",
        type=_comma_separated,
        action="extend",
        default=[],
        help="a kind that may go unjudged; may be repeated",
    )
    add(
        "--ignore",
        metavar="RULE",
        type=_comma_separated,
        action="extend",
        default=[],
        help="leave out this warning; may be repeated",
    )
    add(
        "--exclude",
        metavar="GLOB",
        action="append",
        default=[],
        help="leave out the paths that match; may be repeated",
    )
    parser.add_rare_argument(
        "--skip-other-files",
        action="store_true",
        help="skip a named file that is no manifest, and pass if nothing is judged (for hooks)",
    )
    parser.add_rare_argument(
        "--max-file-bytes",
        metavar="SIZE",
        type=_flag_type(flag_values.size),
        default=LARGEST_FILE,
        help="read no file that is larger (default: 1GiB)",
    )
    add(
        "--cluster",
        metavar="PATH",
        action="append",
        default=[],
        help="what the cluster holds, such as CRDs and quotas; may be repeated",
    )
    _live(parser)
    add(
        "--old",
        metavar="PATH",
        action="append",
        default=[],
        help="the objects as they are now, to check updates",
    )
    add(
        "--apply",
        action="store_true",
        help="merge with the old objects, as kubectl apply does",
    )
    parser.add_rare_argument(
        "--apply-side",
        choices=["client", "server"],
        help="client-side or server-side apply (default: as the old object's managedFields show)",
    )
    parser.add_rare_argument(
        "--field-manager",
        metavar="NAME",
        default="",
        help="use server-side apply, as NAME (default: whoever applied the old object)",
    )
    parser.add_rare_argument(
        "--force-conflicts",
        action="store_true",
        help="in a server-side apply, take over the fields of other managers",
    )
    parser.add_rare_argument(
        "--subresource", choices=["status"], default="", help="judge updates of the status"
    )
    _judging(parser)
    _limits(parser, _OBJECT_LIMITS)
    _server(parser)


def _fit(parser: Parser) -> None:
    parser.examples = (
        "kubeverdict fit job.yaml --live           # is there room for it now?",
        "kubeverdict fit k8s/ --cluster dump.json  # for a release, on a snapshot?",
        "kubeverdict fit --drain node-1 --live     # can this node be drained?",
    )
    parser.epilog = f"Exits 1 unless everything fits, {_NO_ANSWER}"
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", help=_PATH)
    add(
        "--drain",
        metavar="NODE",
        action="append",
        default=[],
        help="would this node's Pods find room elsewhere? It needs no PATH, and may be repeated",
    )
    add(
        "--cluster",
        metavar="PATH",
        action="append",
        default=[],
        help=_SNAPSHOT,
    )
    add(
        "--replicas",
        metavar="N",
        type=_count,
        default=0,
        help="how many Pods to place (default: as many as each object asks for)",
    )
    add("--alone", action="store_true", help="fit each object by itself; else they share the room")
    _whole(parser)
    _pod_template(parser)
    _output(parser, "text", "json")
    _live(parser)
    _judging(parser)
    _limits(parser, LIMIT_FLAGS)
    _server(parser)


def _why(parser: Parser) -> None:
    parser.examples = (
        "kubeverdict why --live -A                  # all that is stuck, briefly",
        "kubeverdict why deploy/web -n shop --live  # one workload, in detail",
        "kubeverdict why --cluster dump.json        # from a snapshot",
    )
    parser.epilog = f"Exits 1 if a Pod is Pending or missing, {_NO_ANSWER}"
    add = parser.add_argument
    add(
        "subject",
        metavar="KIND/NAME",
        nargs="?",
        default="",
        help="a workload or Pod, such as deploy/web, to explain in detail (default: all, briefly)",
    )
    add(
        "--cluster",
        metavar="PATH",
        action="append",
        default=[],
        help=_SNAPSHOT,
    )
    add(
        "-n",
        "--namespace",
        metavar="NAME",
        default="",
        help="only this namespace (default: all, unless the context of --live names one)",
    )
    add("-A", "--all-namespaces", action="store_true", help="all, whatever the context names")
    _output(parser, "text", "json")
    _live(parser)
    _release(parser)
    _limits(parser, ("max_depth", "max_snapshot_objects", "max_search_steps"))
    _server(parser)
    parser.set_defaults(fragment=None, field_validation="strict", node_port_range="", whole=True)


def _rank(parser: Parser) -> None:
    parser.examples = ("kubectl get nodes -o json | kubeverdict rank web.yaml --nodes -",)
    parser.epilog = f"Exits 1 if an object is invalid or its Pods would be refused, {_NO_ANSWER}"
    add = parser.add_argument
    add("path", metavar="PATH", help=_PATH)
    add("--nodes", metavar="PATH", required=True, help="Nodes, as from kubectl get nodes -o json")
    _whole(parser)
    _output(parser, "text", "json")
    _judging(parser)
    _limits(parser, _OBJECT_LIMITS)
    _server(parser)


def _snapshot(parser: Parser) -> None:
    parser.examples = ("kubeverdict snapshot --context staging > dump.json",)
    _kubeconfig(parser.add_argument)


def _versions(parser: Parser) -> None:
    parser.examples = ("kubeverdict versions",)
    _output(parser, "text", "json")


def _schema(parser: Parser) -> None:
    parser.examples = ("kubeverdict schema placement > placement.yaml",)
    parser.add_argument("fragment", type=str.lower, choices=["placement"], help="the fragment")


def _protos(parser: Parser) -> None:
    parser.examples = ("kubeverdict protos proto --go-module example.com/operator",)
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="where to write them; it is made if need be")
    add("--go-module", metavar="MODULE", help="also write FOLDER/buf.gen.yaml, for MODULE/gen")


def _rules(parser: Parser) -> None:
    parser.examples = (
        "kubeverdict rules admission.quota         # the ids that start with this",
        "kubeverdict rules request.count.positive  # one rule, explained",
    )
    parser.add_argument(
        "rule", metavar="RULE", nargs="?", help="an id, or the start of some, such as decode"
    )
    _output(parser, "text", "json", "markdown")


def _live(parser: Parser) -> None:
    parser.add_argument(
        "--live",
        action=argparse.BooleanOptionalAction,
        help="read the cluster that your kubeconfig names",
    )
    _kubeconfig(parser.add_rare_argument)


def _kubeconfig(add: Callable[..., object]) -> None:
    add(
        "--kubeconfig",
        metavar="FILE",
        help="(default: KUBECONFIG, ~/.kube/config, or the Pod's service account)",
    )
    add("--context", metavar="NAME", help="one of the kubeconfig's (default: the current one)")


def _whole(parser: Parser) -> None:
    parser.add_rare_argument(
        "--whole",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="--no-whole allows missing fields, in a template that something else completes",
    )


def _pod_template(parser: Parser) -> None:
    parser.add_rare_argument(
        "--pod-template",
        metavar="KIND=PATH",
        action="append",
        default=[],
        help="where a custom resource keeps pod templates, as in Trial=spec.runs[*].template; "
        "may be repeated",
    )


def _output(parser: Parser, *forms: str) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FORM",
        choices=forms,
        default=forms[0],
        help=f"one of {', '.join(forms)} (default: {forms[0]})",
    )


def _judging(parser: Parser) -> None:
    parser.add_argument(
        "-n",
        "--namespace",
        metavar="NAME",
        default="",
        help="for objects that name no namespace",
    )
    _release(parser)
    parser.add_rare_argument(
        "--node-port-range",
        metavar="FIRST-LAST",
        default="",
        help="the node ports that the cluster hands out (default: 30000-32767)",
    )
    parser.add_rare_argument(
        "--field-validation",
        metavar="MODE",
        type=str.lower,
        choices=["strict", "warn", "ignore"],
        default="strict",
        help="strict, warn or ignore, for an unknown or repeated field (default: strict)",
    )
    parser.add_rare_argument(
        "--fragment",
        metavar="KIND",
        help="each document is a piece of an object, such as a Placement or a NodeAffinity",
    )


def _release(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--kubernetes-version",
        metavar="VERSION",
        default=os.environ.get("KUBEVERDICT_KUBERNETES_VERSION", ""),
        help="such as 1.36, or latest (default: KUBEVERDICT_KUBERNETES_VERSION, or the "
        "cluster's, or 1.34)",
    )
    parser.add_rare_argument(
        "--feature-gates",
        metavar="GATES",
        type=_gates,
        action="extend",
        default=[],
        help="changes to the default gates, such as DRADeviceTaints=true,DRAAdminAccess=false",
    )
    add(
        "--pod-security",
        metavar="LEVEL",
        choices=["privileged", "baseline", "restricted"],
        help="privileged, baseline or restricted, for a namespace whose own labels are not given",
    )


def _limits(parser: Parser, names: Sequence[str]) -> None:
    for name in names:
        flag = FLAGS[name]
        default = "no limit" if name == "max_snapshot_objects" else flag.default
        text = f"{flag.help}, unless there is a --server (default: {default})"
        parser.add_rare_argument(flag_name(name), metavar="N", type=_count, help=text)


def _server(parser: Parser) -> None:
    parser.add_argument(
        "--server", metavar="ADDRESS", help="ask the kubeverdict server at HOST:PORT"
    )
    parser.add_rare_argument(
        "--timeout",
        metavar="TIME",
        type=_flag_type(flag_values.duration),
        help="for each call to the server (default: 10s)",
    )
    parser.add_rare_argument(
        "--tls", action="store_true", help="call the server over TLS; each --tls-* flag implies it"
    )
    parser.add_rare_argument(
        "--tls-ca", metavar="FILE", help="who may sign its certificate (default: public CAs)"
    )
    parser.add_rare_argument(
        "--tls-cert", metavar="FILE", help="this client's certificate, for mutual TLS"
    )
    parser.add_rare_argument(
        "--tls-key", metavar="FILE", help="the private key of that certificate"
    )
    parser.add_rare_argument(
        "--tls-server-name", metavar="NAME", help="the name in its certificate, if not HOST"
    )


def _comma_separated(text: str) -> list[str]:
    return [word for part in text.split(",") if (word := part.strip())]


def _gates(text: str) -> list[tuple[str, bool]]:
    gates = []
    for setting in _comma_separated(text):
        name, _, value = (part.strip() for part in setting.partition("="))
        if value.lower() not in ("true", "false"):
            raise argparse.ArgumentTypeError(f"write NAME=true or NAME=false, not {quote(setting)}")
        gates.append((name, value.lower() == "true"))
    return gates


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) <= 10 and 0 < int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"must be from 1 to {2**31 - 1}, not {quote(text)}")
    return int(text)


def _flag_type(parse: Callable[[str], object]) -> Callable[[str], object]:
    """argparse would hide the words of a ValueError."""

    def convert(text: str) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{error}, not {quote(text)}") from None

    return convert
