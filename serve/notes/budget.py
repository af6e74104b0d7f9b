"""Keeping a reply within `maxChars`, measured on the text that is really sent."""

from collections.abc import Iterable
from typing import Any

from fieldvault.serve.tools.operation import as_sent

ENVELOPE = 40  # for `{"results":[],"truncated":false}`


def size(value: object) -> int:
    return len(as_sent(value))


def fit(items: Iterable[dict[str, Any]], room: int) -> tuple[list[dict[str, Any]], bool]:
    """The leading items that fit, the first even if it does not; and whether room ran out."""
    kept: list[dict[str, Any]] = []
    for item in items:
        room -= size(item) + bool(kept)
        if room < 0:
            return kept or [item], True
        kept.append(item)
    return kept, False


def envelope(items: Iterable[dict[str, Any]], max_chars: int, **extra: Any) -> dict[str, Any]:
    results, truncated = fit(items, max_chars - ENVELOPE - (size(extra) if extra else 0))
    return {"results": results, "truncated": truncated, **extra}


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
