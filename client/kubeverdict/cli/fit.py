"""`kubeverdict fit`: would its Pods find room on this cluster, and if not, why?"""

from argparse import Namespace
from collections.abc import Iterator

from kubeverdict.cli import exits
from kubeverdict.cli.backends import open_backend
from kubeverdict.cli.files import Problem, name_of, read_files, refuse_stdin_twice
from kubeverdict.cli.live import no_nodes, open_live, read_cluster
from kubeverdict.cli.manifests import Manifest, Reader, only_manifests
from kubeverdict.cli.reports import draining, fitting
from kubeverdict.cli.results import Fitting
from kubeverdict.cli.snapshots import SNAPSHOT_COMMAND
from kubeverdict.engine import FIT_KIND_NAMES, ClusterReader, Review, Subjects, joins_cluster
from kubeverdict.findings.wording import escape
from kubeverdict.v1 import service_pb2 as api

_NODE = ("v1", "Node")


def run(arguments: Namespace) -> int:
    refuse_stdin_twice(*arguments.paths, *arguments.cluster)
    with open_live(arguments) as live, open_backend(arguments) as backend:
        options, limits = backend.options, backend.limits
        reader = Reader(arguments.fragment, depth=limits.depth)
        manifests = list(only_manifests(reader.read(read_files(arguments.paths))))
        drain = list(dict.fromkeys(map(escape, arguments.drain)))
        subjects = Subjects(drained=frozenset(drain))
        read = ClusterReader(options.namespace or "default", limits, subjects=subjects).read
        cluster = read_cluster(live, arguments.cluster, read, limits.depth)
        objects = [each.parsed for each in manifests]
        has_nodes = cluster.objects("Node") or any(each.header() == _NODE for each in objects)
        if not (has_nodes or arguments.server):
            raise no_nodes(arguments, SNAPSHOT_COMMAND)
        review = Review(
            objects=objects,
            options=options,
            cluster=cluster,
            fit=True,
            replicas=arguments.replicas,
            alone=arguments.alone,
            drain=drain,
        )
        answers = zip(manifests, backend.review(review), strict=True)
        fittings = [each for manifest, answer in answers for each in _fittings(manifest, answer)]
    if not has_nodes and any(_met_no_node(each.response) for each in fittings):
        raise no_nodes(arguments, SNAPSHOT_COMMAND)
    if not drain and all(map(_is_skipped, fittings)):
        raise exits.UsageError(str(_nothing_to_fit(fittings, arguments.paths[0])))
    if arguments.output == "json":
        print(fitting.as_json(fittings, review.drained if drain else None, alone=review.alone))
    else:
        drained = drain and draining.as_text(review.drained, drain)
        parts = [drained, fitting.as_text(fittings, alone=review.alone)]
        print(*filter(None, parts), sep="\n\n")
    outcomes = {each.response.outcome for each in filter(_counts, fittings)}
    outcomes |= {review.drained.outcome} if drain else set()
    return exits.OK if outcomes <= {api.FIT_OUTCOME_FITS} else exits.INVALID


def _fittings(manifest: Manifest, answer: api.ReviewResponse.Result) -> Iterator[Fitting]:
    """Nothing is said of an object that is accepted and needs no room."""
    if answer.HasField("failure"):
        raise exits.UsageError(str(manifest.problem(answer.failure.message)))
    yield from (Fitting(manifest, fit.response, fit.pod_template) for fit in answer.fits)
    outcome = answer.verdict.outcome
    is_skipped = outcome == api.OUTCOME_UNSUPPORTED and not joins_cluster(manifest.parsed)
    if not answer.fits and (is_skipped or outcome == api.OUTCOME_INVALID):
        yield Fitting(manifest, api.FitResponse(verdict=answer.verdict))


def _met_no_node(response: api.FitResponse) -> bool:
    has_met = response.feasible or any(each.nodes for each in response.exclusions)
    return bool(response.outcome) and not has_met


def _is_skipped(fitting: Fitting) -> bool:
    return fitting.response.verdict.outcome == api.OUTCOME_UNSUPPORTED


def _counts(fitting: Fitting) -> bool:
    """A Service needs no room, but a CronJob in a skipped apiVersion is not known to fit."""
    manifest = fitting.manifest
    return bool(manifest.fragment) or manifest.kind in FIT_KIND_NAMES or not _is_skipped(fitting)


def _nothing_to_fit(skipped: list[Fitting], path: str) -> Problem:
    if meant := next(filter(_counts, skipped), None):
        why = meant.response.verdict.condition.message
        return meant.manifest.problem(f"found nothing to fit. {why}")
    wanted = "a Pod, a workload, a claim or a claim template"
    return Problem(name_of(path), f"found nothing to fit, such as {wanted}")
