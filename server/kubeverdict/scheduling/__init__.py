"""Where kube-scheduler could place a pod. Private."""

from kubeverdict.scheduling.ranking import rank

__all__ = ["rank"]
