"""Dates as people give them in a filter: a year, a month, a day or a time."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fieldvault.core.errors import BadInput

# Python takes `1700000000` for a date too, so a day without dashes must have exactly eight digits.
_DATE = r"(?a)(\d{4})(?:(?:-(\d\d?)(?:-(\d\d?))?)|(\d\d)(\d\d))?([T ].+)?"


class Period(NamedTuple):
    first: datetime
    last: datetime  # its last second, or `first` again for a time


def parse_period(written: str, argument: str) -> Period:
    """Return the period that an ISO 8601 date or time names, in UTC unless it names a zone."""
    try:
        if parts := re.fullmatch(_DATE, written.strip().upper()):
            year, month, day = int(parts[1]), parts[2] or parts[4], parts[3] or parts[5]
            first = datetime(year, int(month or 1), int(day or 1), tzinfo=UTC)
            if not parts[6]:
                return Period(first, _last_second(first, bool(month), bool(day)))
            if day:
                moment = datetime.fromisoformat(f"{first.date()}{parts[6]}")
                moment = moment.replace(tzinfo=moment.tzinfo or UTC)
                return Period(moment, moment)
    except (ValueError, OverflowError):
        pass
    raise BadInput(
        f"{written[:100]!r} is not a date.",
        f"`{argument}` must be a date such as 2025-01-31, 2025-01 or 2025-01-31T18:00+01:00.",
    )


def _last_second(first: datetime, has_month: bool, has_day: bool) -> datetime:
    if not has_month or (not has_day and first.month == 12):
        first = first.replace(month=12, day=31)
    elif not has_day:
        first = first.replace(month=first.month + 1) - timedelta(days=1)
    return first.replace(hour=23, minute=59, second=59)


def epoch_of(written: str | None, argument: str) -> int | None:
    """Return the second at which that period starts."""
    return None if written is None else int(parse_period(written, argument).first.timestamp())


def iso_of(epoch: int | None) -> str | None:
    return None if epoch is None else datetime.fromtimestamp(epoch, UTC).isoformat()
