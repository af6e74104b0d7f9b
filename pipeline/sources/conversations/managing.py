"""`vault conversations index`, `forget`, `exclude` and `clear`.

Text leaves kept conversations first, in a transaction that notes that a purge of the snapshots is
owed. Any of these commands then finishes a purge that was interrupted.
"""

import json
import time
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import apsw

from fieldvault.assistants.editor import read_settings, section, write_settings
from fieldvault.core.errors import BadInput, NoSnapshot, NotFound, VaultError
from fieldvault.pipeline.build import build, republish
from fieldvault.pipeline.embed.cache import forget_vectors
from fieldvault.pipeline.sources.conversations import digest, kept, take_in
from fieldvault.pipeline.sources.conversations.following import (
    Exclusions,
    Following,
    Place,
    places_at,
    stamps,
    usual_places,
)
from fieldvault.pipeline.sources.conversations.kept import FORGOTTEN
from fieldvault.pipeline.sources.kept import PURGE_OWED
from fieldvault.pipeline.store.purge import holders, purge
from fieldvault.pipeline.store.repair import changing
from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.serve.conversations.reading import conversation_of
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference, reference

BEYOND_REACH = (
    "The assistants' own transcripts, exported snapshots and backups were not changed,"
    " and may still hold the text."
)
_TEXTS = "SELECT text FROM turns WHERE ? OR conversation IN (SELECT value FROM json_each(?))"
_COUNTS = (
    *("files_read", "turns_read", "turns_excluded"),
    *("unknown_rows", "damaged_rows", "unfinished_lines"),
)


def index_conversations(settings: Settings, paths: Sequence[str | Path] = ()) -> dict[str, Any]:
    """Follow these transcripts and folders, or those of every assistant, and build a snapshot."""
    started, store = time.monotonic(), settings.store
    places = [place for path in paths for place in places_at(path)] if paths else usual_places()
    found = stamps(places)
    if not found and (paths or not digest(settings)):
        looked = ", ".join(dict.fromkeys(root for root, _ in places))
        raise BadInput(
            f"No transcript was found in {looked}.",
            "Name a `.jsonl` file of Claude Code, Codex or Gemini CLI, or a folder of them.",
        )
    with changing(settings):
        before = Following.of(store)
        follow(settings, places)
        tally = take_in(settings, retry=found)
        if found and found.keys() <= tally.skipped.keys():
            before.save(store)
            take_in(settings)  # which notes the places again
            path = next(iter(found))
            raise BadInput(f"{path} cannot be read: {tally.skipped[path]}.", "Nothing was indexed.")
        deleted = _purge(settings)
    if store.current() or digest(settings):
        build(settings)
    with kept.opened(store) as conversations:
        clients = "SELECT client, count(*) FROM conversations GROUP BY 1"
        by_client = dict(conversations.db.execute(clients))
        totals = "SELECT count(*) FILTER (WHERE role != 'command'), count(*) FROM turns"
        said, turns = conversations.db.execute(totals).get
    return {
        "conversations": sum(by_client.values()),
        "clients": by_client,
        "turns": said,
        "commands": turns - said,
        "files": len(found),
        **{name: tally.counts[name] for name in _COUNTS},
        "skipped": [{"path": path, "reason": why} for path, why in tally.skipped.items()],
        "snapshots_deleted": deleted,
        "notice": tally.notice or None,
        "duration_seconds": round(time.monotonic() - started, 2),
    }


def follow(settings: Settings, places: Sequence[Place]) -> None:
    """Have the next build, and each after it, read the transcripts in these places."""
    with changing(settings):
        following = Following.of(settings.store)
        added = [*dict.fromkeys([*following.places, *places])]
        following._replace(places=added).save(settings.store)


def forget(settings: Settings, names: Sequence[str], *, confirm: bool) -> dict[str, Any]:
    """Forget the conversations that references or transcripts' paths name, and all that is added
    to them later. Without `confirm`, only say which they are."""
    store = settings.store
    with changing(settings):
        with kept.opened(store) as conversations:
            ids = {id_ for name in names for id_ in _named(settings, conversations, name)}
            result = _preview(conversations, ids, confirm)
            if confirm:
                following = Following.of(store)
                following._replace(forgotten=sorted({*following.forgotten, *ids})).save(store)
                with conversations.changing():
                    conversations.delete(ids)
                    conversations.enlist(FORGOTTEN, ids)
                    conversations.enlist(PURGE_OWED, ids)
        return result | {"snapshots_deleted": _purge(settings) if confirm else []}


def exclude(settings: Settings, folder: str | Path, *, confirm: bool) -> dict[str, Any]:
    """Never read a project's conversations. With `confirm`, delete those already kept."""
    project = str(absolute(folder))
    if project not in Exclusions(settings):
        excluded = [*settings.values["conversations.exclude"], project]
        stated = read_settings(settings.file)
        table = section(settings.file, stated, "conversations") | {"exclude": excluded}
        write_settings(settings.file, stated | {"conversations": table})
        settings = settings.overriding({"conversations.exclude": excluded})
    exclusions = Exclusions(settings)
    with changing(settings):
        with kept.opened(settings.store) as conversations:
            db = conversations.db
            db.create_scalar_function("is_excluded", lambda *cwd: cwd[0] in exclusions, 1)
            whole = {one.id for one in conversations.conversations("is_excluded(project)")}
            in_part = "SELECT DISTINCT conversation FROM turns WHERE is_excluded(cwd)"
            ids = whole | {id_ for (id_,) in db.execute(in_part)}
            result = _preview(conversations, ids, confirm)
            if confirm:
                with conversations.changing():
                    db.execute("DELETE FROM turns WHERE is_excluded(cwd)")
                    conversations.delete(whole)
                    for remainder in _among(conversations, ids):
                        conversations.save(remainder)
                    conversations.enlist(PURGE_OWED, ids)
                    # So that they are read again, should the project be let back in.
                    db.execute(
                        "UPDATE files SET exclusions = ?"
                        " WHERE conversation IN (SELECT value FROM json_each(?))",
                        (exclusions.digest, json.dumps([*ids])),
                    )
        deleted = _purge(settings) if confirm else []
        if ids and not confirm and settings.store.current():
            republish(settings, waived=["shrink"], anew=[CONVERSATION.loader])
    return {"excluded": project, **result, "snapshots_deleted": deleted}


def clear(settings: Settings) -> dict[str, Any]:
    """Forget every conversation, and follow no transcript until asked again."""
    store = settings.store
    with changing(settings):
        Following.of(store)._replace(places=[]).save(store)
        with kept.opened(store) as conversations, conversations.changing():
            ids = [conversation.id for conversation in conversations.conversations()]
            conversations.delete(ids)
            conversations.db.execute(
                "DELETE FROM files; DELETE FROM meta WHERE key IN ('stamps', 'places')"
            )
            conversations.enlist(PURGE_OWED, ids)
        return {"deleted": len(ids), "snapshots_deleted": _purge(settings, everything=True)}


def _named(settings: Settings, conversations: kept.KeptConversations, name: str) -> list[int]:
    if name.startswith(f"{CONVERSATION.reference}:") or name.isdecimal():
        id_ = parse_reference(f"{CONVERSATION.reference}:{name.rpartition(':')[2]}").id
        if id_ in conversations.listed(PURGE_OWED) or conversations.conversations("id = ?", id_):
            return [id_]
        with suppress(NoSnapshot):
            return [conversation_of(Vault(settings).snapshot(), id_)]
    elif name and (
        found := conversations.conversations(
            "path = ?", str(absolute(name)).encode(errors="ignore").decode()
        )
    ):
        return [conversation.id for conversation in found]
    elif conversations.listed(PURGE_OWED):
        return []  # an interrupted run took its path, and this one finishes that
    raise NotFound(
        f"No conversation is known as {name[:200]}.",
        "Give a reference or a path from `vault conversations list`. Nothing was changed.",
    )


def _among(conversations: kept.KeptConversations, ids: Collection[int]) -> list[kept.Conversation]:
    return conversations.conversations("id IN (SELECT value FROM json_each(?))", json.dumps([*ids]))


def _preview(conversations: kept.KeptConversations, ids: set[int], confirm: bool) -> dict[str, Any]:
    listed = [
        {"reference": reference(CONVERSATION.reference, one.id), "path": one.path}
        for one in _among(conversations, ids)
    ]
    return {"applied": confirm, "conversations": listed}


def _purge(settings: Settings, *, everything: bool = False) -> list[str]:
    """Take what is owed out of the kept file's free space, the vector cache and the snapshots."""
    with kept.opened(settings.store) as conversations:
        owed = conversations.listed(PURGE_OWED)
        if not (owed or everything):
            return []
        # A page that was split keeps old rows in its unused part.
        conversations.db.execute("VACUUM")

    def holds(snapshot: Snapshot) -> bool:
        held = {id_ for (id_,) in snapshot.db.execute("SELECT id FROM conversations")}
        return bool(held) if everything else not held.isdisjoint(owed)

    for name in holders(settings.store, holds):
        with (
            suppress(VaultError, apsw.Error),
            closing(Snapshot(settings.store.snapshots / name)) as held,
        ):
            rows = held.db.execute(_TEXTS, (everything, json.dumps(owed)))
            forget_vectors(settings.store, (text for (text,) in rows))
    deleted = purge(settings, CONVERSATION.loader, holds)
    with kept.opened(settings.store) as conversations:
        conversations.note(PURGE_OWED, "")
    return deleted
