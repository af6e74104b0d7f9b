"""Secrets known by the tool that they are handed to: `-p` is a port to ssh."""

import re
from collections.abc import Iterator, Sequence

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import Haystack, Reading, regex
from fieldvault.guard.detect.values import TESTS
from fieldvault.guard.detect.words import arguments, unquoted

_CALL = r"""(?:\.(?:exe|py|pl|rb|sh|ps1))?["']?(?= )(?=.{0,200}?(?:%s|[\\`^]\s)|.{200})"""
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_"
# They begin as -p, -k or -u do, and are met where a tool's name is only an argument.
_LONG_OPTION = regex(r"(?i)-(?:print[0f]?|prune|path|perm|pfx|port|pass|password|kfile)")


class CommandReader:
    """Reads the arguments of `tools`.

    The value of one of `options` follows it, directly or as the next word; that of an `attached`
    one only directly. `part` is a pattern whose group is the secret within a value; with no
    options it is tried on every argument. Reading stops at a word that matches `until`.
    A short command is read only if it shows an option, or else the pattern `hint`.
    """

    lines = 1

    def __init__(
        self,
        tools: Sequence[str],
        options: Sequence[str] = (),
        attached: Sequence[str] = (),
        part: str = "",
        until: str = "",
        accept: str = "argument",
        hint: str = "",
    ) -> None:
        self._options = frozenset(options)
        self._prefixes = tuple(sorted({*options, *attached}, key=lambda name: (-len(name), name)))
        self._part = part
        self._until = until
        self._accepts = TESTS[accept]
        hint = hint or "|".join(sorted({re.escape(name.lower()) for name in self._prefixes}))
        self.triggers = [tool + _CALL % hint for tool in tools]

    def read(self, haystack: Haystack, start: int, end: int) -> Reading:
        if start and haystack.lowered[start - 1] in _WORD_BYTES:
            return (), start
        text = haystack.text
        secrets: list[Span] = []
        previous = ""
        for first, last in arguments(text, end):
            end = last
            if text[first] in "'\"" and text.startswith(self._prefixes, first + 1):
                first, last = unquoted(text, first, last)  # an option quoted with its value
            word = text[first:last]
            if self._until and previous not in self._options and re.match(self._until, word):
                break
            if (offset := self._value_offset(previous, word)) is not None:
                secrets += self._secret(haystack, *unquoted(text, first + offset, last))
            previous = word
        return secrets, end

    def _value_offset(self, previous: str, word: str) -> int | None:
        if not self._prefixes:
            return 0
        if previous in self._options or (self._part and self._ends_in_option(previous)):
            return 0
        if not word.startswith(self._prefixes) or word in self._prefixes:
            return None
        name = next(name for name in self._prefixes if word.startswith(name))
        is_letter = len(name) == 2 and name[0] == "-"
        if word[len(name)] in ("=" if is_letter else "=:"):
            return len(name) + 1
        # Only a one-letter option runs into its value: -hashes is not -h with "ashes".
        return len(name) if is_letter and not _LONG_OPTION.fullmatch(word) else None

    def _ends_in_option(self, word: str) -> bool:
        """Whether a cluster ends in an option, as `-su` does. Trusted only with a `part`."""
        is_cluster = word[:1] == "-" and len(word) < 7 and word[1:].isalpha()
        return is_cluster and f"-{word[-1]}" in self._options

    def _secret(self, haystack: Haystack, start: int, end: int) -> Iterator[Span]:
        text = haystack.text
        if self._part:
            if not (part := re.match(self._part, text[start:end])):
                return
            start, end = unquoted(text, start + part.start(1), start + part.end(1))
        if self._accepts(haystack.value(start, end)):
            yield start, end
