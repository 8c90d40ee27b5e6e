"""What each Kubernetes version has, as data. Private."""

from kubeverdict.releases.release import RELEASES, Release

__all__ = ["RELEASES", "Release"]
