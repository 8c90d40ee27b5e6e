"""Request in, response out, with no word of gRPC. Private."""

from kubeverdict.engine.errors import Abandoned, RequestError
from kubeverdict.engine.kinds import KIND_NAMES
from kubeverdict.engine.limits import Limits
from kubeverdict.engine.service import OPERATIONS, Engine

__all__ = ["KIND_NAMES", "OPERATIONS", "Abandoned", "Engine", "Limits", "RequestError"]
