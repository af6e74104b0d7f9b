"""`vault watch`: build whenever a source changes."""

import json
import time
from contextlib import suppress

import click

from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify
from fieldvault.pipeline.report import BuildResult
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.pipeline.sources.watch import Follower, exit_now
from fieldvault.serve.failures import explain


@click.command("watch", cls=Command)
@json_option
@pass_session
def watch_command(session: Session) -> None:
    """Keep the index up to date as you edit, until interrupted.

    With --json, each new snapshot's report is one line on stdout.
    """
    settings = session.settings
    sources = effective_sources(settings)
    if not sources:
        raise BadInput("There is no folder to watch.", hint="Run `vault index DIR` first.")

    def report(outcome: BuildResult | Exception) -> None:
        if isinstance(outcome, Exception):
            notify(f"{time.strftime('%X')} Not indexed, and still watching: {explain(outcome)}")
        elif outcome.promoted and session.json:
            click.echo(json.dumps(outcome.report))
        elif outcome.promoted:
            for problem in outcome.report["errors"]:
                notify(f"Skipped {problem}")
            documents = outcome.manifest["counts"]["documents"]
            notify(f"{time.strftime('%X')} Serving {outcome.snapshot}: {documents:,} documents.")

    notify(f"Watching {', '.join(source.path for source in sources)}. Press Ctrl-C to stop.")
    Follower(settings, report)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
    exit_now()
