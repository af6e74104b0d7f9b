"""The commands for a project's notes folder: `index`, `init`, `add`, `fix`, `sync` and `gap`."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from fieldvault.author.edit.fix import fix_notes
from fieldvault.author.edit.reply import index_changes
from fieldvault.author.files import git
from fieldvault.author.files.disk import Transaction
from fieldvault.author.files.paths import NoteFolders
from fieldvault.author.project import templates
from fieldvault.author.project.components import find_components
from fieldvault.author.project.gap import gap_report, markdown_lines
from fieldvault.author.project.scaffold import initialise
from fieldvault.cli.base import Session, command
from fieldvault.cli.console import counted, from_here, report, say
from fieldvault.cli.notes.group import require_root
from fieldvault.cli.options import option_for
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.schemas.notes import TYPES
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.schemas.tools.authoring import SOURCE
from fieldvault.serve.failures import for_store
from fieldvault.serve.notes.note import all_notes

_IDS_SHOWN = 10
dry_run_option = click.option("--dry-run", is_flag=True, help="List the files; change nothing.")


@command("index")
@click.option("--rebuild", is_flag=True, help="Parse everything again.")
@click.option("--allow-shrink", is_flag=True, help="Accept the loss of many notes.")
@click.option("--embed/--no-embed", default=True, help="Add vectors after the keyword snapshot.")
def index_command(session: Session, /, **options: Any) -> None:
    """Bring the index up to date. The other commands do so by themselves."""
    require_root(session.settings)
    built = build(session.settings, **options).report
    for item in built["skipped"]:
        notify(f"Skipped {item['path']}: {item['reason']}")
    for notice in built["notices"]:
        notify(for_store(session.settings, notice))
    for warning in built["warnings"]:
        notify(f"Warning: {warning}")
    ids = [note.id for note in all_notes(session.vault.snapshot())]
    more = [f"and {len(ids) - _IDS_SHOWN:,} more"] if len(ids) > _IDS_SHOWN else []
    lines = (f"  {line}" for line in [*ids[:_IDS_SHOWN], *more])
    report(session, built, [f"Indexed {counted(len(ids), 'note')}.", *lines])


@command("init", json=False)
@click.argument("project", required=False)
def init_command(session: Session, project: str | None) -> None:
    """Start a project's notes, and register the MCP server. Safe to run again.

    PROJECT is the folder to make in the vault; by default, this folder's name.
    """
    here = Path.cwd()
    root = session.settings.notes_root or absolute("vault")
    made = initialise(here, root, (project or here.name).rstrip("/"))
    if made.existed:
        notify(f"{from_here(made.folder)} already exists; only what is missing is added.")
    for path in made.changed:
        say(f"Wrote {from_here(path)}")
    if not made.existed:
        say("Restart your assistant to connect it. `hooks install` makes it consult the notes.")


@command("add", json=False)
@click.argument("path")
@click.argument("title")
@click.option("--type", "note_type", metavar="TYPE", help=f"One of: {', '.join(TYPES)}.")
@option_for(SOURCE)
def add_command(
    session: Session, path: str, title: str, note_type: str | None, source: str | None
) -> None:
    """Start a note in the vault's folder PATH, and open it in your editor."""
    folder = "" if path in (".", "./") else path.removeprefix("./").removesuffix("/")
    note_id = f"{folder}/{templates.slug(title)}" if folder else templates.slug(title)
    places = NoteFolders(session.settings)
    with Transaction() as disk:
        file = places.vacant(note_id, places.source_for(note_id, source)).file
        disk.create(file, templates.skeleton(folder, title, note_type).encode(errors="replace"))
    say(f"Wrote {from_here(file)}")
    if note_type and note_type not in TYPES:
        notify(f"{note_type} is not a known type, so the note has no headings to fill in.")
    if sys.stdin.isatty() and sys.stdout.isatty():
        from fieldvault.serve.picker.editor import editor_words

        subprocess.run([*editor_words(), file], check=False)
    _reindex(session.settings)


@command("fix", json=False)
@dry_run_option
def fix_command(session: Session, dry_run: bool) -> None:
    """Pad dates, add a missing description, and drop stray white space."""
    settings = session.settings._replace(notes_root=_notes_folder(session.settings))
    fixed, refusals = fix_notes(NoteFolders(settings), dry_run)
    for place in fixed:
        say(str(from_here(place.file)))
    for refusal in refusals:
        notify(refusal)
    say(f"{'Would fix' if dry_run else 'Fixed'} {counted(len(fixed), 'note')}.")
    if fixed and not dry_run:
        _reindex(session.settings)


@command("sync", json=False)
@dry_run_option
def sync_command(session: Session, dry_run: bool) -> None:
    """Commit the vault's changes, and only those, then push."""
    root = _notes_folder(session.settings)
    changes = git.changes(root)
    for change in changes:
        say(change)
    if not (changes or git.awaits_push(root)):
        say("Nothing to sync.")
    elif dry_run:
        say("Would commit and push." if changes else "Would push an earlier sync.")
    else:
        if changes:
            say(f"Committed: {git.commit(root)}")
        git.push(root)
        say("Pushed.")


@command("gap")
@click.argument("repo_path")
def gap_command(session: Session, repo_path: str) -> None:
    """List a repository's modules, routes, schemas and scripts that no note covers."""
    repository = absolute(repo_path)
    components = find_components(repository, session.settings.notes_root, warn=notify)
    if session.settings.notes_root:
        build(session.settings, automatic=True, embed=False)
    gaps = gap_report(repository, components, session.vault.snapshot())
    report(session, gaps, markdown_lines(gaps))


def _notes_folder(settings: Settings) -> Path:
    """Return the one source in notes mode, so that writeups are never rewritten or pushed."""
    folders = [source.path for source in effective_sources(settings) if source.mode == "notes"]
    if len(folders) != 1:
        raise BadInput("This command works on one folder of notes.", hint="Name it with --vault.")
    return Path(folders[0])


def _reindex(settings: Settings) -> None:
    """Index the edits, unless the store was never built: its first reader will do that."""
    if settings.store.current() and (obstacle := index_changes(settings)):
        notify(obstacle)
