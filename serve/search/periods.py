"""The time that a question names, in English: "on 7 May", "in summer 2023", "last week"."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from math import exp
from typing import NamedTuple

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 0}  # in the north
_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30}
_MONTH = f"(?P<month>{'|'.join([*_MONTHS, 'sept', *(name[:3] for name in _MONTHS)])})\\b\\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PART = (
    r"(?P<part>early|beginning|start|mid|middle|late|end|(?:first|second|third|last) week(?:end)?)"
)
_AFTER_A_PREPOSITION = r"(?:(?<=\bin )|(?<=\bof )|(?<=\bduring )|(?<=\blast )|(?<=\band ))"
_PARTS = {  # of a month: its first and last day
    **dict.fromkeys(("early", "beginning", "start", "first"), (1, 9)),
    **dict.fromkeys(("mid", "middle"), (10, 20)),
    **dict.fromkeys(("late", "end", "last"), (22, 31)),
    "second": (7, 15),
    "third": (14, 22),
}
_FORMS = (  # the most exact first
    rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?",
    rf"{_PART}(?: of |[ -]){_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}",
    rf"{_AFTER_A_PREPOSITION}(?:{_MONTH}|{_YEAR})",  # alone, `may` is a verb and 2048 a size
    r"(?P<recent>today|yesterday|last night|(?:this|last) (?:week|month))",
    rf"(?P<count>\d\d?|{'|'.join(_NUMBERS)}) (?P<unit>day|week|month)s? ago",
    rf"last (?P<weekday>{'|'.join(_WEEKDAYS)})",
)
_DAY_SECONDS = 86_400
# A thing is told of for some days after it happened, and less often before.
_DAYS_AFTER, _DAYS_BEFORE = 7, 2
_MOST_YEARS = 20


class Mention(NamedTuple):
    words: list[str]  # of the question, that name a time
    spans: list[tuple[float, float]]  # in seconds; one for each year if no year is named

    def nearness(self, start: int, end: int) -> float:
        """Return 1 for a time that overlaps the one named, falling to 0 as it gets further."""
        distances = (
            max((start - last) / _DAYS_AFTER, (first - end) / _DAYS_BEFORE, 0)
            for first, last in self.spans
        )
        return exp(-min(distances) / _DAY_SECONDS)


def mention_in(question: str, years: range, today: date) -> Mention | None:
    """Return the times that a question names, in the local zone. A month may be in any year."""
    mention = Mention([], [])
    for form in _FORMS:
        for found in re.finditer(rf"(?ia)(?<![\w./-]){form}(?![\w/-])", question):
            parts = {name: text.lower() for name, text in found.groupdict().items() if text}
            if days := [*_days(parts, years[-_MOST_YEARS:], today)]:
                mention.words.append(found[0])
                mention.spans.extend((_second(a), _second(b) + _DAY_SECONDS) for a, b in days)
                question = question.replace(found[0], " ")
    return mention if mention.spans else None


def _second(day: date) -> float:
    return datetime.combine(day, time.min).timestamp()


def _days(parts: dict[str, str], years: range, today: date) -> Iterator[tuple[date, date]]:
    """Yield the first and last day of each period that the parts of one form may mean."""
    if parts.keys() & {"recent", "count", "weekday"}:
        yield _days_ago(parts, today)
        return
    for year in [int(parts["year"])] if "year" in parts else years:
        if year <= 1970:
            continue
        if "season" in parts:
            month = _SEASONS[parts["season"]]
            yield _first_of(year, month), _first_of(year, month + 3) - timedelta(1)
        elif "month" not in parts:
            yield date(year, 1, 1), date(year, 12, 31)
        else:
            written = parts["month"]
            month = (
                int(written)
                if written.isdigit()
                else [m[:3] for m in _MONTHS].index(written[:3]) + 1
            )
            first, last = _PARTS.get(parts.get("part", "").partition(" ")[0], (1, 31))
            if "day" in parts:
                first = last = int(parts["day"])
            length = (_first_of(year, month + 1) - timedelta(1)).day
            if 1 <= month <= 12 and 1 <= first <= length:
                yield date(year, month, first), date(year, month, min(last, length))


def _first_of(year: int, month: int) -> date:
    """The month may run past either end of the year."""
    years, index = divmod(month - 1, 12)
    return date(year + years, index + 1, 1)


def _days_ago(parts: dict[str, str], today: date) -> tuple[date, date]:
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    match parts.get("recent"):
        case "this week":
            return monday, today
        case "last week":
            return monday - timedelta(7), monday - timedelta(1)
        case "this month":
            return first, today
        case "last month":
            return _first_of(today.year, today.month - 1), first - timedelta(1)
        case str(named):
            ago, slack = int(named != "today"), 0
        case _ if "weekday" in parts:
            ago, slack = (today.weekday() - _WEEKDAYS.index(parts["weekday"]) - 1) % 7 + 1, 0
        case _:
            count, unit = parts["count"], _UNIT_DAYS[parts["unit"]]
            ago = unit * (int(count) if count.isdigit() else _NUMBERS.index(count) + 1)
            slack = unit // 2
    return today - timedelta(ago + slack), today - timedelta(ago - slack)
