"""Run tasks on several processes and return the results in order.

Workers are forked, so they share the parent's data and caches. Each has at most one task, which bounds memory and
prevents deadlock, and each exits when its connection closes, so none outlives a killed parent.
"""

import os
import select
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, NoReturn

from emotools.errors import EmotoolsError
from emotools.streams.pipes import set_pipe_size

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Outcome = tuple[Any, Exception | None]

_MIN_SECONDS_BEFORE_FORK = 1.5  # a shorter job gains less than starting the workers costs
_MAX_DEFAULT_WORKERS = 16  # about as many as one reading process can keep busy


class _Worker:
    def __init__(self, function: Callable[[Any], Any], siblings: list[_Worker]) -> None:
        from multiprocessing.connection import Pipe

        tasks, self._tasks = Pipe(duplex=False)
        self._results, results = Pipe(duplex=False)
        for connection in (tasks, results):
            set_pipe_size(connection.fileno(), 1 << 20)
        self._pid: int | None = os.fork()
        if self._pid == 0:
            for worker in (self, *siblings):
                worker._tasks.close()
                worker._results.close()
            self._serve_tasks(function, tasks, results)
        tasks.close()
        results.close()

    @staticmethod
    def _serve_tasks(function: Callable[[Any], Any], tasks: Connection, results: Connection) -> NoReturn:
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for signal_number in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(signal_number, signal.SIG_DFL)
            while True:
                task = tasks.recv()
                try:
                    outcome: Outcome = (function(task), None)
                except Exception as error:
                    outcome = (None, error)
                results.send(outcome)
        finally:
            os._exit(0)

    def send_task(self, task: object) -> None:
        try:
            self._tasks.send(task)
        except OSError:
            self._raise_exit_error()

    def fileno(self) -> int:
        return self._results.fileno()

    def receive_outcome(self) -> Outcome:
        try:
            outcome: Outcome = self._results.recv()
        except EOFError, OSError:
            self._raise_exit_error()
        return outcome

    def _raise_exit_error(self) -> NoReturn:
        exit_code = self.kill_process()
        message = f"was killed by {signal.Signals(-exit_code).name}" if exit_code < 0 else "died"
        raise EmotoolsError(f"a worker process {message}; if memory ran out, reduce `jobs`")

    def kill_process(self) -> int:
        pid, self._pid = self._pid, None
        if not pid:
            return 0
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


class _Pool:
    """An idle worker takes the next task immediately. Its result is buffered until all earlier ones are delivered."""

    def __init__(self, function: Callable[[Any], Any], size: int) -> None:
        self._function, self._size = function, size
        self._workers: list[_Worker] = []
        self._task_index_by_worker: dict[_Worker, int] = {}
        self._outcomes: dict[int, Outcome] = {}
        self._sent_count = self._delivered_count = 0

    def _collect_outcomes(self) -> None:
        poller = select.poll()
        for worker in self._task_index_by_worker:
            poller.register(worker, select.POLLIN)
        ready = dict(poller.poll())
        for worker in [worker for worker in self._task_index_by_worker if worker.fileno() in ready]:
            self._outcomes[self._task_index_by_worker.pop(worker)] = worker.receive_outcome()

    def send_task(self, task: object) -> None:
        if len(self._task_index_by_worker) == self._size:
            self._collect_outcomes()
        if len(self._task_index_by_worker) == len(self._workers):
            self._workers.append(_Worker(self._function, self._workers))
        worker = next(worker for worker in self._workers if worker not in self._task_index_by_worker)
        worker.send_task(task)
        self._task_index_by_worker[worker] = self._sent_count
        self._sent_count += 1

    def iterate_results(self, max_pending: int) -> Iterator[Any]:
        """Yield the next results in order, blocking while more than `max_pending` are undelivered."""
        while self._delivered_count in self._outcomes or self._sent_count - self._delivered_count > max_pending:
            while self._delivered_count not in self._outcomes:
                self._collect_outcomes()
            result, error = self._outcomes.pop(self._delivered_count)
            self._delivered_count += 1
            if error:
                raise error
            yield result

    def close(self) -> None:
        for worker in self._workers:
            worker.kill_process()


def map_in_order[Task, Result](
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int | None,
    should_flush: Callable[[Task], bool] = lambda _: False,
) -> Iterator[Result]:
    """Yield `function(task)` for each of `tasks`, in order, using `jobs` processes.

    If `jobs` is None, the usable cores are used once the tasks have taken `_MIN_SECONDS_BEFORE_FORK`. After a task for
    which `should_flush` is true, all results are delivered before the next task is read.
    """
    worker_count = jobs or min(os.process_cpu_count() or 1, _MAX_DEFAULT_WORKERS)
    tasks = iter(tasks)
    elapsed_seconds = 0.0
    # The first task always runs in this process, so that the workers inherit the data and caches that it loads.
    for task in tasks:
        start_time = time.perf_counter()
        result = function(task)
        elapsed_seconds += time.perf_counter() - start_time
        yield result
        if worker_count > 1 and (jobs or (elapsed_seconds > _MIN_SECONDS_BEFORE_FORK and not should_flush(task))):
            break
    with closing(_Pool(function, worker_count)) as pool:
        for task in tasks:
            pool.send_task(task)
            yield from pool.iterate_results(0 if should_flush(task) else 2 * worker_count)
        yield from pool.iterate_results(0)
