"""Where grpcio runs a handler.

grpcio takes only a ThreadPoolExecutor, and calls nothing but its `submit`. The standard one makes
a Future, with its lock and condition, for each call; these make nothing.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Handler = TypeVar("Handler", bound=Callable[..., object])


class _Unwatched(Future[Any]):
    """grpcio watches a call's future only for `maximum_concurrent_rpcs`, which is not set."""

    def add_done_callback(self, fn: object) -> None:
        pass


UNWATCHED = _Unwatched()


class Executor(ThreadPoolExecutor):
    def runs(self, handler: Handler) -> Handler:
        """Marks a function to be run here, and not in the server's default pool."""
        handler.experimental_thread_pool = self  # type: ignore[attr-defined]
        return handler


class Inline(Executor):
    """Runs on the thread that polls gRPC, so it is only for handlers that never wait."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        fn(*args, **kwargs)
        return UNWATCHED


class ThreadPerCall(Executor):
    """For streams, which stay open as long as their callers like."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit
        self._running: set[threading.Thread] = set()

    def is_full(self) -> bool:
        return len(self._running) >= self.limit

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def run() -> None:
            try:
                fn(*args, **kwargs)
            finally:
                self._running.discard(thread)

        thread = threading.Thread(target=run, name="stream", daemon=True)
        self._running.add(thread)
        thread.start()
        return UNWATCHED
