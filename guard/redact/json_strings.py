"""The strings of a JSON value, searched as one text and replaced where they are."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from fieldvault.core.edits import Edit, edited
from fieldvault.guard.redact.conceal import Concealer

# An assistant checks these against a list, and ignores a replacement that changes one.
_TAGS = frozenset({"type", "mode", "status", "mimeType", "media_type"})
_LONGEST_NAMED = 300  # a short string is searched beside its key, as in `"password": "..."`


class _Slot(NamedTuple):
    holder: Any  # a list or a dictionary
    key: Any
    start: int
    end: int


class JsonStrings:
    """The strings of `value`, joined as `text`. Replacing one changes `value` in place."""

    def __init__(self, value: Any) -> None:
        self._root = [value]
        self._slots: list[_Slot] = []
        pieces: list[str] = []
        size = 0
        for holder, key in _strings(self._root):
            string = holder[key]
            is_named = isinstance(key, str) and len(string) <= _LONGEST_NAMED and "\n" not in string
            # Only in quotes is a value with spaces seen whole; one with quotes speaks for itself.
            quote = '"' if is_named and '"' not in string else ""
            before = f'"{key}": "' if quote else ""
            pieces += before, string, f"{quote}\n"
            start = size + len(before)
            self._slots.append(_Slot(holder, key, start, start + len(string)))
            size = start + len(string) + len(quote) + 1
        self.text = "".join(pieces)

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
            if last > first:  # or else it lies in a key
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
        return bool(edits)

    def replace_all(self, text: str) -> None:
        for holder, key, *_ in self._slots:
            holder[key] = text


def _strings(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key, member in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(member, dict | list):
            yield from _strings(member)
        elif isinstance(member, str) and member and not _is_opaque(holder, key):
            yield holder, key


def _is_opaque(holder: Any, key: Any) -> bool:
    """Whether a string is a tag or an image, where a chance match would only do damage."""
    if key in _TAGS:
        return len(holder[key]) < 40 and holder[key].replace("/", "").replace("_", "").isalpha()
    if key == "stdout":
        return holder.get("isImage") is True
    kind = holder.get("mimeType") or holder.get("type") if key in ("data", "base64") else None
    return isinstance(kind, str) and kind.startswith(("image", "audio", "video"))
