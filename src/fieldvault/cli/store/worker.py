"""`vault worker`: help other processes' builds, through Luigi's central scheduler."""

import time
from contextlib import suppress
from pathlib import Path

import click

from fieldvault.cli.base import Session, command
from fieldvault.core.errors import VaultError
from fieldvault.core.terminal import notify

_POLL_SECONDS = 0.1


@command("worker", json=False)
@click.option("--scheduler", metavar="URL", required=True, help="Where luigid listens.")
@click.option("--idle", type=click.FloatRange(0), help="Exit after this many seconds without work.")
def worker_command(session: Session, scheduler: str, idle: float | None) -> None:
    """Help each `vault index --scheduler URL` on this store."""
    from fieldvault.pipeline.dag import run
    from fieldvault.pipeline.dag import scheduler as engine
    from fieldvault.pipeline.dag.plan import PLAN

    store = session.settings.store
    engine.run_shared(scheduler, [], workers=1)  # fail now if nobody answers
    notify(f"Waiting for builds of {store.root}.")
    engine.Task.event_handler(engine.luigi.Event.SUCCESS)(
        lambda task: notify(f"Done: {task.stage}")
    )
    joined: set[Path] = set()
    last_work = time.monotonic()
    while idle is None or time.monotonic() - last_work < idle:
        folders = {plan.parent for plan in store.root.glob(f"*/work-*/{PLAN}")}
        joined &= folders  # a name comes back when the same build is run again
        for folder in folders - joined:
            joined.add(folder)
            try:
                with suppress(FileNotFoundError):  # that build has ended
                    engine.run_shared(scheduler, run.shared_tasks(folder), workers=1)
            except VaultError as error:  # the scheduler may be back for the next one
                notify(f"{error.message} Still waiting for builds.")
            last_work = time.monotonic()
        time.sleep(_POLL_SECONDS)
