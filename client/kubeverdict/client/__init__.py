"""The Python client of kubeverdict.

    with Client("127.0.0.1:50051") as client:
        verdict = client.validate(manifest)

Public: the names in `__all__`. Answers are the messages of `kubeverdict.v1.service_pb2`.
"""

from kubeverdict.client._client import Client
from kubeverdict.client._errors import CallError
from kubeverdict.client._objects import Object, Update, fragment
from kubeverdict.client._tls import TLS

__all__ = ["TLS", "CallError", "Client", "Object", "Update", "fragment"]
