"""The assistants' conversations, as a build sees them. An unchanged build imports no reader."""

import json
from collections.abc import Container
from typing import TYPE_CHECKING

from fieldvault.core import ids
from fieldvault.pipeline.sources.conversations import kept
from fieldvault.pipeline.sources.conversations.following import Exclusions, Following, stamps
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store

if TYPE_CHECKING:
    from fieldvault.pipeline.sources.conversations.importing import Tally
    from fieldvault.serve.snapshot import Snapshot


def is_stale(store: Store) -> bool:
    """Whether a transcript that the store follows has appeared, changed or gone."""
    if not (places := Following.of(store).places):
        return False
    return ids.digest(stamps(places)) != _noted(store, "stamps")


def refresh(settings: Settings) -> None:
    """Take in what is new in those transcripts, and say on stderr what could not be done."""
    if kept.exists(settings.store):
        _follow_upgrade(settings)
    if not Following.of(settings.store).places:
        return
    is_reconfigured = _noted(settings.store, "exclusions") != str(Exclusions(settings).folders)
    if is_reconfigured or is_stale(settings.store):
        from fieldvault.core.terminal import notify

        tally = take_in(settings)
        for path, reason in tally.skipped.items():
            notify(f"Skipped {path}: {reason}.")
        if tally.notice and tally.counts["turns_read"]:
            notify(tally.notice)


def _follow_upgrade(settings: Settings) -> None:
    """Mask what new built-in rules find. A user's rule may be taken back, so it changes no copy."""
    from fieldvault.guard.detect import detector_for, rules_digest

    built_in = settings.with_built_in_rules()
    with kept.opened(settings.store) as conversations:
        if conversations.noted("rules") == (rules := rules_digest(built_in)):
            return
        with conversations.changing():
            outdated = conversations.conversations()
            redact = detector_for(built_in).redact
            has_changed = [
                conversations.rewrite(one._replace(rules=rules), redact) for one in outdated
            ]
            conversations.note("rules", rules)
        if any(has_changed):
            conversations.db.execute("VACUUM")


def take_in(settings: Settings, retry: Container[str] = ()) -> "Tally":
    """Read the new end of every transcript that is followed. The caller holds the store's lock.

    A file that gave nothing is left alone until it changes, unless it is in `retry`.
    """
    from fieldvault.pipeline.sources.conversations.importing import Importer

    following = Following.of(settings.store)
    found = stamps(following.places)  # first, so that a later write is seen
    _follow_upgrade(settings)
    with kept.opened(settings.store) as conversations:
        importer = Importer(settings, conversations)
        tally = importer.take_in(found, retry)
        with conversations.db:
            conversations.note("places", json.dumps(following.places))
            conversations.note("stamps", ids.digest(found))
            conversations.note("exclusions", str(importer.exclusions.folders))
            conversations.enlist(kept.FORGOTTEN, importer.forgotten)
    if importer.forgotten != {*following.forgotten}:  # each list makes good the other's loss
        following._replace(forgotten=sorted(importer.forgotten)).save(settings.store)
    return tally


def digest(settings: Settings) -> str:
    """Return a digest of what a snapshot would hold of conversations, or "" if nothing."""
    content = _noted(settings.store, "digest")
    return content and ids.digest(content, *Exclusions(settings).folders)


def restore(settings: Settings, snapshot: "Snapshot") -> None:
    """Fill kept conversations from a snapshot. Transcripts that remain are then read again."""
    from fieldvault.pipeline.load.conversations import kept_turns

    query = "SELECT id, client, path, coalesce(project, ''), title FROM conversations"
    forgotten = set(Following.of(settings.store).forgotten)
    with kept.opened(settings.store) as conversations, conversations.changing():
        for id_, client, path, project, title in [*snapshot.db.execute(query)]:
            if id_ not in forgotten:
                conversations.write(id_, kept_turns(snapshot.db, id_))
                conversations.save(kept.Conversation(id_, client, path, project, title, "", "?"))


def _noted(store: Store, key: str) -> str:
    if not kept.exists(store):
        return ""
    with kept.opened(store) as conversations:
        return conversations.noted(key)
