"""A note's date, from its front matter or else from its file's name."""

import re
from contextlib import suppress
from datetime import date, datetime

from fieldvault.pipeline.parse.markdown.front_matter import Value, text_of

_KEYS = ("date", "created", "createdat", "creationdate", "datecreated", "published", "pubdate")
_ISO = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[T ].*)?)?)?")
_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./])(\d\d?)\2(\d\d?)(?!\d)")
_MAX_CHARACTERS = 60


def find_date(fields: dict[str, Value], path: str) -> str | None:
    """Return the date in ISO form. `01/02/2024` gives none, for it could be either of two days."""
    named = {re.sub(r"[-_ ]", "", key): value for key, value in fields.items()}
    for written in filter(None, (text_of(named.get(key)) for key in _KEYS)):
        if _ISO.fullmatch(written):
            return written
        if day := _year_first(written) or _in_words(written.strip("[]")[:_MAX_CHARACTERS]):
            return day
    return _year_first(path.rpartition("/")[2]) or _year_first(path)


def _year_first(written: str) -> str | None:
    with suppress(ValueError):
        if found := _YEAR_FIRST.search(written):
            return date(int(found[1]), int(found[3]), int(found[4])).isoformat()
    return None


def _in_words(written: str) -> str | None:
    """Read the date two ways, which agree only if it is whole and not ambiguous."""
    if not re.search(r"\d{4}", written):
        return None
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        one = parse(written, default=datetime(2000, 1, 1), ignoretz=True).date()
        other = parse(written, default=datetime(2001, 2, 2), ignoretz=True, dayfirst=True).date()
        return one.isoformat() if one == other else None
    return None
