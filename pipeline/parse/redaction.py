"""Redacts a note so that neither its text nor anything parsed from it holds a secret.

The detector alone misses `<b>mysql</b> -pPW`, which parsing then lays bare. So it is also shown the
text without its markup, and every string of the parsed records. What it finds there is masked in
the text itself, which is then parsed again.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, get_args, get_type_hints

from fieldvault.guard.detect import Detector, Finding
from fieldvault.guard.detect.findings import masked, merged
from fieldvault.guard.detect.markup import Bare, under_markup, without_markup
from fieldvault.guard.detect.values import is_distinct
from fieldvault.schemas.records import JSON_FIELDS, Document

MAX_ROUNDS = 4  # of masking and parsing again; after those, only the records are masked

_CODE_WORD = re.compile(r"`[^\s`]++`.*+")  # with the rest of its line, which is then read once
_LINE_WITH_OPTION = re.compile(r"[^\n&-]*+[&-].*+")  # its dash may be written as an entity


class Redactor:
    """Redacts one note. `parse` gives the records of a version of its text."""

    def __init__(self, detector: Detector, parse: Callable[[str], Document]) -> None:
        self._detector = detector
        self._parse = parse
        self._leaks: dict[str, str] = {}  # strings of the last parse, each with its redacted form

    def document(self, text: str) -> Document:
        """Return the parsed note, in none of whose strings the detector finds a secret."""
        deque(self.passes(text), maxlen=0)
        return _replaced(self._document, self._leaks) if self._leaks else self._document

    def passes(self, text: str) -> Iterator[tuple[list[Finding], str]]:
        """Yield what each step masks in the text before it, and the text after, as a detector does.

        The writing tools follow these steps back, to keep the secret behind each mask.
        """
        for remaining in reversed(range(MAX_ROUNDS)):
            steps = self._detector.passes(text)
            plain, after = next(steps, ([], text))
            # Masked together with those, or `-pab&#33;cd` would lose only its first half.
            hidden = under_markup(self._detector, text)
            findings = merged([*plain, *hidden, *self._across_code_spans(text)])
            if findings == plain or not remaining:
                text = after
                yield from [(plain, text)] if plain else ()
                for plain, text in steps:
                    yield plain, text
                if not (findings := merged(self._laid_bare(text))) or not remaining:
                    return
            text = masked(text, findings)
            yield findings, text

    def _across_code_spans(self, text: str) -> Iterator[Finding]:
        """Yield the secrets of a command whose words are set as code one by one.

        Prose about a command reads much the same, so the value has to look like a password.
        """
        starts = {text.rfind("\n", 0, word.start()) + 1 for word in _CODE_WORD.finditer(text)}
        lines = (_LINE_WITH_OPTION.match(text, start) for start in sorted(starts))
        if stretches := [line.span() for line in lines if line]:
            found = under_markup(self._detector, text.replace("`", " "), stretches)
            yield from (one for one in found if is_distinct(text[one.start : one.end]))

    def _laid_bare(self, text: str) -> Iterator[Finding]:
        """Parse the text, and yield the places in it of the secrets that show in its records."""
        self._document = self._parse(text)
        strings = list(dict.fromkeys(_strings(self._document)))
        leaks = {strings[at]: found for at, found in self._detector.find_each(strings).items()}
        self._leaks = {string: self._detector.redact(string) for string in leaks}
        bare = Bare(text, 0, len(text) if leaks else 0)
        for string, findings in leaks.items():
            for found in findings:
                places = [*map(bare.in_source, _places(string, found, bare.text))]
                yield from places or _places(string, found, text)  # as in a link's target


def _places(string: str, found: Finding, text: str) -> list[Finding]:
    """Return where in the text a secret of a parsed string came from.

    The words before it tell a password `root` from the user of that name. If it is written another
    way, as with YAML's or a link's escapes, each word that has its longest part is taken.
    """
    value = without_markup(string[found.start : found.end])
    if re.fullmatch(r"\{[A-Z_]+\}", value) or not value.strip():  # a template's own placeholder
        return []
    secret = r"[\s>]++".join(map(re.escape, value.split()))
    lead = "".join(without_markup(string[: found.start]).split())[-8:]
    part = max(re.findall(r"\w{4,}", value), key=len, default=None)
    for pattern in (
        r"[\s>]*".join([*map(re.escape, lead), f"({secret})"]),
        f"({secret})",
        *([rf"(?i)(?<![^\s\"'(])([^\s\"'(]*?{part}[^\s\")]*+)"] if part else []),
    ):
        if places := [Finding(*match.span(1), *found[2:]) for match in re.finditer(pattern, text)]:
            return places
    return []


@cache
def _text_fields(record: type) -> list[str]:
    """Return the fields of a record that can hold text, so that a new one cannot be forgotten."""

    def holds_text(hint: Any) -> bool:
        parts = get_type_hints(hint).values() if hasattr(hint, "_fields") else get_args(hint)
        return hint is str or any(map(holds_text, parts))

    fields = [name for name, hint in get_type_hints(record).items() if holds_text(hint)]
    return [name for name in fields if (record, name) != (Document, "text")]


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if type(value) is str:
            yield value
        elif hasattr(value, "_fields"):
            pending += [_field(value, name) for name in _text_fields(value.__class__)]
        elif value:
            pending += value.items() if isinstance(value, dict) else value


def _replaced(value: Any, leaks: dict[str, str]) -> Any:
    if hasattr(value, "_fields"):
        new = {
            name: _replaced(_field(value, name), leaks) for name in _text_fields(value.__class__)
        }
        for name in new.keys() & JSON_FIELDS:
            new[name] = json.dumps(new[name], ensure_ascii=False)
        return value._replace(**new)
    if isinstance(value, dict):
        return {leaks.get(key, key): _replaced(item, leaks) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, leaks) for item in value]
    return leaks.get(value, value)


def _field(record: Any, name: str) -> Any:
    value = getattr(record, name)
    return json.loads(value) if name in JSON_FIELDS else value
