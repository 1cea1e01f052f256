"""Running tasks on this machine's cores or on a Dask cluster. Results come back as they finish."""

import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from itertools import islice

from labelwh.errors import Refusal
from labelwh.experiment.tasks import Result, Task, perform

Pool = Callable[[Iterable[Task]], Iterator[list[Result]]]

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CONNECT_SECONDS = 10
_TASKS_IN_FLIGHT = 256


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    from joblib import Parallel, delayed, parallel_config

    def run(tasks: Iterable[Task]) -> Iterator[list[Result]]:
        # max_nbytes=None keeps joblib from writing patients' arrays to temporary files.
        options = {"return_as": "generator_unordered", "batch_size": 1, "max_nbytes": None}
        # New arguments make joblib start new workers, free of the libraries that the last loaded.
        start = {"initializer": _follow_parent, "initargs": (os.getpid(), uuid.uuid4())}
        try:
            with parallel_config("loky", inner_max_num_threads=1, **start):
                parallel = Parallel(jobs, **options)
            yield from parallel(delayed(perform)(task) for task in tasks)
        except BrokenExecutor as error:
            raise Refusal(
                "A worker process died, most often for lack of memory. Finished work is kept: "
                "run `labelwh fit` again, with a smaller --jobs."
            ) from error

    with one_thread():
        yield run


@contextmanager
def one_thread() -> Iterator[None]:
    """Libraries loaded meanwhile use one thread, as in a worker, so that answers never differ."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise Refusal(
            "--scheduler needs Dask: install labelwh with its extra [cluster]."
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise Refusal(f"No Dask scheduler could be reached at {address}: {error}") from error

    def run(tasks: Iterable[Task]) -> Iterator[list[Result]]:
        futures = (client.submit(perform, task, pure=False) for task in tasks)
        finished = as_completed(list(islice(futures, _TASKS_IN_FLIGHT)), loop=client.loop)
        for future in finished:
            try:
                yield future.result()
            except (KilledWorker, OSError, CancelledError) as error:
                raise Refusal(
                    f"The cluster lost a task ({error}). Finished work is kept: "
                    "run `labelwh fit` again."
                ) from error
            finished.update(list(islice(futures, 1)))

    with client:
        yield run


def _follow_parent(parent: int, _: uuid.UUID) -> None:
    """End this worker when `fit` does, even if that was killed without a word."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
