"""`vault setup`: show the steps, ask, and take them."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import from_home, print_json, styled
from fieldvault.cli.secret.assistants import finish_install
from fieldvault.cli.setup import steps as find
from fieldvault.cli.setup.steps import Step
from fieldvault.cli.store.index import announce_keywords, summarise_build
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify
from fieldvault.pipeline.build import build
from fieldvault.schemas.settings import absolute
from fieldvault.serve.failures import USER_ERRORS, explain

_MARKS = {
    "planned": ("+", "yellow"),
    "in place": ("=", "green"),
    "done": ("✓", "green"),
    "declined": ("-", None),
    "failed": ("!", "red"),
}


@command("setup")
@click.argument("folders", nargs=-1, metavar="[DIR]...")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do all of it without asking.")
@click.option("--remove", is_flag=True, help="Take us out of the assistants and the shell again.")
def setup_command(
    session: Session, folders: tuple[str, ...], dry_run: bool, yes: bool, remove: bool
) -> None:
    """Find and connect your notes, history, assistants and shell.

    It shows what it would change, and asks first. Running it again changes nothing. DIR names a
    folder of notes, in place of those that it would find.
    """
    if remove and folders:
        raise click.UsageError("--remove takes no folder. See `vault sources remove`.")
    steps = [*_steps(session, [*map(absolute, folders)], remove)]
    is_planned = any(step.state == "planned" for step in steps)
    for step in steps:
        click.echo(_line(step), err=session.json)
    if not (remove or any(step.area == "Notes" for step in steps)):
        notify("No folder of notes was found. Name one with `vault setup DIR`.")
    if not is_planned or dry_run:
        notify("Nothing was changed." if is_planned else "There is nothing to change.")
    else:
        with redirect_stdout(sys.stderr if session.json else sys.stdout):
            steps = [*map(_taken, steps if yes else _agreed(steps))]
            _finish(session, steps, remove)
    if session.json:
        keys = ("area", "action", "path", "state", "remark")
        print_json([{key: str(getattr(step, key)) for key in keys} for step in steps])
    sys.exit(int(any(step.state == "failed" for step in steps)))


def _steps(session: Session, folders: Sequence[Path], remove: bool) -> Iterator[Step]:
    if not remove:
        yield from find.note_steps(session.settings, folders)
        yield from find.history_steps(session.settings)
        yield from find.conversation_steps(session.settings)
    yield from find.assistant_steps(session.settings, remove)
    yield from find.shell_steps(session, remove)


def _line(step: Step) -> str:
    mark, colour = _MARKS[step.state]
    what = styled(f"{step.area:15}{step.action:27}", dim=step.state == "in place")
    remark = f"\n{'':17}{styled(step.remark)}" if step.remark else ""
    return f"{styled(mark, fg=colour)} {what} {styled(from_home(step.path), fg='cyan')}{remark}"


def _agreed(steps: list[Step]) -> list[Step]:
    """Return the steps, with those that the user turns down marked so."""
    try:
        choices = click.Choice(["y", "n", "c", "yes", "no"], case_sensitive=False)
        question = "\nDo this? (y)es, (n)o, or (c)hoose"
        answer = click.prompt(question, type=choices, default="n", show_choices=False)[0]
        return [
            step
            if step.state != "planned"
            or answer == "y"
            or (answer == "c" and click.confirm(_line(step._replace(remark="")), default=True))
            else step._replace(state="declined")
            for step in steps
        ]
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise BadInput("Nothing was changed: there is nobody to ask.", "Add --yes.") from None


def _taken(step: Step) -> Step:
    """Take a planned step and show how it went. Its failure does not stop the others."""
    if step.state != "planned":
        return step
    try:
        step.run()
        step = step._replace(state="done")
    except USER_ERRORS as error:
        step = step._replace(state="failed", remark=explain(error))
    click.echo(_line(step))
    return step


def _finish(session: Session, steps: list[Step], remove: bool) -> None:
    settings, done = session.settings, [step for step in steps if step.state == "done"]
    if not done:
        return notify("Nothing was changed.")
    if remove:
        return notify(f"Your notes, your secrets and the index in {settings.store.root} stay.")
    if guarded := [step.guards for step in done if step.guards]:
        finish_install(guarded)
    # Last, since embedding is slow, and may be interrupted without harm.
    if any(step.area in find.SOURCES for step in done):
        summarise_build(build(settings, on_keywords=announce_keywords))
    if any(step.area not in find.SOURCES for step in done):
        notify("Open a new shell, and restart your assistants.")
    return notify("Now ask it something: vault find how do I ...")
