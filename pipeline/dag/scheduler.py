"""Luigi, run as a library: no daemon, no stray settings, no orphans, and errors that arrive."""

import contextlib
import json
import logging
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apsw

from fieldvault.core import errors

os.environ.pop("LUIGI_CONFIG_PARSER", None)  # it is for the user's own jobs, and is read throughout
# Importing Luigi reads luigi.cfg and client.cfg from the working folder, which may be anybody's.
with contextlib.chdir(os.path.dirname(__file__)), warnings.catch_warnings(action="ignore"):
    import luigi
    import luigi.scheduler
    import luigi.worker

__all__ = ["Task", "luigi", "progress_bar", "run_here", "run_shared", "usable_workers"]

luigi.configuration.get_config().clear()
for _name in ("luigi", "luigi-interface"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)

_RPC_ATTEMPTS = {"rpc_retry_attempts": "2", "rpc_retry_wait": "1", "rpc_connect_timeout": "10"}
luigi.configuration.get_config().read_dict({"core": _RPC_ATTEMPTS})
_CROSSING = {
    kind.__name__: kind for kind in (errors.SourceChanged, errors.BadInput, errors.ModelUnavailable)
}


class Task(luigi.Task):  # type: ignore[misc]
    """A step of one build, whose plan lies in `folder`."""

    task_namespace = "fieldvault"
    folder = luigi.PathParameter()
    stage = ""  # for messages: the build failed while ...

    def on_failure(self, exception: BaseException) -> str:
        """Spell the error out to be raised again, since only text crosses from a task's process."""
        if isinstance(exception, errors.VaultError):
            return json.dumps([type(exception).__name__, exception.message, exception.hint])
        expected = isinstance(exception, OSError | apsw.Error)
        cause = str(exception) if expected else repr(exception)
        return json.dumps(["VaultError", f"The build failed while {self.stage}: {cause}.", None])


@Task.event_handler(luigi.Event.START)  # type: ignore[untyped-decorator]
def _die_with_parent(_: Task) -> None:
    """End a task's process with the build's. It would outlive a kill, holding the lock."""
    parent = multiprocessing.parent_process()
    if parent and isinstance(multiprocessing.current_process(), luigi.worker.TaskProcess):
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the parent to report

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def progress_bar(label: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield the function that advances a bar, which is shown only on a terminal."""
    if not (label and total and sys.stderr.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its watchdog thread would rule out forking workers
    with tqdm(desc=label, total=total, unit=unit, leave=False) as bar:
        yield bar.update


def _unfinished(task: Task) -> set[Task]:
    return set() if task.complete() else {task}.union(*map(_unfinished, task.requires()))


class _Scheduler(luigi.scheduler.Scheduler):  # type: ignore[misc]
    """The in-process scheduler. It reports progress, and ends the run at the first failure."""

    def __init__(self, advance: Callable[[int], object]) -> None:
        super().__init__()
        self._advance = advance

    def __reduce__(self) -> tuple[Any, ...]:
        return luigi.scheduler.Scheduler, ()  # Luigi sends it to a spawned task, which needs none

    def add_task(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("status") == luigi.scheduler.FAILED:
            raise _revived(json.loads(kwargs["expl"]))
        if kwargs.get("status") == luigi.scheduler.DONE:
            self._advance("expl" in kwargs)  # which only a task that ran has
        return super().add_task(*args, **kwargs)


def _revived(failure: str) -> errors.VaultError:
    if not failure.startswith("["):
        return errors.VaultError(f"A worker of the build was killed: {failure}.")
    name, message, hint = json.loads(failure)
    return _CROSSING.get(name, errors.VaultError)(message, hint)


def usable_workers(wanted: int) -> int:
    """Return 1 in a process with other threads, for a fork there may copy a held lock."""
    return wanted if threading.active_count() == 1 else 1


def run_here(task: Task, workers: int, label: str = "") -> None:
    """Run a task and all that it requires, with a progress bar if there is a `label`."""
    with progress_bar(label, len(_unfinished(task)), "task") as advance:
        _work(_Scheduler(advance), [task], workers)
    if not task.complete():
        raise errors.SourceChanged("A file of the build vanished while it ran.")


def run_shared(url: str, tasks: Iterable[Task], workers: int) -> None:
    """Take a share of the tasks, as `luigid` deals them. Whatever is left undone, by a worker
    that failed or died, is done by the build itself afterwards."""
    if not url.startswith(("http://", "https://")):
        raise errors.BadInput(f"{url} is not the address of a scheduler, like http://HOST:8082.")
    try:
        _work(luigi.rpc.RemoteScheduler(url), tasks, workers)
    except luigi.rpc.RPCError:
        raise errors.VaultError(
            f"No Luigi scheduler answers at {url}.",
            hint="Start `luigid`, or leave out --scheduler.",
        ) from None


def _work(scheduler: Any, tasks: Iterable[Task], workers: int) -> None:
    luigi.task.Register.clear_instance_cache()  # else a server would hold every task it ever ran
    with luigi.worker.Worker(
        scheduler,
        worker_processes=workers,
        no_install_shutdown_handler=True,
        send_failure_email=False,
    ) as worker:
        for task in tasks:
            worker.add(task)
        worker.run()
