"""The rules and exceptions that a user adds in the settings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import re2

from fieldvault.core.errors import BadInput
from fieldvault.guard.detect.findings import MASKS, Finding
from fieldvault.guard.detect.patterns import options, value_spans
from fieldvault.schemas.fields import Field, check_all

_FIELDS = (
    Field("name", "string", required=True),
    Field("pattern", "string", required=True),
    Field("mask", "string", default=MASKS[0], enum=MASKS),
    Field("catches", "string"),
    Field("leaves", "string"),
)


class CustomRule:
    """A pattern over the whole text as it was written, so it may use any script and span lines."""

    def __init__(self, entry: Mapping[str, Any], number: int) -> None:
        where = f"Rule {entry.get('name', number)} in redaction.rules"
        try:
            fields = check_all(_FIELDS, dict(entry), "key")
        except BadInput as error:
            raise BadInput(f"{where} cannot be used: {error}") from None
        self._name, self._mask = fields["name"], fields["mask"]
        self._regex = _compiled(fields["pattern"], where)
        if self._regex.search(""):
            raise BadInput(f"{where} matches the empty text.", hint="Use + where it has * or ?.")
        if fields["catches"] and not any(self.candidates(fields["catches"])):
            raise BadInput(f"{where} does not catch its own `catches` sample.")
        if fields["leaves"] and any(self.candidates(fields["leaves"])):
            raise BadInput(f"{where} catches its own `leaves` sample.")

    def candidates(self, text: str) -> Iterator[Finding]:
        for match in self._regex.finditer(_encodable(text)):
            for start, end in value_spans([*map(match.span, range(match.re.groups + 1))]):
                yield Finding(start, end, self._name, self._mask)


class Exceptions:
    """Patterns for whole values that are never secrets."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._regexes = [
            _compiled(pattern, f"Entry {number} of redaction.exceptions")
            for number, pattern in enumerate(patterns, 1)
        ]

    def __contains__(self, value: str) -> bool:
        return any(regex.fullmatch(_encodable(value)) for regex in self._regexes)


def _compiled(pattern: str, where: str) -> Any:
    try:
        return re2.compile(f"(?m){pattern}", options(latin1=False))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise BadInput(
            f"{where} has a pattern that cannot be used: {cause}.",
            hint="Patterns are RE2, which has no look-around and no back-references.",
        ) from None


def _encodable(text: str) -> str:
    """RE2 refuses a lone surrogate, which JSON can carry. Its stand-in keeps the offsets."""
    return text.encode(errors="replace").decode()
