"""The notes subcommands, joined once as `vault notes` and once as `claude-code-vault`."""

from pathlib import Path

import click

from fieldvault import __version__
from fieldvault.cli.base import Group, Session, pass_session
from fieldvault.core.errors import BadInput, CandidateRejected
from fieldvault.core.terminal import notify
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

_USUAL_ROOT = "vault"
_READING = {
    "notes.search": "search semantic-search search-chunks search-with-context read-with-context",
    "notes.listing": "list export stats",
    "notes.lint": "lint",
}
_COMMANDS = _READING | {
    "notes.project": "index init add fix sync gap",
    "notes.write": "create write append replace move",
    "notes.save": "save",
    "notes.query_log": "query-log",
    "notes.hooks": "hook hooks",
    "notes.server": "mcp",
    "search.web": "serve",
}
_NEED_VECTORS = ("semantic-search", "search-chunks", "search-with-context")


class _NotesGroup(Group):
    """Takes `--vault` after the subcommand too."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        hoisted: list[str] = []
        others: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                others += [word, *words]
            elif word.startswith("--vault="):
                hoisted.append(word)
            elif word == "--vault" and (folder := next(words, None)) is not None:
                hoisted += [word, folder]
            else:
                others.append(word)
        return super().parse_args(ctx, [*hoisted, *others])


class _FreshVault(Vault):
    """Catches up with the files before a command's first read."""

    def __init__(self, settings: Settings, command: str) -> None:
        super().__init__(settings)
        self._command = command
        self._is_fresh = False

    def snapshot(self, revision: str | None = None) -> Snapshot:
        if not self._is_fresh:
            self._catch_up()
            self._is_fresh = True
        return super().snapshot(revision)

    def _catch_up(self) -> None:
        from fieldvault.pipeline.sources.watch import Held, build_latest

        require_root(self.settings)
        try:
            result = build_latest(self.settings, embed=self._command in _NEED_VECTORS)
        except (CandidateRejected, Held) as reason:
            # Lint's exit code vouches for the files, so an older snapshot will not do.
            if self._command == "lint" or not self.store.current():
                raise
            notify(f"Warning: the latest edits are not shown. {reason}")
            return
        for problem in result.report["errors"]:
            notify(f"Warning: skipped {problem}")


def require_root(settings: Settings) -> None:
    if settings.notes_root and not settings.notes_root.is_dir():
        raise BadInput(
            f"There is no notes folder at {settings.notes_root}.",
            hint="Name one with --vault or VAULT_DIR, or make one with `claude-code-vault init`.",
        )


def _use(session: Session, root: str | None) -> None:
    if root:
        session.location |= {"vault": root}
    name = click.get_current_context().invoked_subcommand or ""
    if name in " ".join(_READING.values()).split() and session.settings.notes_root:
        session.vault = _FreshVault(session.settings, name)


_vault_option = click.option("--vault", "root", metavar="DIR", help="The folder of notes.")


@click.group("claude-code-vault", cls=_NotesGroup, lazy=_COMMANDS)
@_vault_option
@click.version_option(__version__, "-V", "--version", message="%(version)s")
@pass_session
def launcher_command(session: Session, root: str | None) -> None:
    """Project notes for you and your assistant, in --vault, else VAULT_DIR, else ./vault."""
    _use(session, root or variable("VAULT_DIR") or _USUAL_ROOT)


@click.group("notes", cls=_NotesGroup, lazy=_COMMANDS)
@_vault_option
@pass_session
def notes_command(session: Session, root: str | None) -> None:
    """Read, follow, check and write linked notes.

    Works on the store that a flag or a variable names; else on ./vault, if it holds notes; else on
    the usual store.
    """
    variables = map(variable, ("VAULT_STORE", "VAULT_DB", "VAULT_DIR"))
    is_named = root or any(session.location.values()) or any(variables)
    _use(session, root if is_named or not any(Path(_USUAL_ROOT).rglob("*.md")) else _USUAL_ROOT)
