"""Finding stored values in text: as they are, and as programs commonly encode them."""

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote

import re2
from ahocorasick_rs import BytesAhoCorasick, Implementation

from fieldvault.guard.agent.client import PASSPHRASE_VARIABLE
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.keys import Key
from fieldvault.guard.store.values import SecretStore

SHORTEST_VALUE = 4  # anything shorter is in every text
SHORTEST_INSIDE_A_WORD = 8
_SHORTEST_LINE = 32  # of a value with several lines, such as a key block
_MOST_FOR_A_TABLE = 60_000  # characters; a DFA is twice as fast, but takes 500 bytes for each
_WORDS = re.compile(r"[A-Za-z][a-z]{0,13}(?:[-_ ][a-z]{1,10})?[.,]?|[A-Z]{1,11}|\d{1,11}")
_BASE64, _URL = "_BASE64", "_URL"
_BASE64_DIGIT = re.compile(r"[A-Za-z0-9+/_-]")
_BASE64_END = re.compile(r"(?:[A-Za-z0-9+/_-]={0,2})?")
_WRAPPED_BASE64 = re2.compile(rb"(?:[A-Za-z0-9+/]{60,}\r?\n)+[A-Za-z0-9+/=]+")
_WITH_ITS_NAME = re.compile(
    r"""(?:--[a-z][\w-]*|[A-Za-z]\w*_\w+|[A-Z]+) ?[=:] ?['"]?([^='"]{8,}?=*)['"]?;?"""
)


class Occurrence(NamedTuple):
    start: int
    end: int
    name: str  # the alias, with a suffix if the value is encoded


class _Needle(NamedTuple):
    alias: str
    suffix: str = ""
    starts_mid_digit: bool = False  # in Base64, the digit before it holds bits of the value too
    ends_mid_digit: bool = False


class KnownValues:
    """Searches text for a store's values. The search is compiled again when they change."""

    def __init__(self, store: SecretStore, passphrase: str = "") -> None:
        self.store = store
        self._passphrase = passphrase
        self._compiled_for: Mapping[str, str] | None = None

    @classmethod
    def open(cls, folder: Folder, key: Key) -> "KnownValues":
        return cls(SecretStore(folder, key.master), key.passphrase)

    def _compile(self) -> None:
        if self._compiled_for is self.store.values:
            return
        self._aliases = self.store.aliases_by_value()
        wanted = {
            _without_its_name(value, alias): self._aliases.get(value, alias)
            for alias, value in self.store.values.items()
            # A hook that once saw `password=postgres` must not hide that word everywhere.
            if not (alias in self.store.found and _is_commonplace(value))
        }
        if len(self._passphrase) >= SHORTEST_INSIDE_A_WORD:  # `env` would print it
            wanted.setdefault(self._passphrase, PASSPHRASE_VARIABLE)
        needles: dict[str, _Needle] = {}
        for value, alias in wanted.items():
            needles.update(_encodings(value, alias))
        for value, alias in wanted.items():
            needles.update(dict.fromkeys(_spellings(value), _Needle(alias)))
        self._needles = list(needles.items())
        self._search = BytesAhoCorasick(
            map(_one_byte_each, needles),
            implementation=Implementation.DFA
            if sum(map(len, needles)) <= _MOST_FOR_A_TABLE
            else Implementation.ContiguousNFA,
        )
        self._spaced = [text for text in needles if len(text.split(maxsplit=1)) > 1]
        self._compiled_for = self.store.values

    def alias_of(self, value: str) -> str | None:
        self._compile()
        return self._aliases.get(value)

    def find(self, text: str) -> list[Occurrence]:
        """Return each place that holds a value, in no order. They may overlap."""
        self._compile()
        if not self._needles:
            return []
        data = _one_byte_each(text)
        return [*self._occurrences(text, data), *self._in_wrapped_base64(text, data)]

    def unfinished(self, text: str) -> int:
        """Return where `text` may end in the start of a value with white space, or its length."""
        self._compile()
        earliest = len(text)
        for value in self._spaced:
            start = text.find(value[0], max(0, len(text) - len(value) + 1), earliest)
            while start >= 0 and not value.startswith(text[start:]):
                start = text.find(value[0], start + 1, earliest)
            earliest = start if start >= 0 else earliest
        return earliest

    def _occurrences(self, text: str, data: bytes) -> Iterator[Occurrence]:
        for index, start, end in self._search.find_matches_as_indexes(data, overlapping=True):
            wanted, needle = self._needles[index]
            if not text.startswith(wanted, start):
                continue
            before, after = text[start - 1 : start], text[end : end + 1]
            if end - start < SHORTEST_INSIDE_A_WORD and (before.isalnum() or after.isalnum()):
                continue
            if needle.starts_mid_digit and _BASE64_DIGIT.match(before):
                start -= 1
            if needle.ends_mid_digit and (rest := _BASE64_END.match(text, end)):
                end = rest.end()
            yield Occurrence(start, end, needle.alias + needle.suffix)

    def _in_wrapped_base64(self, text: str, data: bytes) -> Iterator[Occurrence]:
        """Find values that a line break splits in two, as `base64` and PEM wrap their lines."""
        for block in _WRAPPED_BASE64.finditer(data):
            lines = text[block.start() : block.end()].splitlines(keepends=True)
            digits = [line.rstrip() for line in lines]
            in_text = list(accumulate(map(len, lines), initial=block.start()))
            in_joined = list(accumulate(map(len, digits), initial=0))
            joined = "".join(digits)
            for start, end, name in self._occurrences(joined, joined.encode()):
                first, last = (bisect_right(in_joined, at) - 1 for at in (start, end - 1))
                start += in_text[first] - in_joined[first]
                yield Occurrence(start, end + in_text[last] - in_joined[last], name)


def _one_byte_each(text: str) -> bytes:
    """Encode `text` with its offsets unchanged. Non-ASCII becomes `?`, so check each match."""
    return text.encode("ascii", "replace")


def _is_commonplace(value: str) -> bool:
    return len(value) < SHORTEST_INSIDE_A_WORD or bool(_WORDS.fullmatch(value))


def _without_its_name(value: str, alias: str) -> str:
    """Strip `NAME=` from a value that VaultMCP stored together with its name."""
    is_suspect = alias.startswith(("HIGH_ENTROPY_SECRET", "AWS_SECRET"))
    named = _WITH_ITS_NAME.fullmatch(value) if is_suspect else None
    return named[1] if named else value


def _spellings(value: str) -> list[str]:
    bare = value.strip()
    lines = [line.strip() for line in bare.splitlines()]
    long_lines = [line for line in lines if len(line) >= _SHORTEST_LINE and " " not in line]
    whole = [value, bare, "\n".join(bare.splitlines()), "\r\n".join(bare.splitlines())]
    return whole + long_lines if len(bare) >= SHORTEST_VALUE else []


def _encodings(value: str, alias: str) -> Iterator[tuple[str, _Needle]]:
    bare = value.strip()
    if len(bare) < SHORTEST_VALUE:
        return
    data = bare.encode(errors="replace")
    for ensure_ascii in (True, False):
        yield json.dumps(bare, ensure_ascii=ensure_ascii)[1:-1], _Needle(alias, "_JSON")
    # Encoders disagree on what is safe, on the space and on the case of their digits.
    for text in {quote(data, safe) for safe in ("", "/", "!*'()", "!#$&'()*+,/:;=?@")}:
        for cased in (text, re.sub("%..", lambda escape: escape[0].lower(), text)):
            yield cased, _Needle(alias, _URL)
            yield cased.replace("%20", "+"), _Needle(alias, _URL)
    for offset in range(3):
        # Only these digits are decided by the value alone, whatever is around it.
        first_bit, last_bit = 8 * offset, 8 * (offset + len(data))
        needle = _Needle(alias, _BASE64, first_bit % 6 > 0, last_bit % 6 > 0)
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            core = encode(bytes(offset) + data)[(first_bit + 5) // 6 : last_bit // 6].decode()
            if len(core) >= SHORTEST_INSIDE_A_WORD:
                yield core, needle
