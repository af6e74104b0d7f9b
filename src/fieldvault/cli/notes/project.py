"""`init`, `add`, `fix`, `sync` and `gap`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import click

from fieldvault.author.edit.fix import fix_notes
from fieldvault.author.edit.reply import index_changes
from fieldvault.author.files import git
from fieldvault.author.files.disk import Transaction, edit_lock
from fieldvault.author.files.paths import NoteFolders
from fieldvault.author.project import templates
from fieldvault.author.project.components import find_components
from fieldvault.author.project.gap import gap_report, markdown_lines
from fieldvault.author.project.scaffold import initialise
from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.cli.notes.write import source_option
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify, printable
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.schemas.notes import TYPES
from fieldvault.schemas.settings import Settings, absolute

dry_run_option = click.option("--dry-run", is_flag=True, help="List the files; change nothing.")


@click.command("init", cls=Command)
@click.argument("project", required=False)
@pass_session
def init_command(session: Session, project: str | None) -> None:
    """Start a project's notes, and register the MCP server. Safe to run again.

    PROJECT is the folder to make in the vault; by default, this folder's name.
    """
    here = Path.cwd()
    root = session.settings.notes_root or absolute("vault")
    made = initialise(here, root, (project or here.name).rstrip("/"))
    if made.existed:
        notify(f"{_shown(made.folder)} already exists; only what is missing is added.")
    for path in made.changed:
        _say(f"Wrote {_shown(path)}")
    if not made.existed:
        _say("Restart your assistant to connect it. `hooks install` makes it consult the notes.")


@click.command("add", cls=Command)
@click.argument("path")
@click.argument("title")
@click.option("--type", "note_type", metavar="TYPE", help=f"One of: {', '.join(TYPES)}.")
@source_option
@pass_session
def add_command(
    session: Session, path: str, title: str, note_type: str | None, source: str | None
) -> None:
    """Start a note in the vault's folder PATH, and open it in EDITOR."""
    folder = "" if path in (".", "./") else path.removeprefix("./").removesuffix("/")
    note_id = f"{folder}/{templates.slug(title)}" if folder else templates.slug(title)
    places = NoteFolders(session.settings)
    with edit_lock(), Transaction() as disk:
        file = places.vacant(note_id, places.source_for(note_id, source)).file
        disk.create(file, templates.skeleton(folder, title, note_type).encode(errors="replace"))
    _say(f"Wrote {_shown(file)}")
    if note_type and note_type not in TYPES:
        notify(f"{note_type} is not a known type, so the note has no headings to fill in.")
    if sys.stdin.isatty() and sys.stdout.isatty():
        editor = shlex.split(os.environ.get("EDITOR") or "vi", posix=os.name != "nt")
        subprocess.run([*editor, file], check=False)
    _reindex(session.settings)


@click.command("fix", cls=Command)
@dry_run_option
@pass_session
def fix_command(session: Session, dry_run: bool) -> None:
    """Pad dates, add a missing description, and drop stray white space."""
    settings = session.settings._replace(notes_root=_notes_folder(session.settings))
    fixed, refusals = fix_notes(NoteFolders(settings), dry_run)
    for place in fixed:
        _say(_shown(place.file))
    for refusal in refusals:
        notify(refusal)
    _say(f"{'Would fix' if dry_run else 'Fixed'} {len(fixed)} note{'s' * (len(fixed) != 1)}.")
    if fixed and not dry_run:
        _reindex(session.settings)


@click.command("sync", cls=Command)
@dry_run_option
@pass_session
def sync_command(session: Session, dry_run: bool) -> None:
    """Commit the vault's changes, and only those, then push."""
    root = _notes_folder(session.settings)
    changes = git.changes(root)
    for change in changes:
        _say(change)
    if not (changes or git.awaits_push(root)):
        _say("Nothing to sync.")
    elif dry_run:
        _say("Would commit and push." if changes else "Would push an earlier sync.")
    else:
        if changes:
            _say(f"Committed: {git.commit(root)}")
        git.push(root)
        _say("Pushed.")


@click.command("gap", cls=Command)
@click.argument("repo_path")
@json_option
@pass_session
def gap_command(session: Session, repo_path: str) -> None:
    """List a repository's modules, routes, schemas and scripts that no note covers."""
    repository = absolute(repo_path)
    surfaces = find_components(repository, session.settings.notes_root, warn=notify)
    if session.settings.notes_root:
        build(session.settings, automatic=True, embed=False)
    report = gap_report(repository, surfaces, session.vault.snapshot())
    if session.json:
        print_json(report)
    else:
        _say("\n".join(markdown_lines(report)))


def _notes_folder(settings: Settings) -> Path:
    """Run in the wrong place, a command must not rewrite or push the usual store's writeups."""
    folders = [source.path for source in effective_sources(settings) if source.mode == "notes"]
    if len(folders) != 1:
        raise BadInput("This command works on one folder of notes.", hint="Name it with --vault.")
    return Path(folders[0])


def _reindex(settings: Settings) -> None:
    """A store that was never built is left for its first reader to build."""
    if settings.store.current() and (obstacle := index_changes(settings)):
        notify(obstacle)


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _say(text: str) -> None:
    click.echo(printable(text))
