"""Secrets known by a regular expression, built in or the user's. RE2 runs each in linear time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import re2

from fieldvault.core.errors import BadInput
from fieldvault.guard.detect.findings import DEFAULT_MASK, MASKS, Finding, Span
from fieldvault.guard.detect.haystack import Haystack, Reading
from fieldvault.guard.detect.values import TESTS, is_blanked
from fieldvault.guard.detect.words import unquoted
from fieldvault.schemas.fields import Field, check_all

# Shorthands for the built-in patterns.
_PIECES = {
    "<word>": r"""(?:'[^'\n]*'|"(?:[^"\\\n]|\\.)*"|[^\s'"`;|&<>()]+)""",
    # A token also starts after an escaped line break, a colour code or an encoded sign.
    "<edge>": r"(?:\b|\\[nrt]|\[[\d;]*m|%[23][0-9A-F])",
    "<string>": r"""(?:'[^'\n]+'|"[^"\n]+")""",
    "<gap>": r"(?:[ \t]|\\\r?\n)+",
    "<operand>": r"""(?:'[^'\n]*'|"(?:[^"\\\n]|\\.)*"|[^\s'"`;|&<>()/-][^\s'"`;|&<>()]*)""",
}
_FIELDS = (
    Field("name", "string", required=True),
    Field("pattern", "string", required=True),
    Field("mask", "string", default=DEFAULT_MASK, enum=MASKS),
    Field("catches", "string"),
    Field("leaves", "string"),
)


def _options(*, latin1: bool) -> Any:
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = 64 << 20  # a ceiling for the automaton, which grows only as it is used
    if latin1:
        chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


@cache
def compiled(pattern: str) -> Any:
    """Compile a built-in pattern, which runs on the bytes of a haystack."""
    for name, piece in _PIECES.items():
        pattern = pattern.replace(name, piece)
    return re2.compile(f"(?m){pattern}".encode(), _options(latin1=True))


def _value_spans(match: Any) -> list[Span]:
    """The groups that took part in a match, or all of it if none did."""
    groups = [span for span in map(match.span, range(1, match.re.groups + 1)) if span[0] >= 0]
    return [(start, end) for start, end in groups or [match.span()] if start < end]


class PatternReader:
    """Reads matches that start on a triggered line, unless it matches `unless`, over `lines`."""

    def __init__(
        self,
        triggers: list[str],
        pattern: str,
        accept: str = "any",
        lines: int = 1,
        unless: str = "",
    ) -> None:
        self.triggers = triggers
        self._pattern = pattern
        self._accepts = TESTS[accept]
        self.lines = lines
        self._unless = unless

    def read(self, haystack: Haystack, trigger: int, _: int) -> Reading:
        start, end = haystack.line_at(trigger)
        limit = end
        for _ in range(1, self.lines):
            limit = haystack.line_end(limit + 1)
        secrets = []
        for match in compiled(self._pattern).finditer(haystack.data, start, limit):
            if match.start() > end:
                break  # that line has its own turn
            for span in _value_spans(match):
                span = unquoted(haystack.text, *span)
                value = haystack.value(*span)
                if self._accepts(value) and not is_blanked(value):
                    secrets.append(span)
        if secrets and self._unless and compiled(self._unless).search(haystack.lowered, start, end):
            return (), end
        return secrets, end


class CustomRule:
    """A user's rule. It reads the whole text as written, so may use any script and span lines."""

    def __init__(self, entry: Mapping[str, Any], number: int) -> None:
        where = f"Rule {entry.get('name', number)} in redaction.rules"
        try:
            fields = check_all(_FIELDS, dict(entry), "key")
        except BadInput as error:
            raise BadInput(f"{where} cannot be used: {error}") from None
        self._name, self._mask = fields["name"], fields["mask"]
        self._regex = _user_pattern(fields["pattern"], where)
        if self._regex.search(""):
            raise BadInput(f"{where} matches the empty text.", hint="Use + where it has * or ?.")
        if fields["catches"] and not any(self.candidates(fields["catches"])):
            raise BadInput(f"{where} does not catch its own `catches` sample.")
        if fields["leaves"] and any(self.candidates(fields["leaves"])):
            raise BadInput(f"{where} catches its own `leaves` sample.")

    def candidates(self, text: str) -> Iterator[Finding]:
        for match in self._regex.finditer(_encodable(text)):
            for start, end in _value_spans(match):
                yield Finding(start, end, self._name, self._mask)


class Exceptions:
    """Patterns for whole values that are never secrets."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._regexes = [
            _user_pattern(pattern, f"Entry {number} of redaction.exceptions")
            for number, pattern in enumerate(patterns, 1)
        ]

    def __contains__(self, value: str) -> bool:
        return any(regex.fullmatch(_encodable(value)) for regex in self._regexes)


def _user_pattern(pattern: str, where: str) -> Any:
    """Compile a pattern from the settings, or say what is wrong with it."""
    try:
        return re2.compile(f"(?m){pattern}", _options(latin1=False))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise BadInput(
            f"{where} has a pattern that cannot be used: {cause}.",
            hint="Patterns are RE2, which has no look-around and no back-references.",
        ) from None


def _encodable(text: str) -> str:
    """RE2 refuses a lone surrogate, which JSON can carry. Its stand-in keeps the offsets."""
    return text.encode(errors="replace").decode()
