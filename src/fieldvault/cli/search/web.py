"""`vault web` and `claude-code-vault serve`: the page, joined to the pipeline."""

import threading
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.core.terminal import notify
from fieldvault.schemas.settings import Settings
from fieldvault.serve.failures import USER_ERRORS, explain, for_store
from fieldvault.serve.tools import toolsets

if TYPE_CHECKING:
    from fieldvault.pipeline.sources.watch import Follower
    from fieldvault.serve.web.app import Builder

DEFAULT_PORT = 4001
_embedding = threading.Lock()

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
    _serve(session.settings, "web", port, opens, allow_write, follows=False)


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
    _serve(session.settings, "notes serve", port, opens, may_build, follows=has_folder)


def _serve(
    settings: Settings, name: str, port: int, opens: bool, may_build: bool, *, follows: bool
) -> None:
    from fieldvault.pipeline.sources.watch import exit_now
    from fieldvault.serve.web.app import make_app
    from fieldvault.serve.web.server import address_of, listen, make_server

    may_build = may_build and not toolsets.is_read_only()
    with listen(port) as bound:
        builder = builder_of(settings, may_build, _follow(settings) if follows else None)
        writing = " --allow-write" if may_build else " --read-only" if follows else ""
        app = make_app(settings, builder, f"{name} --port {bound.getsockname()[1]}{writing}")
        notify(f"Serving at {address_of(bound)}")
        if opens:
            click.launch(address_of(bound))
        with suppress(KeyboardInterrupt):
            make_server(app).run([bound])
    if follows or may_build:
        exit_now()


def builder_of(
    settings: Settings, may_build: bool, follower: "Follower | None" = None
) -> "Builder":
    """Return what the page may ask of the pipeline."""
    from fieldvault.serve.web.app import Builder

    reindex = partial(_reindex, settings, follower) if may_build else None
    return Builder(reindex, partial(_troubles, settings, follower))


def _follow(settings: Settings) -> "Follower":
    """Build now and after each edit."""
    from fieldvault.cli.notes.group import require_root
    from fieldvault.cli.notes.server import report_followed
    from fieldvault.pipeline.sources.watch import Follower

    require_root(settings)
    follower = Follower(settings, report_followed)
    follower.wait_for_keywords()
    return follower


def _troubles(settings: Settings, follower: "Follower | None") -> list[dict[str, Any]]:
    from fieldvault.pipeline.store.health import Trouble, troubles

    found = troubles(settings)
    if follower:  # which is about to index whatever is stale, unless it has failed
        found = [trouble for trouble in found if trouble.topic != "stale"]
        is_told = any(trouble.is_fault or trouble.topic == "held" for trouble in found)
        if (problem := follower.problem) and not is_told:
            found.insert(0, Trouble("failed", for_store(settings, explain(problem)), ""))
    return [trouble._asdict() | {"isFault": trouble.is_fault} for trouble in found]


def _reindex(settings: Settings, follower: "Follower | None") -> dict[str, Any]:
    """Build as far as the keyword snapshot. Its vectors follow without keeping the page waiting."""
    from fieldvault.cli.store.index import build_summary
    from fieldvault.pipeline.sources.watch import build_latest
    from fieldvault.serve.notes.records import timestamp

    result = build_latest(settings, embed=False)
    if settings.values["embedding.enabled"] and not follower:
        threading.Thread(target=_embed, args=(settings,), daemon=True).start()
    return {
        "totalNotes": result.manifest["counts"]["documents"],
        "lastIndexed": timestamp(datetime.now(UTC)),
        "summary": [for_store(settings, line) for line in build_summary(result)],
    }


def _embed(settings: Settings) -> None:
    from fieldvault.pipeline.sources.watch import build_latest

    with _embedding:
        try:
            build_latest(settings, embed=True)
        except USER_ERRORS as error:
            notify(f"Not embedded: {explain(error)}")
