"""The commands that build a snapshot: `index`, `watch`, and Command Vault's for upkeep."""

import json
import os
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import report, report_json
from fieldvault.core.errors import BadInput
from fieldvault.core.startup import for_index_command
from fieldvault.core.terminal import notify
from fieldvault.pipeline.build import build, republish
from fieldvault.pipeline.embed.model import FAILED_FETCH
from fieldvault.pipeline.report import BuildResult
from fieldvault.pipeline.sources.roots import effective_sources, folders_of_type
from fieldvault.pipeline.store import maintenance
from fieldvault.schemas.records import WRITEUP_TYPES
from fieldvault.serve.failures import explain, for_store

_SKIPS_SHOWN = 20


@command("index")
@click.argument("folders", nargs=-1, metavar="[DIR]...")
@click.option("-a", "--add", is_flag=True, help="Parse only what changed, which is the default.")
@click.option("-r", "--rebuild", is_flag=True, help="Parse everything again, from an empty base.")
@click.option(
    "-T",
    "--type",
    "writeup_type",
    type=click.Choice(WRITEUP_TYPES),
    help="Of the WRITEUPS variables, read only the one for this type, if it is set.",
)
@click.option("--no-promote", is_flag=True, help="Build and check, but go on serving the old one.")
@click.option("--allow-shrink", is_flag=True, help="Accept the loss of many documents.")
@click.option("--embed/--no-embed", default=None, help="Add vectors after the keyword snapshot.")
@click.option("--workers", type=click.IntRange(1, 64), help="Parsing processes.")
@click.option("--scheduler", metavar="URL", help="Share the work with `vault worker`, by luigid.")
@click.option("--test-command", metavar="COMMAND", help="In place of gate.test_command.")
def index_command(
    session: Session,
    /,
    folders: tuple[str, ...],
    add: bool,
    writeup_type: str | None,
    no_promote: bool,
    embed: bool | None,
    workers: int | None,
    test_command: str | None,
    **options: Any,
) -> None:
    """Index folders of notes, and remember them."""
    if add and options["rebuild"]:
        raise click.UsageError("--add and --rebuild exclude each other.")
    flags = {
        "embedding.enabled": embed,
        "index.workers": workers,
        "gate.test_command": test_command and _words(test_command),
    }
    settings = session.settings.overriding({k: v for k, v in flags.items() if v is not None})
    if embed:
        (settings.store.state / FAILED_FETCH).unlink(missing_ok=True)
    for_index_command()
    folders = folders or (*folders_of_type(writeup_type),)
    built = build(
        settings, folders=folders, promote=not no_promote, on_keywords=announce_keywords, **options
    )
    report_build(session, built)


def announce_keywords(first: BuildResult) -> None:
    notify(
        f"Snapshot {first.snapshot} answers keyword searches. Embedding now; "
        "if you interrupt it, the next `vault index` resumes."
    )


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, posix=os.name != "nt")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--test-command") from None


def report_build(session: Session, result: BuildResult) -> None:
    """Give a pipe the whole report as JSON, and say the same in words on stderr."""
    if any(session.location.values()):
        notices = result.report["notices"]
        notices[:] = [for_store(session.settings, notice) for notice in notices]
    report_json(session, result.report, ())
    summarise_build(result)


def summarise_build(result: BuildResult) -> None:
    for line in build_summary(result):
        notify(line)


def build_summary(result: BuildResult) -> Iterator[str]:
    built = result.report
    for item in built["skipped"][:_SKIPS_SHOWN]:
        yield f"Skipped {item['path']}: {item['reason']}"
    if (more := len(built["skipped"]) - _SKIPS_SHOWN) > 0:
        yield f"Skipped {more:,} more, which --json lists."
    yield from built["notices"]
    for warning in built["warnings"][:_SKIPS_SHOWN]:
        yield f"Warning: {warning}"
    if taken := built.get("taken_over"):
        yield (
            f"Took over {taken['history']:,} history commands and {taken['documents']:,} documents"
            " from the Command Vault database, which is unchanged."
        )
    if built["unavailable"]:
        yield f"{built['unavailable']:,} documents are kept although their files are unavailable."
    totals = ", ".join(f"{count:,} {name}" for name, count in built["totals"].items() if count)
    if result.promoted:
        state = f"Parsed {built['files_processed']:,} files. Serving snapshot {result.snapshot}"
    elif built["built"]:
        state = f"Built, for `vault snapshot promote {result.snapshot}`"
    else:
        state = f"Nothing changed. Serving snapshot {result.snapshot}"
    yield f"{state}: {totals or 'no documents'}."


@command("watch")
def watch_command(session: Session) -> None:
    """Keep the index up to date as you edit, until interrupted.

    With --json, each new snapshot's report is one line on stdout.
    """
    from fieldvault.pipeline.sources.watch import Follower, exit_now

    settings = session.settings
    sources = effective_sources(settings)
    if not sources:
        raise BadInput("There is no folder to watch.", hint="Run `vault index DIR` first.")

    def tell(outcome: BuildResult | Exception) -> None:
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
    Follower(settings, tell)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
    exit_now()


@command("enrich")
def enrich_command(session: Session) -> None:
    """Link documents to techniques again, by today's tables."""
    done = maintenance.enrich(session.settings)
    lines = "Writeups enriched: {writeups_enriched}", "Technique links: {technique_links}"
    report(session, done, (line.format(**done) for line in lines))


@command("maintain")
@click.option("--vacuum", is_flag=True, help="Leave no free pages.")
@click.option("--analyze", is_flag=True, help="As --vacuum; queries need no statistics.")
@click.option("--optimize", is_flag=True, help="Merge what edits have added to the text index.")
@click.option("-a", "--all", "everything", is_flag=True, help="All three.")
def maintain_command(
    session: Session, vacuum: bool, analyze: bool, optimize: bool, everything: bool
) -> None:
    """Promote a compact copy of the current snapshot. Any flag does all the work."""
    steps = {"vacuum": vacuum, "analyze": analyze, "optimize_fts": optimize}
    before, after = maintenance.sizes(session.settings, compact=everything or any(steps.values()))
    report_json(
        session,
        {name: "ok" if asked or everything else None for name, asked in steps.items()}
        | {"size_before": before, "size_after": after, "space_saved": before - after}
        | {"space_saved_human": f"{(before - after) / 1024:,.1f} KB"},
    )


@command("migrate")
def migrate_command(session: Session) -> None:
    """Rebuild the current snapshot in this release's format. The sources are not needed."""
    before = session.vault.snapshot().manifest["format"]
    result = republish(session.settings)
    after = result.manifest["format"]
    said = f"Serving snapshot {result.snapshot}, in format {after} (was {before})."
    report(session, {"format_before": before, "format": after, **result.identification}, [said])
