"""Our servers and hooks in the assistants' settings. What those name is looked for, never run."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from fieldvault.assistants.editor import read_section
from fieldvault.assistants.hooks import installed_guards, installed_hooks
from fieldvault.assistants.programs import NOTES_LAUNCHER, command_line, expanded, option_value
from fieldvault.assistants.project import PROJECT_FILE
from fieldvault.assistants.servers import SERVER_NAME
from fieldvault.assistants.table import Servers, mcp_clients
from fieldvault.cli.doctor.finding import Finding, Subject, advice, ok, problem
from fieldvault.core.errors import BadInput
from fieldvault.guard.hooks.protection import protections
from fieldvault.schemas.settings import absolute
from fieldvault.schemas.store import Store
from fieldvault.serve.failures import explain
from fieldvault.serve.picker.script import is_ours

_LAUNCHERS = (NOTES_LAUNCHER, "command-vault")
_OLD_SERVERS = (*_LAUNCHERS, "command-vault-mcp", "command_vault.server")


def check_servers(subject: Subject) -> Iterator[Finding]:
    clients = {name: client for name, client in mcp_clients().items() if client.is_found()}
    in_project = Servers(subject.project / PROJECT_FILE)
    yield from _servers(subject, "This project", in_project, subject.run("notes", "init"))
    for name, client in clients.items():
        fix = subject.run("mcp", "install", "--client", name)
        missing = advice(f"{client.title} does not have the server.", fix)
        assert client.servers
        yield from list(_servers(subject, client.title, client.servers, fix)) or [missing]
    if not clients:
        yield advice("No MCP client was found.", subject.run("mcp", "install", "--client", "NAME"))


def _servers(subject: Subject, title: str, servers: Servers, fix: str) -> Iterator[Finding]:
    try:
        entries = read_section(servers.file, servers.key)
    except (BadInput, OSError) as error:
        # Some clients allow comments, so the file may well work.
        message = error.message if isinstance(error, BadInput) else explain(error)
        yield advice(message, "Make it readable, without comments, or check it by eye.")
        return
    for name, entry in entries.items():
        where = f"{title}: `{name}` in {servers.file}"
        if finding := _server(subject, where, name, command_line(entry), fix):
            yield finding


def _server(subject: Subject, where: str, name: str, words: list[str], fix: str) -> Finding | None:
    """Judge one entry in a client's list of servers. None if it is somebody else's."""
    if not words:
        return ok(f"{where} is reached by its address.") if name == SERVER_NAME else None
    program = expanded(words[0])
    starts_vault = Path(program).stem in ("vault", "fieldvault") and "mcp" in words
    parts = [part for word in words for part in Path(word.partition("@")[0]).parts]
    old = [part for part in parts if part in _OLD_SERVERS]
    if not (name == SERVER_NAME or starts_vault or old):
        return None
    if name not in (SERVER_NAME, NOTES_LAUNCHER):
        fix = f"Delete that entry. {fix}"
    if "${" in program:  # a variable of the client's own
        return ok(f"{where}, whose program only the client can locate.")
    if not shutil.which(program):
        return problem(f"{where} starts {words[0]}, which is not there.", fix)
    if old and not starts_vault and not _starts_us(program):
        return advice(f"{where} seems to start the old {old[0]}.", fix)
    if (folder := option_value(words, "--store")) is not None:
        store = Store(absolute(folder))
        if subject.settings and store != subject.settings.store:
            if not store.pointer.exists():
                return problem(f"{where} serves {store.root}, where nothing is indexed.", fix)
            return advice(f"{where} serves another store, {store.root}.", fix)
    return ok(f"{where}.")


def _starts_us(program: str) -> bool:
    """Whether it is one of our launchers, or the Python that they are installed beside."""
    found = Path(shutil.which(program) or program)
    if found.stem.startswith("python"):
        return is_ours(str(found.with_name("fieldvault")))
    return found.stem in _LAUNCHERS and is_ours(program)


def check_guard(subject: Subject) -> Iterator[Finding]:
    found = list(installed_guards(subject.project))
    if not found:
        fix = subject.run("secret", "install")
        yield advice("No assistant has the secrets guard in this folder.", fix)
    for assistant, path, is_global, state in found:
        fix = subject.run(
            "secret", "install", "--assistant", assistant.name, *["--global"] * is_global
        )
        yield {
            "ours": ok(f"The secrets guard is in {path}."),
            "earlier": advice(f"The secrets guard in {path} is an earlier release's.", fix),
            "stale": problem(f"The secrets guard in {path} starts a program other than this.", fix),
            "old": problem(f"The secrets guard in {path} is VaultMCP's, or lacks hooks.", fix),
            "unreadable": advice(
                f"{path} is not plain JSON, so its hooks are unchecked.", f"Correct it. {fix}"
            ),
        }[state]


def check_protection(subject: Subject) -> Iterator[Finding]:
    """What the settings cannot show: whether each assistant calls the guard, and what it misses."""
    for protection in protections(subject.project):
        assistant = protection.assistant
        assert assistant.hooks
        if not protection.guards:
            fix = subject.run("secret", "install", "--assistant", assistant.name, "--global")
            yield advice(f"{assistant.title} has no guard in {assistant.hook_files(None)[0]}.", fix)
        elif file := protection.switched_off_in:
            assert assistant.hooks.off_switch
            fix = f"Take `{assistant.hooks.off_switch[1]}` out of that file."
            yield problem(f"{file} turns all of {assistant.title}'s hooks off.", fix)
        elif protection.is_proven:
            yield ok(f"{protection.calls()} {protection.limits()}")
        else:
            fix = f"Restart it and send a prompt. {assistant.hooks.approval}".rstrip()
            yield advice(f"{protection.calls()} {protection.limits()}", fix)
        if records := assistant.session_records():
            message = f"{assistant.title}'s own files may hold secrets, even with the guard."
            yield advice(message, subject.run("secret", "scan", *records))


def check_note_hooks(subject: Subject) -> Iterator[Finding]:
    for hook in installed_hooks(subject.project):
        fix = subject.run("notes", "hooks", "install", "--scope", hook.scope)
        if hook.outdated:
            message = f"A notes hook in {hook.file} runs an npm script, or a program that is gone."
            yield problem(message, fix)
        elif hook.unseen:
            message = f"A notes hook in {hook.file} is wired for an earlier Claude Code."
            yield advice(message, fix)
        else:
            yield ok(f"Notes hooks are in {hook.file}.")
