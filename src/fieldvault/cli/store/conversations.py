"""`vault conversations`. Each command imports what it needs, so that a listing loads no reader."""

from collections.abc import Iterator
from typing import Any

import click

from fieldvault.cli.base import Group, Session, command
from fieldvault.cli.console import counted, report, table
from fieldvault.core.terminal import notify

_LEFT_OUT = {
    "turns_excluded": ("turn", "Left out {}, in excluded projects."),
    "unknown_rows": ("row", "Passed over {} of an unknown type."),
    "damaged_rows": ("row", "Passed over {} with damaged JSON."),
    "unfinished_lines": ("unfinished line", "The next build will read {}."),
}
_confirm = click.option("--confirm", is_flag=True, help="Delete, which cannot be undone.")


@click.group("conversations", cls=Group)
def conversations_command() -> None:
    """Index, list and forget your assistants' conversations."""


@command("index", conversations_command)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
def index(session: Session, paths: tuple[str, ...]) -> None:
    """Index transcripts, or folders of them. Later builds follow them.

    With no PATH, those of Claude Code, Codex and Gemini CLI are found.
    """
    from fieldvault.pipeline.sources.conversations.managing import index_conversations

    result = index_conversations(session.settings, paths)
    held = (counted(result[f"{noun}s"], noun) for noun in ("conversation", "turn", "command"))
    report(session, result, ["Indexed {}, with {} and {}.".format(*held)])
    if not session.json:
        for sentence in _shortfalls(result):
            notify(sentence)


def _shortfalls(result: dict[str, Any]) -> Iterator[str]:
    yield from (f"Skipped {file['path']}: {file['reason']}." for file in result["skipped"])
    for key, (noun, sentence) in _LEFT_OUT.items():
        if result[key]:
            yield sentence.format(counted(result[key], noun))
    if deleted := result["snapshots_deleted"]:
        yield f"Deleted {counted(len(deleted), 'snapshot')} that held text which is now hidden."
    if result["notice"]:
        yield result["notice"]


@command("list", conversations_command)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 1_000_000), default=50, help="The most to list."
)
def list_(session: Session, limit: int) -> None:
    """List conversations, the one last active first."""
    from fieldvault.serve.conversations.reading import conversations

    found = conversations(session.vault.snapshot(), limit + 1)
    listed = found[:limit]
    rows = (
        one | {"ended": (one["ended"] or "")[:10], "project": one["project"] or ""}
        for one in listed
    )
    columns = {"Date": "ended", "Reference": "reference", "Client": "client", "Project": "project"}
    lines = table(columns | {"Title": "title"}, rows)
    report(session, listed, lines, "None is indexed. Run `vault conversations index`.")
    if len(found) > limit:
        notify("There are more. Raise --limit to see them.")


@command("forget", conversations_command)
@click.argument("names", nargs=-1, required=True, metavar="REFERENCE...")
@_confirm
def forget(session: Session, names: tuple[str, ...], confirm: bool) -> None:
    """Forget conversations for good, and delete every snapshot that holds them.

    Name each by its reference, the reference or number of a hit in it, or its transcript's path.
    """
    from fieldvault.cli.search.last_hits import hit_named, is_hit_number
    from fieldvault.pipeline.sources.conversations import managing

    named = [hit_named(session, name).reference if is_hit_number(name) else name for name in names]
    result = managing.forget(session.settings, named, confirm=confirm)
    report(session, result, _deletions(result))
    notify(managing.BEYOND_REACH if confirm else "Nothing was changed. Add --confirm to do this.")


@command("exclude", conversations_command)
@click.argument("folder")
@_confirm
def exclude(session: Session, folder: str, confirm: bool) -> None:
    """Leave out a project's conversations. With --confirm, delete those already kept."""
    from fieldvault.pipeline.sources.conversations import managing

    result = managing.exclude(session.settings, folder, confirm=confirm)
    added = f"Excluded {result['excluded']}, in {session.settings.file}."
    report(session, result, [added, *_deletions(result)])
    if result["conversations"]:
        hidden = "They are no longer searched, but are still kept. Add --confirm to delete them."
        notify(managing.BEYOND_REACH if confirm else hidden)


def _deletions(result: dict[str, Any]) -> Iterator[str]:
    done = "deleted" if result["applied"] else "to delete"
    yield from (f"{done}: {one['reference']}  {one['path']}" for one in result["conversations"])
    yield from (f"snapshot deleted: {name}" for name in result["snapshots_deleted"])


@command("clear", conversations_command)
@_confirm
def clear(session: Session, confirm: bool) -> None:
    """Forget all conversations, delete the snapshots that hold any, and stop following."""
    if not confirm:
        raise click.UsageError("Add --confirm. This deletes snapshots and cannot be undone.")
    from fieldvault.pipeline.sources.conversations import managing

    result = managing.clear(session.settings)
    report(session, result, [f"Deleted {counted(result['deleted'], 'conversation')}."])
    notify(managing.BEYOND_REACH)
