"""What Command Vault, claude-code-vault and VaultMCP leave behind."""

import os
import shutil
from collections.abc import Iterator
from importlib.metadata import distributions

from fieldvault.cli.doctor.finding import Finding, Subject, advice, ok, problem
from fieldvault.schemas.legacy import imported_databases, old_database
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import NOTES_STORE, read_json
from fieldvault.serve.picker.script import is_ours

_RIVALS = {
    "vault": "If it is Command Vault's, uninstall command-vault-mcp. If not, call us `fieldvault`.",
    "command-vault": "Uninstall command-vault-mcp.",
    "claude-code-vault": "Run `npm uninstall -g claude-code-vault`.",
    "vaultmcp": "Delete it, without running its `lock`, which can destroy your key.",
}


def check(subject: Subject) -> Iterator[Finding]:
    found = [*_programs(), *_caches(subject)]
    if subject.settings:
        found += _databases(subject, subject.settings)
    yield from found or [ok("None of Command Vault, claude-code-vault or VaultMCP.")]


def _programs() -> Iterator[Finding]:
    for name, fix in _RIVALS.items():
        if (found := shutil.which(name)) and not is_ours(name):
            yield advice(f"`{name}` starts {found}, which is not from this installation.", fix)
    if any(distributions(name="command-vault-mcp")):
        yield problem(
            "Command Vault is installed in this environment, and the two overwrite each other.",
            "Uninstall command-vault-mcp, then install Fieldvault again.",
        )


def _caches(subject: Subject) -> Iterator[Finding]:
    notes = subject.settings.notes_root if subject.settings else None
    for folder in filter(None, (subject.project, subject.project / "vault", notes)):
        if os.path.isfile(file := folder / NOTES_STORE / "embeddings-v2.db"):
            yield advice(f"{file} is claude-code-vault's cache, which nothing reads.", "Delete it.")


def _databases(subject: Subject, settings: Settings) -> Iterator[Finding]:
    if waiting := old_database(settings):
        yield advice(f"Command Vault's {waiting} is not taken over yet.", subject.run("index"))
    for file in filter(os.path.isfile, read_json(imported_databases(settings.store), [])):
        yield advice(
            f"Command Vault's {file} is taken over, and still holds history unredacted.",
            "Delete it once you are sure that you will not go back.",
        )
