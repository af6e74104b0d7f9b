"""`vault web` and `claude-code-vault serve`: the page, joined to the pipeline."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.core.terminal import notify
from fieldvault.schemas.settings import Settings
from fieldvault.serve.tools import toolsets

DEFAULT_PORT = 4001

_port_option = partial(
    click.option,
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="N",
    show_default=True,
    help="The port to listen on; 0 takes any that is free.",
)
_open_option = click.option("--open", "opens", is_flag=True, help="Open the page in a browser.")


@command("web", json=False)
@_port_option()
@_open_option
@click.option("--allow-write", is_flag=True, help="Let the page ask for a new index.")
def web_command(session: Session, port: int, opens: bool, allow_write: bool) -> None:
    """Search and read in a browser.

    Only this machine can reach the page.
    """
    _serve(session.settings, port, opens, allow_write, follows=False)


@command("serve", json=False)
@_port_option(envvar="PORT", show_envvar=True)
@_open_option
@click.option(
    "--allow-write/--read-only",
    default=None,
    help="Let the page ask for a new index. It may for a notes folder, and not for other stores.",
)
def serve_command(session: Session, port: int, opens: bool, allow_write: bool | None) -> None:
    """Search and read the notes in a browser, which follows your edits."""
    has_folder = session.settings.notes_root is not None
    may_build = has_folder if allow_write is None else allow_write
    _serve(session.settings, port, opens, may_build, follows=has_folder)


def _serve(settings: Settings, port: int, opens: bool, may_build: bool, *, follows: bool) -> None:
    from fieldvault.serve.web.app import Builder, make_app
    from fieldvault.serve.web.server import address_of, listen, make_server

    with listen(port) as bound:
        builder = Builder(problem=_follow(settings)) if follows else Builder()
        if may_build and not toolsets.is_read_only():
            builder = builder._replace(reindex=partial(reindex, settings))
        notify(f"Serving at {address_of(bound)}")
        if opens:
            click.launch(address_of(bound))
        with suppress(KeyboardInterrupt):
            make_server(make_app(settings, builder)).run([bound])
    if follows:
        from fieldvault.pipeline.sources.watch import exit_now

        exit_now()


def _follow(settings: Settings) -> Callable[[], Exception | None]:
    """Build now and after each edit. The result tells why the last build failed, if it did."""
    from fieldvault.cli.notes.group import require_root
    from fieldvault.cli.notes.server import report_followed
    from fieldvault.pipeline.sources.watch import Follower

    require_root(settings)
    follower = Follower(settings, report_followed)
    follower.wait_for_keywords()
    return lambda: follower.problem


def reindex(settings: Settings) -> dict[str, Any]:
    from fieldvault.pipeline.sources.watch import build_latest
    from fieldvault.serve.notes.records import timestamp

    result = build_latest(settings, embed=False)
    return {
        "totalNotes": result.manifest["counts"]["documents"],
        "lastIndexed": timestamp(datetime.now(UTC)),
    }
