"""From transcripts into kept conversations. Reading a row twice changes nothing."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PureWindowsPath

from fieldvault.core.errors import BadInput
from fieldvault.core.ids import public_id
from fieldvault.core.shell.programs import invocations
from fieldvault.guard.detect import detector_for, rules_digest
from fieldvault.guard.redact.stored import StoredValues
from fieldvault.pipeline.sources.conversations import redaction
from fieldvault.pipeline.sources.conversations.clients.events import Folder, Result, Title, Turn
from fieldvault.pipeline.sources.conversations.following import Exclusions, Following
from fieldvault.pipeline.sources.conversations.kept import (
    FORGOTTEN,
    Conversation,
    File,
    KeptConversations,
    KeptTurn,
)
from fieldvault.pipeline.sources.conversations.transcript import Transcript
from fieldvault.pipeline.sources.kept import PURGE_OWED
from fieldvault.schemas.settings import Settings

# Their output is our own search results, or a secret with no label.
_OUR_PROGRAMS = {"vault", "fieldvault", "command-vault", "claude-code-vault", "vaultmcp"}
_CHARACTERS_AT_ONCE = 20_000_000
_FILES_AT_ONCE = 100  # the most that an interruption loses


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, str] = field(default_factory=dict)  # why, by path
    notice: str = ""


class Importer:
    def __init__(self, settings: Settings, kept: KeptConversations) -> None:
        self.kept = kept
        self.detector = detector_for(settings)
        self.rules = rules_digest(settings)
        self.values = StoredValues()
        self.exclusions = Exclusions(settings)
        self.forgotten = {*Following.of(settings.store).forgotten, *kept.listed(FORGOTTEN)}
        self.tally = Tally()

    def take_in(self, stamps: Mapping[str, str], retry: Container[str]) -> Tally:
        """Read what is new in these files. One that cannot be read is noted, and costs no other."""
        pending = self._changed(stamps, retry)
        while batch := [*islice(pending, _FILES_AT_ONCE)]:
            with self.kept.changing():
                for path, file in batch:
                    self.kept.save_file(self._read(path, file)._replace(stamp=stamps[path]))
        if self.values.locked:
            self.tally.notice = (
                "The values in the secrets store were not hidden, since it is locked."
                " Run `vault secret unlock`, then `vault conversations index`."
            )
        else:
            self._hide_stored_values()
        return self.tally

    def _changed(
        self, stamps: Mapping[str, str], retry: Container[str]
    ) -> Iterator[tuple[str, File]]:
        known = self.kept.files()
        for path, stamp in stamps.items():
            file = known.get(key := file_key(path), File(key))
            if file.exclusions not in ("", self.exclusions.digest):
                file = File(key)
            if file.stamp != stamp or (path in retry and not file.client):
                yield path, file

    def _read(self, path: str, file: File) -> File:
        try:
            if not os.path.isfile(path):  # opening a pipe would wait for ever
                raise BadInput("it is not a regular file")
            with open(path, "rb") as stream, self.kept.db:
                transcript = Transcript(Path(path), stream, file, self.tally.counts)
                file = _Reading(self, transcript).finish()
            self.tally.counts["files_read"] += 1
        except (BadInput, OSError) as error:
            self.tally.skipped[path] = getattr(error, "strerror", None) or str(error)
        return file

    def _hide_stored_values(self) -> None:
        """Hide those that were stored, or unlocked, after a conversation was read."""

        def hidden(text: str) -> str:
            return text if (less := self.values.hide(text)) == text else self.detector.redact(less)

        if outdated := self.kept.conversations("stored_values != ?", self.values.version):
            with self.kept.changing():
                for one in outdated:
                    if self.kept.rewrite(one._replace(stored_values=self.values.version), hidden):
                        self.kept.enlist(PURGE_OWED, [one.id])


def file_key(path: str) -> int:
    return public_id("transcript", os.fsencode(path))


class _Reading:
    """One transcript's new events, gathered into turns and stored a batch at a time."""

    def __init__(self, importer: Importer, transcript: Transcript) -> None:
        self._importer = importer
        self._kept = importer.kept
        self._transcript = transcript
        file = transcript.file
        self._id, self._exclusions = file.conversation, file.exclusions
        self._project, self._cwd = file.project, file.cwd
        self._title = ""
        self._batch: dict[int, KeptTurn] = {}  # by id; not yet redacted
        self._calls: dict[int, int] = {}  # the id of the batch's latest command with that call
        self._unnamed: set[int] = set()  # turns whose id has to come from their redacted text
        self._characters = 0
        self._has_written = False

    def finish(self) -> File:
        for line, event in self._transcript.events():
            match event:
                case Folder(path):
                    self._cwd = _resolved("", path)
                    self._project = self._project or self._cwd
                case Title(text):
                    self._title = text
                case Turn() if event.text.strip():
                    self._add(line, event)
                case Result():
                    self._end(event)
            if self._characters > _CHARACTERS_AT_ONCE:
                self._flush()
        self._flush()
        labels = (str(self._transcript.path), self._project, self._cwd, self._title)
        path, project, cwd, title = self._redacted([(text, redaction.LABEL) for text in labels])
        if self._id is not None:
            self._describe(self._id, path, project, title)
        return self._transcript.file._replace(
            conversation=self._id, project=project, cwd=cwd, exclusions=self._exclusions
        )

    def _add(self, line: int, turn: Turn) -> None:
        cwd, exclusions = _resolved(self._cwd, turn.cwd), self._importer.exclusions
        if self._project in exclusions or cwd in exclusions:
            self._exclusions = exclusions.digest
            self._importer.tally.counts["turns_excluded"] += 1
            return
        id_ = public_id(turn.key) if turn.key else public_id("line", line, turn.role, turn.call)
        if not turn.key:
            self._unnamed.add(id_)
        call = runner = None
        if turn.role == "command":
            call = public_id(turn.call)
            runner = None if turn.by_user else self._transcript.file.client
            self._calls[call] = id_
        circumstances = turn.time, turn.role, runner, None, None, cwd
        self._batch[id_] = KeptTurn(
            id_, call, line, *circumstances, turn.description, turn.text, ""
        )
        self._characters += len(turn.text)

    def _end(self, result: Result) -> None:
        """Give a command its result. Any other tool's is a file or a page, and is dropped."""
        call = public_id(result.call)
        run = self._batch.get(self._calls.get(call, -1))
        if run is None and self._id is not None:
            run = self._kept.run(self._id, call)
        if run is None or run.exit_status is not None:
            return
        output = "" if _is_ours(run.text) else self._transcript.saved_output(result)
        self._calls[call] = run.id
        self._batch[run.id] = run._replace(
            exit_status=result.exit_status, duration_ms=result.duration_ms, output=output
        )
        self._characters += len(output)

    def _flush(self) -> None:
        raw = [*self._batch.values()]
        self._batch, self._calls, self._characters = {}, {}, 0
        texts = iter(self._redacted([pair for turn in raw for pair in _limited(turn)]))
        turns = [turn.with_texts(islice(texts, len(turn.texts))) for turn in raw]
        turns = [self._named(turn) for turn in turns if turn.text.strip()]
        if turns and self._id is None:
            # Not its folder, so that a transcript which is moved or copied stays one conversation.
            opening = turns[0].id, turns[0].time
            self._id = public_id(self._transcript.file.client, self._transcript.path.name, *opening)
        if turns and self._id is not None and self._id not in self._importer.forgotten:
            self._kept.write(self._id, turns)
            self._importer.tally.counts["turns_read"] += len(turns)
            self._has_written = True

    def _named(self, turn: KeptTurn) -> KeptTurn:
        """Give a turn with no key an id from its redacted text.

        A digest of unredacted text would let anyone test guesses at a secret.
        """
        if turn.id not in self._unnamed:
            return turn
        return turn._replace(id=public_id(turn.time, turn.role, turn.text))

    def _redacted(self, texts: list[tuple[str, redaction.Limits]]) -> list[str]:
        return redaction.redacted(texts, self._importer.detector, self._importer.values.hide)

    def _describe(self, id_: int, path: str, project: str, title: str) -> None:
        values = self._importer.values
        rules, version = self._importer.rules, "?" if values.locked else values.version
        known = self._kept.conversations("id = ?", id_)
        for before in known:
            title = title or before.title
            rules = rules if before.rules == rules else ""
            version = version if before.stored_values == version else "?"
        if self._has_written or (known and title != known[0].title):
            client = self._transcript.file.client
            self._kept.save(Conversation(id_, client, path, project, title, rules, version))


def _limited(turn: KeptTurn) -> list[tuple[str, redaction.Limits]]:
    """Return the texts of a turn, each with how much of it is kept."""
    own = redaction.COMMAND if turn.role == "command" else redaction.SAID
    limits = (redaction.LABEL, redaction.LABEL, own, redaction.OUTPUT)
    return [*zip(turn.texts, limits, strict=True)]


def _resolved(base: str, folder: str) -> str:
    """Return `folder` as seen from `base`, on whichever system wrote them, with no last slash."""
    if PureWindowsPath(folder).drive or PureWindowsPath(base).drive:
        return str(PureWindowsPath(base, folder))
    return posixpath.normpath(posixpath.join(base, folder)) if base or folder else ""


def _is_ours(command: str) -> bool:
    if "vault" not in command:
        return False
    # A secret that `$(vaultmcp get X)` hands to another program is not printed.
    chains = invocations(re.sub(r"\$\(\S*(?:vaultmcp|vault secret)\S? get ", "$(: ", command))
    return any(call.name in _OUR_PROGRAMS for chain in chains for call in chain)
