"""`vault doctor`: what is wrong with this installation, and how to put each thing right."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import print_json, styled
from fieldvault.cli.doctor import assistants, leftovers, shell, store
from fieldvault.cli.doctor.finding import Finding, Level, Subject, problem
from fieldvault.core.errors import VaultError
from fieldvault.core.terminal import printable
from fieldvault.schemas.settings import settings_file
from fieldvault.serve.failures import USER_ERRORS, explain

_CHECKS: tuple[tuple[str, Callable[[Subject], Iterable[Finding]]], ...] = (
    ("sources", store.check_sources),
    ("store", store.check_store),
    ("store", store.check_kept_data),
    ("model", store.check_model),
    ("mcp", assistants.check_servers),
    ("hooks", assistants.check_guard),
    ("hooks", assistants.check_note_hooks),
    ("secrets", assistants.check_protection),
    ("shell", shell.check_key),
    ("leftovers", leftovers.check),
)
_COLOURS: dict[Level, str] = {"ok": "green", "advice": "yellow", "problem": "red"}


@command("doctor")
def doctor_command(session: Session) -> None:
    """Check the installation, and give the fix for each fault.

    It changes nothing and uses no network. It exits with 1 if it finds a problem.
    """
    found = list(dict.fromkeys(_findings(session)))
    problems = sum(finding.level == "problem" for _, finding in found)
    if session.json:
        records = [{"area": area, **finding._asdict()} for area, finding in found]
        print_json({"ok": not problems, "findings": records})
    else:
        for area, finding in found:
            _show(area, finding)
        click.echo(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
    sys.exit(1 if problems else 0)


def _findings(session: Session) -> Iterator[tuple[str, Finding]]:
    called_as = click.get_current_context().find_root().info_name
    program = "fieldvault" if called_as == "fieldvault" else "vault"
    subject = Subject(None, Path.cwd(), program, session.location)
    try:
        subject = subject._replace(settings=session.settings)
    except USER_ERRORS as error:
        fix = f"Correct {settings_file()}. Until then the sources, store and model go unchecked."
        yield "settings", problem(explain(error), fix)
    for area, check in _CHECKS:
        try:
            for finding in check(subject):
                yield area, finding
        except VaultError as error:
            yield area, problem(error.message, error.hint or "Correct that, and run this again.")
        except OSError as error:
            yield area, problem(f"{explain(error)}.", "Check that path and its permissions.")
        except Exception as error:  # a damaged file can hold anything, and the rest must still run
            fix = f"If you did not edit its files, report it with the output of `{program} doctor`."
            yield area, problem(f"The check stopped at something unexpected: {error!r}.", fix)


def _show(area: str, finding: Finding) -> None:
    level = styled(f"{finding.level:8}", fg=_COLOURS[finding.level])
    click.echo(f"{level} {area:10} {printable(finding.message)}")
    if finding.fix:
        click.echo(f"{'':20}Fix: {printable(finding.fix)}")
