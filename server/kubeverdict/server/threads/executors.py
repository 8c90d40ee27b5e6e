"""Lets us choose the thread on which grpcio runs the handler of a stream."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

Job = Callable[[], object]
_Handler = TypeVar("_Handler", bound=Callable[..., object])


class _NeverDone(Future[Any]):
    """grpcio needs a call's future only for `maximum_concurrent_rpcs`, which is not set."""

    def add_done_callback(self, fn: object) -> None:
        pass


_NEVER_DONE = _NeverDone()


class Executor(ThreadPoolExecutor):
    """grpcio accepts only a ThreadPoolExecutor, and calls nothing but its `submit`."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self.execute(partial(fn, *args, **kwargs))
        return _NEVER_DONE

    def execute(self, job: Job) -> None:
        """Runs the job at once, on the thread that accepts all calls. Subclasses hand it on."""
        job()

    def assign(self, handler: _Handler) -> _Handler:
        """Makes grpcio submit the handler's calls to this executor."""
        handler.experimental_thread_pool = self  # type: ignore[attr-defined]
        return handler
