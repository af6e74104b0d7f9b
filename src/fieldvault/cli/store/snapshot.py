"""`vault snapshot`: inspect, compare, ship and bring back."""

import tempfile
from pathlib import Path
from typing import Any

import click

from fieldvault.cli.base import Group, Session, command
from fieldvault.cli.console import report
from fieldvault.core.errors import BadInput, CandidateRejected, VaultError
from fieldvault.core.terminal import notify
from fieldvault.pipeline.gate import NEVER_FORCED
from fieldvault.pipeline.store import archive, promotion, retention
from fieldvault.pipeline.store.joined import one_database
from fieldvault.pipeline.store.lock import build_lock
from fieldvault.pipeline.store.repair import changing
from fieldvault.schemas.settings import absolute
from fieldvault.schemas.store import Store
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.compare import describe, describe_all, difference, find_snapshot

_MARKS = {"added": "+", "changed": "~", "removed": "-"}
_STATES = ("current", "held", "pinned", "rejected")


@click.group("snapshot", cls=Group)
def snapshot_command() -> None:
    """Inspect, compare, ship and bring back snapshots.

    NAME is a snapshot's name, its number, or the start of its revision.
    """


def _summary(entry: dict[str, Any]) -> str:
    counts = entry["counts"]
    states = ", ".join(state for state in _STATES if entry[state])
    return (
        f"{entry['name']:<18} {entry['built_at']}  {counts['documents']:>7,} documents "
        f"{counts['commands']:>8,} commands  {'hybrid ' if entry['model'] else 'keyword'}  {states}"
    ).rstrip()


@command("list", snapshot_command)
def list_snapshots(session: Session) -> None:
    """List the retained snapshots, newest first, and the rejected candidates."""
    store = session.settings.store
    entries = describe_all(store)
    for name in sorted({*store.snapshot_names()} - {entry["name"] for entry in entries}):
        notify(f"Snapshot {name} cannot be read; `vault snapshot verify {name}` says why.")
    report(session, entries, map(_summary, entries) if entries else ["No snapshots yet."])


@command("show", snapshot_command)
@click.argument("name", required=False)
def show(session: Session, name: str | None) -> None:
    """Show a snapshot's manifest and gate report; by default, the current one's."""
    store = session.settings.store
    folder = find_snapshot(store, name)
    entry = describe(store, folder) | one_database(store, folder)
    facts = ("revision", "format", "model", "database", "database_bytes", "database_sha256")
    lines = [f"{fact + ':':<17}{entry[fact]}" for fact in facts]
    lines += [
        f"{check['check'] + ':':<17}{'passed' if check['passed'] else 'FAILED'}. {check['summary']}"
        for check in entry["gate"]
    ]
    report(session, entry, [_summary(entry), *lines])


@command("diff", snapshot_command)
@click.argument("old", required=False)
@click.argument("new", required=False)
def diff(session: Session, old: str | None, new: str | None) -> None:
    """Name the documents and commands added, changed and removed.

    NEW is by default the current snapshot, and OLD the one that a rollback would lead to.
    """
    store = session.settings.store
    later = Snapshot(find_snapshot(store, new))
    changes = difference(Snapshot(find_snapshot(store, old or promotion.previous(store))), later)
    lines = [f"From {changes['from']} to {changes['to']}"]
    for kind, mark in _MARKS.items():
        lines += [f"{mark} {path}" for path in changes["documents"][kind]]
    for kind, mark in _MARKS.items():
        for row in changes["commands"][kind]:
            lines.append(f"{mark} {row['path']}:{row['line']}  {row['command']}")
            lines += [f"    was: {row['was']}"] if kind == "changed" else []
    if changes["history"]["before"] != changes["history"]["after"]:
        lines.append("History: {before:,} commands, then {after:,}".format(**changes["history"]))
    report(session, changes, lines)


def _sound(folder: Path) -> Path:
    if faults := archive.verify(folder):
        raise VaultError(
            f"Snapshot {folder.name} is damaged. {' '.join(faults)}",
            hint="Use another one from `vault snapshot list`, or run `vault index --rebuild`.",
        )
    return folder


@command("verify", snapshot_command)
@click.argument("name", required=False, metavar="[NAME|FILE]")
def verify(session: Session, name: str | None) -> None:
    """Check every byte of a snapshot, or of an exported file."""
    if name and absolute(name).is_file():
        with tempfile.TemporaryDirectory() as folder:
            archive.unpack(absolute(name), Path(folder))
    else:
        name = _sound(find_snapshot(session.settings.store, name)).name
    report(session, {"name": name, "ok": True}, [f"{name} is sound."])


def _serving(session: Session, name: str, remark: str = "") -> None:
    store = session.settings.store
    report(session, describe(store, store.snapshots / name), [f"Serving snapshot {name}.{remark}"])


@command("promote", snapshot_command)
@click.argument("name", required=False)
@click.option(
    "--force", is_flag=True, help="Accept a rejected candidate, if sound and secret-free."
)
def promote(session: Session, name: str | None, force: bool) -> None:
    """Serve a snapshot, by default the newest, and end a rollback's hold."""
    store = session.settings.store
    with build_lock(store):
        folder = _sound(find_snapshot(store, name or promotion.newest(store, rejected_too=force)))
        name = (
            _overruled(store, folder, force) if folder.parent == store.candidates else folder.name
        )
        promotion.promote(store, name)
    _serving(session, name)


def _overruled(store: Store, folder: Path, force: bool) -> str:
    entry = describe(store, folder)
    failed = [check["check"] for check in entry["gate"] if not check["passed"]]
    can_be_forced = not set(failed) & set(NEVER_FORCED)
    if not (force and can_be_forced):
        hint = "Add --force to serve it all the same." if can_be_forced else "It cannot be forced."
        raise CandidateRejected(f"{folder.name} failed the gate: {', '.join(failed)}.", hint)
    return promotion.overrule(store, folder)


def _admitted(store: Store, name: str | None) -> str:
    folder = find_snapshot(store, name)
    if folder.parent == store.candidates:
        raise BadInput(f"{folder.name} failed the gate.", "See `vault snapshot promote --force`.")
    return folder.name


@command("rollback", snapshot_command)
@click.argument("name", required=False)
def rollback(session: Session, name: str | None) -> None:
    """Serve the previous snapshot, or NAME, until you run `index` or `promote`."""
    store = session.settings.store
    with build_lock(store):
        name = _admitted(store, name or promotion.previous(store))
        promotion.roll_back(store, _sound(store.snapshots / name).name)
    _serving(session, name, " No automatic build replaces it; `vault index` does.")


@command("pin", snapshot_command)
@click.argument("name", required=False)
@click.option("--remove", "--unpin", "unpin", is_flag=True, help="Let it be collected again.")
def pin(session: Session, name: str | None, unpin: bool) -> None:
    """Keep a snapshot, by default the current one, from being collected."""
    store = session.settings.store
    with build_lock(store):
        name = _admitted(store, name)
        retention.set_pinned(store, name, not unpin)
    said = f"Snapshot {name} is {'no longer ' if unpin else ''}pinned."
    report(session, describe(store, store.snapshots / name), [said])


@command("gc", snapshot_command)
@click.option("--keep", type=click.IntRange(1), help="In place of snapshots.keep.")
def gc(session: Session, keep: int | None) -> None:
    """Delete old snapshots, rejected candidates and parsed intermediates."""
    store = session.settings.store
    with changing(session.settings):  # a snapshot may hold the only copy of lost kept data
        retention.sweep(store, keep_rejected=0)
        retention.trim_batches(store, wanted=set(), spare=0)
        deleted = retention.collect(store, keep or session.settings.values["snapshots.keep"])
    report(session, {"deleted": deleted}, [f"Deleted: {', '.join(deleted) or 'no snapshot'}."])


@command("export", snapshot_command)
@click.argument("words", nargs=-1, metavar="[NAME] FILE")
@click.option("-o", "--output", metavar="FILE", help="Another way to name FILE.")
@click.option("--conversations", is_flag=True, help="Include the conversations.")
def export(
    session: Session, words: tuple[str, ...], output: str | None, conversations: bool
) -> None:
    """Write a snapshot as one file, which another machine can verify and serve."""
    words += (output,) if output else ()
    if len(words) not in (1, 2):
        raise click.UsageError("Name the file to write, after the snapshot if not the current one.")
    store, file = session.settings.store, absolute(words[-1])
    name = _admitted(store, words[0] if len(words) == 2 else None)
    archive.export(_sound(store.snapshots / name), file, conversations=conversations)
    entry = describe(store, store.snapshots / name) | {"file": str(file)}
    report(session, entry, [f"Exported snapshot {name} to {file}."])


@command("import", snapshot_command)
@click.argument("file")
@click.option("--no-promote", is_flag=True, help="Add it to the store without serving it.")
def import_(session: Session, file: str, no_promote: bool) -> None:
    """Verify an exported snapshot, and serve it."""
    store = session.settings.store
    name = archive.import_snapshot(session.settings, absolute(file), promote=not no_promote)
    said = f"{'Imported' if no_promote else 'Serving'} snapshot {name}."
    report(session, describe(store, store.snapshots / name), [said])
