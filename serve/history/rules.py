"""The settings that decide what becomes of a command: dropped, redacted or kept as it is."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from fieldvault.core.histfile.bookmark import Reading
from fieldvault.core.histfile.entry import Circumstances
from fieldvault.core.ids import digest
from fieldvault.guard.detect import detector_for, rules_digest
from fieldvault.schemas.history import Run
from fieldvault.schemas.settings import Settings

TRIVIAL = (
    *("cd", "pushd", "popd", "pwd", "..", "...", "ls", "ll", "la", "l", "dir"),
    *("clear", "cls", "reset", "exit", "logout", "history", "fg", "bg", "jobs"),
)
MAX_COMMAND_CHARACTERS = 1_000_000
# A shell may save a line before it runs it. A search would then find itself first, and `forget`
# would keep the very text that it was told to forget.
_OWN_SEARCH = re.compile(
    r"(?:\S*/)?(?:field)?vault(?: +--(?:(?:store|db|vault) +)?\S+)* +"
    r"(?:find|pick|history +(?:search|forget))(?!\S)"
)
_USERS_OWN = ("redaction.rules", "redaction.exceptions")
_BATCH = 10_000
_KEY_MASK = "{PRIVATE_KEY_REDACTED}"
_KEY_LINE_LENGTHS = (64, 70, 76)  # PEM, OpenSSH and `base64`
_SHORTEST_LAST_LINE = 8
_BASE64 = re.compile(r"([A-Za-z0-9+/]+={0,2})\\?")


class Rules:
    """What is dropped and what is redacted. `digest` changes when either does."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        stated = settings.values["history.trivial"]
        trivial = sorted(TRIVIAL if stated is None else stated)
        self._opted_out = {
            str(settings.path(source["path"]))
            for source in settings.values["sources"]
            if not source["redact"]
        }
        self.digest = digest(rules_digest(settings), trivial, sorted(self._opted_out))
        starts = "|".join(r"\s+".join(map(re.escape, words.split())) for words in trivial)
        # `cd src && make` is about `make`.
        self.is_trivial = re.compile(rf"(?:{starts or '(?!)'})(?:[ \t][^|;&<>`(\n]*)?").fullmatch

    @property
    def built_in_digest(self) -> str:
        return rules_digest(self._settings.overriding(dict.fromkeys(_USERS_OWN, ())))

    def built_in(self) -> "Rules":
        """Return these rules without the user's own patterns."""
        return Rules(self._settings.with_built_in_rules())

    def is_kept(self, command: str) -> bool:
        """Return whether a command that was just read is worth keeping."""
        return (
            0 < len(command) <= MAX_COMMAND_CHARACTERS
            and not self.is_trivial(command)
            and not _OWN_SEARCH.match(command)
        )

    def runs(self, path: str, file: int, reading: Reading) -> list[Run]:
        """Return the entries that are worth keeping as runs of that file, redacted."""
        entries = reading.entries
        masks = self.key_lines(path, (one.command for one in entries))
        texts = self.redactions(path, filter(self.is_kept, {one.command: 0 for one in entries}))
        known = self.without_secrets(path, {one.circumstances for one in entries})
        return [
            Run(masks.get(at, text), time or 0, file, reading.positions[at], *known[circumstances])
            for at, (command, time, _, circumstances) in enumerate(entries)
            if (text := texts.get(command))
        ]

    def redactions(self, path: str, texts: Iterable[str]) -> dict[str, str]:
        distinct = [*dict.fromkeys(texts)]
        return dict(zip(distinct, self.redacted(path, distinct), strict=True))

    def without_secrets(
        self, path: str, known: Collection[Circumstances]
    ) -> dict[Circumstances, Circumstances]:
        """Map each to itself with its names redacted: a folder may be named for anything."""
        names = (name for one in known for name in (one.cwd, one.host, one.runner) if name)
        masked: dict[Any, Any] = self.redactions(path, names)
        return {one: Circumstances(*(masked.get(value, value) for value in one)) for one in known}

    def redacts(self, path: str) -> bool:
        return path not in self._opted_out

    def redacted(self, path: str, commands: Sequence[str]) -> list[str]:
        if not (commands and self.redacts(path)):
            return list(commands)
        detector = detector_for(self._settings)
        return [
            text
            for start in range(0, len(commands), _BATCH)
            for text in detector.redact_each(commands[start : start + _BATCH])
        ]

    def key_lines(self, path: str, commands: Iterable[str]) -> dict[int, str]:
        """Return a mask for each position that holds a line of a pasted key.

        bash without dates, and Command Vault, make each line of a here-document a command, and
        the detector knows a key only as a block.
        """
        masks: dict[int, str] = {}
        after_full_line = False
        for position, command in enumerate(commands if self.redacts(path) else ()):
            encoded = " " not in command and _BASE64.fullmatch(command)
            is_full = bool(encoded and len(encoded[1]) in _KEY_LINE_LENGTHS)
            if is_full or (encoded and after_full_line and len(encoded[1]) >= _SHORTEST_LAST_LINE):
                masks[position] = _KEY_MASK
            after_full_line = is_full
        return masks
