"""Where kube-scheduler could place a pod. Private."""

from kubeverdict.scheduling.amounts import check_amounts
from kubeverdict.scheduling.ranking import rank
from kubeverdict.scheduling.snapshot import Snapshot

__all__ = ["Snapshot", "check_amounts", "rank"]
