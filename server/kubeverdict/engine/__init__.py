"""Turns requests into responses. Does not import gRPC. Private.

The server and the command use only the names in `__all__`.
"""

from kubeverdict.budget.cache import clear_caches
from kubeverdict.cluster import Cluster
from kubeverdict.decoding.document import Document, Position
from kubeverdict.decoding.json_text import forget_json_keys
from kubeverdict.decoding.pieces import text_in
from kubeverdict.decoding.rules import Unreadable
from kubeverdict.decoding.text import opens_as_json, read_part, split_stream
from kubeverdict.decoding.yaml_text import yaml_locator
from kubeverdict.engine.catalogue import Version, all_rules, all_versions
from kubeverdict.engine.clusters import ClusterReader, joins_cluster
from kubeverdict.engine.custom_kinds import (
    definition_for,
    definitions_among,
    kinds_in_group,
    may_be_custom,
)
from kubeverdict.engine.errors import Abandoned, OverLimit, RequestError, TooMuch
from kubeverdict.engine.exports import ExportError, Flaw
from kubeverdict.engine.forwarding import Forwarder, cluster_to_send, is_confidential, nodes_to_send
from kubeverdict.engine.kinds import (
    FIT_KIND_NAMES,
    FRAGMENT_NAMES,
    KIND_LABELS,
    KIND_NAMES,
    is_judged,
)
from kubeverdict.engine.limits import MAX_DEPTH, Limits
from kubeverdict.engine.old_objects import OldObjects
from kubeverdict.engine.opening import documents_in, documents_in_pieces, objects_in
from kubeverdict.engine.pipeline import OPERATIONS, Observers
from kubeverdict.engine.pod_templates import findings_in
from kubeverdict.engine.preloading import preload
from kubeverdict.engine.report import as_sentence
from kubeverdict.engine.requests import parse_request
from kubeverdict.engine.review import Review
from kubeverdict.engine.secrets import secret_lines
from kubeverdict.engine.service import Engine
from kubeverdict.engine.settings import nearest_version
from kubeverdict.engine.sources import Parsed
from kubeverdict.engine.subjects import Subjects
from kubeverdict.releases.rule_versions import versions_of_rule
from kubeverdict.validators.placement.schema import placement_schema

__all__ = [
    "FIT_KIND_NAMES",
    "FRAGMENT_NAMES",
    "KIND_LABELS",
    "KIND_NAMES",
    "MAX_DEPTH",
    "OPERATIONS",
    "Abandoned",
    "Cluster",
    "ClusterReader",
    "Document",
    "Engine",
    "ExportError",
    "Flaw",
    "Forwarder",
    "Limits",
    "Observers",
    "OldObjects",
    "OverLimit",
    "Parsed",
    "Position",
    "RequestError",
    "Review",
    "Subjects",
    "TooMuch",
    "Unreadable",
    "Version",
    "all_rules",
    "all_versions",
    "as_sentence",
    "clear_caches",
    "cluster_to_send",
    "definition_for",
    "definitions_among",
    "documents_in",
    "documents_in_pieces",
    "findings_in",
    "forget_json_keys",
    "is_confidential",
    "is_judged",
    "joins_cluster",
    "kinds_in_group",
    "may_be_custom",
    "nearest_version",
    "nodes_to_send",
    "objects_in",
    "opens_as_json",
    "parse_request",
    "placement_schema",
    "preload",
    "read_part",
    "secret_lines",
    "split_stream",
    "text_in",
    "versions_of_rule",
    "yaml_locator",
]
