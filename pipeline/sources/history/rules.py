"""The settings that decide what becomes of a command: dropped, redacted or kept as it is."""

import re
from collections.abc import Iterable, Sequence

from fieldvault.core.ids import digest
from fieldvault.guard.detect import detector_for, rules_digest
from fieldvault.schemas.settings import Settings

TRIVIAL = (
    *("cd", "pushd", "popd", "pwd", "..", "...", "ls", "ll", "la", "l", "dir"),
    *("clear", "cls", "reset", "exit", "logout", "history", "fg", "bg", "jobs"),
)
_BATCH = 10_000
_KEY_MASK = "{PRIVATE_KEY_REDACTED}"
_KEY_LINE_LENGTHS = (64, 70, 76)  # PEM, OpenSSH and `base64`
_SHORTEST_LAST_LINE = 8
_BASE64 = re.compile(r"([A-Za-z0-9+/]+={0,2})\\?")


class Rules:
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

    def redacts(self, path: str) -> bool:
        return path not in self._opted_out

    def redacted(self, path: str, commands: Sequence[str]) -> list[str]:
        if not self.redacts(path):
            return list(commands)
        detector = detector_for(self._settings)
        return [
            text
            for start in range(0, len(commands), _BATCH)
            for text in detector.redact_each(commands[start : start + _BATCH])
        ]

    def key_lines(self, path: str, commands: Iterable[str]) -> dict[int, str]:
        """A mask for each position that holds a line of a pasted key.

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
