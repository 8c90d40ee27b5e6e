"""`kubeverdict why`: which Pods of this cluster are Pending or missing, and why?"""

from argparse import Namespace

from kubeverdict.cli import exits
from kubeverdict.cli.backends import open_backend
from kubeverdict.cli.files import refuse_stdin_twice
from kubeverdict.cli.live import no_nodes, open_live, read_cluster
from kubeverdict.cli.reports import why
from kubeverdict.cli.reports.json import message_as_json
from kubeverdict.cli.snapshots import WHY_COMMAND
from kubeverdict.engine import ClusterReader, Subjects


def run(arguments: Namespace) -> int:
    refuse_stdin_twice(*arguments.cluster)
    subject = arguments.subject.encode(errors="replace").decode()
    with open_live(arguments) as live, open_backend(arguments) as backend:
        namespace, limits = backend.options.namespace or "default", backend.limits
        reader = ClusterReader(namespace, limits, subjects=Subjects(stuck=True))
        cluster = read_cluster(live, arguments.cluster, reader.read, limits.depth)
        if arguments.all_namespaces:
            backend.options.namespace = ""
        has_nodes = cluster.tells_of(frozenset(["Node"]))
        if not (has_nodes or arguments.server):
            raise no_nodes(arguments, WHY_COMMAND)
        answer = backend.why(subject, cluster)
        if not (has_nodes or answer.nodes):
            raise no_nodes(arguments, WHY_COMMAND)
    if arguments.output == "json":
        print(message_as_json(answer))
    else:
        print(why.as_text(answer, subject, backend.options.namespace))
    return exits.INVALID if answer.stuck else exits.USAGE if answer.partial else exits.OK
