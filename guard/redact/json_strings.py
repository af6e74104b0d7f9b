"""Searching the strings of a JSON value as one text, and changing nothing else in it."""

import json
import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from fieldvault.core.edits import Edit, edited
from fieldvault.guard.redact.conceal import Concealer

# An assistant checks these against a list, and ignores a replacement that changes one.
_TAGS = frozenset({"type", "mode", "status", "mimeType", "media_type"})
_LONGEST_NAMED = 300  # a short string is searched beside its key, as in `"password": "..."`
# The keys of a result's own structure, which must stay even if a stored value is such a word.
_FIELD_NAME = re.compile(r"[a-z]{1,14}(?:[A-Z_][a-z]{1,14}){0,3}")


class _Number:
    """A number as it was written. As a float, 1e400 would come back as Infinity."""

    def __init__(self, text: str) -> None:
        self.text = text


def loads(text: str) -> Any:
    """Parse JSON so that `dumps` gives every number back exactly."""
    return json.loads(text, parse_float=_Number, parse_int=_integer)


def _integer(text: str) -> int | _Number:
    return int(text) if len(text) < 100 else _Number(text)  # `int` refuses very long ones


def dumps(value: Any, *, ensure_ascii: bool = True) -> str:
    """Write a value from `loads` as JSON."""
    mark = os.urandom(8).hex()  # `json` can only write such a number as a string
    text = json.dumps(value, ensure_ascii=ensure_ascii, default=lambda n: f"{mark}{n.text}{mark}")
    return text.replace(f'"{mark}', "").replace(f'{mark}"', "")


class _Slot(NamedTuple):
    holder: Any  # a list or a dictionary
    key: Any
    start: int
    end: int


class JsonStrings:
    """The strings and keys of `value`, joined as `text`. Replacing one changes it in place."""

    def __init__(self, value: Any) -> None:
        self._root = [value]
        self._slots: list[_Slot] = []
        self._pieces: list[str] = []
        keys: dict[str, str] = {}
        for holder, key in _strings(self._root, keys):
            string = holder[key]
            is_named = isinstance(key, str) and len(string) <= _LONGEST_NAMED and "\n" not in string
            # Only in quotes is a value with spaces seen whole; one with quotes speaks for itself.
            before, after = (f'"{key}": "', '"') if is_named and '"' not in string else ("", "")
            self._add(before, holder, key, after)
        for key in keys:
            self._add('{"', keys, key, '": null}')
        self._keys, self.text = keys, "".join(self._pieces)

    def _add(self, before: str, holder: Any, key: Any, after: str) -> None:
        start = (self._slots[-1].end + len(self._pieces[-1]) if self._slots else 0) + len(before)
        self._slots.append(_Slot(holder, key, start, start + len(holder[key])))
        self._pieces += before, holder[key], f"{after}\n"

    @property
    def value(self) -> Any:
        return self._root[0]

    def conceal(self, concealer: Concealer) -> bool:
        """Hide every secret, and return whether there was any."""
        ends = [slot.end for slot in self._slots]
        secrets, touched = [], []
        for secret in concealer.find(self.text):
            first = last = bisect_right(ends, secret.start)
            while last < len(ends) and self._slots[last].start < secret.end:
                last += 1
            if last > first:  # or else it lies between two strings
                start = max(secret.start, self._slots[first].start)
                secrets.append(secret._replace(start=start, end=min(secret.end, ends[last - 1])))
                touched.append(range(first, last))
        edits: defaultdict[int, list[Edit]] = defaultdict(list)
        for edit, indexes in zip(concealer.edits(self.text, secrets), touched, strict=True):
            # A key block can run through a list of lines. The first gets its placeholder.
            for index in indexes:
                _, _, start, end = self._slots[index]
                text = edit.text if index == indexes.start else ""
                edits[index].append(
                    Edit(max(edit.start, start) - start, min(edit.end, end) - start, text)
                )
        for index, own in edits.items():
            holder, key, *_ = self._slots[index]
            holder[key] = edited(holder[key], own)
        self._rename_keys()
        return bool(edits)

    def replace_all(self, text: str, *, keys: bool) -> None:
        """Put `text` for every string, and with `keys` for each key that could be a secret."""
        for holder, key, *_ in self._slots:
            holder[key] = text
        if keys:
            self._rename_keys()

    def _rename_keys(self) -> None:
        if names := {old: new for old, new in self._keys.items() if old != new}:
            _rename(self._root, names)


def _strings(holder: Any, keys: dict[str, str]) -> Iterator[tuple[Any, Any]]:
    """Yield where each string is, and add to `keys` each key that could be a secret."""
    for key, member in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(key, str) and key not in keys and not _FIELD_NAME.fullmatch(key):
            keys[key] = key
        if isinstance(member, dict | list):
            yield from _strings(member, keys)
        elif isinstance(member, str) and member and not _is_opaque(holder, key):
            yield holder, key


def _rename(holder: Any, names: dict[str, str]) -> None:
    """Rename keys at any depth, in their order. Two that get the same mask are numbered."""
    if isinstance(holder, dict) and not names.keys().isdisjoint(holder):
        members = list(holder.items())
        holder.clear()
        for number, (key, member) in enumerate(members, 1):
            name = names.get(key, key)
            holder[f"{name} {number}" if name in holder else name] = member
    for member in holder.values() if isinstance(holder, dict) else holder:
        if isinstance(member, dict | list):
            _rename(member, names)


def _is_opaque(holder: Any, key: Any) -> bool:
    """Whether a string is a tag or an image, where a chance match would only do damage."""
    if key in _TAGS:
        return len(holder[key]) < 40 and holder[key].replace("/", "").replace("_", "").isalpha()
    if key == "stdout":
        return holder.get("isImage") is True
    kind = holder.get("mimeType") or holder.get("type") if key in ("data", "base64") else None
    return isinstance(kind, str) and kind.startswith(("image", "audio", "video"))
