"""`vault sources`: the folders that a store remembers."""

import os
from collections import Counter
from typing import Any

import click

from fieldvault.cli.base import Group, Session, command
from fieldvault.cli.console import report
from fieldvault.cli.store.index import report_build
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources import inputs, kept_documents
from fieldvault.pipeline.sources.roots import effective_sources, including, remember
from fieldvault.pipeline.store.repair import changing
from fieldvault.schemas.formats import IGNORED, ON_REQUEST, format_of
from fieldvault.schemas.settings import absolute


@click.group("sources", cls=Group)
def sources_command() -> None:
    """List, add or remove the folders that are indexed."""


@command("list", sources_command)
def list_sources(session: Session) -> None:
    """Show each source, and the documents that are kept although their files are gone."""
    store = session.settings.store
    seen = inputs.last_seen(store)
    kept = Counter(entry.source for entry in kept_documents.kept_entries(store))
    rows: list[dict[str, Any]] = [
        source._asdict()
        | {
            "available": os.path.isdir(source.path),
            "documents": kept.pop(source.path, 0) or len(seen.get(source.path, ())),
        }
        for source in effective_sources(session.settings)
    ]
    rows += [
        {"path": path, "origin": "kept", "available": False, "documents": count}
        for path, count in sorted(kept.items())
    ]
    report(session, rows, [*map(_line, rows)] or ["No sources. Add one with `vault index DIR`."])


def _line(row: dict[str, Any]) -> str:
    remarks = [f"{row['documents']:,} documents", row["origin"]]
    remarks += [f"with {' '.join(row['include'])}"] if row.get("include") else []
    remarks += [] if row["available"] else ["unavailable"]
    remarks += [] if row.get("redact", True) else ["not redacted"]
    return f"{row['path']}  ({', '.join(remarks)})"


def _names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> set[str]:
    """Return the formats that `txt,html` names. A suffix will do, as in `.TXT` or `*.htm`."""
    names = set()
    for word in " ".join(lists).lower().replace(",", " ").split():
        found = format_of(f".{word}")
        if not found and word != IGNORED:
            raise click.BadParameter(f"`{word[:40]}` is not one of: {', '.join(ON_REQUEST)}.")
        names.add(found.name if found else word)
    return names


@command("add", sources_command)
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option(
    "--include",
    metavar="NAMES",
    multiple=True,
    callback=_names,
    help=f"Also read these, with commas between them: {', '.join(ON_REQUEST)}.",
)
@click.option(
    "--exclude", metavar="NAMES", multiple=True, callback=_names, help="Take back an --include."
)
def add_sources(
    session: Session, folders: tuple[str, ...], include: set[str], exclude: set[str]
) -> None:
    """Remember folders, and index them."""
    settings = session.settings
    if always_read := exclude.difference(ON_REQUEST):
        raise BadInput(
            f"The format {min(always_read)} is read by default.",
            hint="To leave it out, add a pattern to index.ignore in the settings.",
        )
    if include or exclude:
        more = include.intersection(ON_REQUEST)
        including(settings, folders, more, exclude)  # refuse a bad folder before making a store
        with changing(settings):
            remember(settings.store, including(settings, folders, more, exclude))
    report_build(session, build(settings, folders=folders, allow_shrink=bool(exclude)))


@command("remove", sources_command)
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
def remove_sources(session: Session, folders: tuple[str, ...]) -> None:
    """Forget sources and their documents, kept ones too. No file of theirs is touched."""
    settings, store = session.settings, session.settings.store
    names = {name for folder in folders for name in (folder, str(absolute(folder)))}
    with changing(settings):
        remembered = store.sources()
        kept = [entry for entry in kept_documents.kept_entries(store) if entry.source in names]
        known = {entry.source for entry in kept} | {source.path for source in remembered}
        for folder in folders:
            if not {folder, str(absolute(folder))} & known:
                raise NotFound(f"{folder} is not a source.", hint="See `vault sources list`.")
        remember(store, [source for source in remembered if source.path not in names])
        try:
            for source in effective_sources(settings):
                if source.path in names:
                    raise BadInput(
                        f"{source.path} would come back, for {source.origin} names it.",
                        hint="Take it out there first.",
                    )
        except BadInput:
            remember(store, remembered)
            raise
        kept_documents.release(store, kept)
        report_build(session, build(settings, allow_shrink=True, embed=False))
