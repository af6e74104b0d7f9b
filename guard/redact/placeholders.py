"""`[vault:ALIAS]`, which stands for a stored value wherever an assistant can see it."""

import re
from collections.abc import Iterable, Mapping

PLACEHOLDER = re.compile(r"\[vault:([A-Za-z0-9_]+)\]")
_MOST_LISTED = 8


def placeholder(alias: str) -> str:
    return f"[vault:{alias}]"


def listed(aliases: Iterable[str]) -> str:
    """List the placeholders of `aliases` for a message."""
    names = list(dict.fromkeys(aliases))
    rest = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(placeholder, names[:_MOST_LISTED])) + rest


def resolved(text: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
