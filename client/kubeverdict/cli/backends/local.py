"""Judging in this process."""

from collections.abc import Iterator

from kubeverdict.cli.exits import UsageError
from kubeverdict.cli.manifests import Manifest
from kubeverdict.cli.workers import over_cores
from kubeverdict.engine import Cluster, Engine, Limits, RequestError, Review
from kubeverdict.v1 import service_pb2 as api


class LocalBackend:
    """Each method raises RequestError for a fault in the options."""

    def __init__(self, options: api.Options, limits: Limits) -> None:
        self.options, self.limits, self._engine = options, limits, Engine(limits)

    def review(self, review: Review) -> Iterator[api.ReviewResponse.Result]:
        return self._engine.review_parsed(review, over_cores)

    def cross_check(self, review: Review, results: list[api.ReviewResponse.Result]) -> None:
        self._engine.cross_check(review, results)

    def why(self, subject: str, cluster: Cluster) -> api.WhyAnswer:
        return self._engine.why_parsed(subject, cluster, self.options)

    def rank(self, manifest: Manifest, nodes: Cluster) -> api.RankNodesResponse:
        try:
            return self._engine.rank_parsed(manifest.parsed, nodes, self.options)
        except RequestError as error:
            if error.field.startswith("options."):
                raise
            raise UsageError(str(manifest.problem(error.problem))) from None
