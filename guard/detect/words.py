"""The words of a command that may stand anywhere: after a prompt, in prose, in a string."""

from collections.abc import Iterator

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import regex

MAX_COMMAND_LENGTH = 8192

# A quote before a space or a bracket closes a string that holds the whole command.
_WORD = regex(
    r"""(?x)(?:[ \t]|[\\`^][ \t]*\r?\n(?:>[ ])?)++
        (?!\#[ ]|\d?>|<[ <])
        ((?: (?<![^\s=]) (?:'[^'\n]*+' | "(?:[^"\\\n]|\\.)*+")
           | \\"(?:[^"\\\n]|\\[^"])*+\\"
           | '(?![\s,)\]}])[^'\n]*+' | "(?![\s,)\]}])(?:[^"\\\n]|\\.)*+"
           | \$?\([^()\n]*+\) | <[\w -]++>
           | \\[^\s"] | [;&|](?=[\w!@\#%*]++(?:[\r\n]|\Z|[ ]--?\w\b))(?<=[A-Z0-9!@\#].)
           | [^\s'"\\`;&|<>()]
        )++)""",
)


def arguments(text: str, position: int) -> Iterator[Span]:
    """The words from `position` to the end of the command, across continued lines."""
    limit = position + MAX_COMMAND_LENGTH
    while word := _WORD.match(text, position, limit):
        yield word.span(1)
        position = word.end()


def unquoted(text: str, start: int, end: int) -> Span:
    for opening, closing in ("''", '""', ("$'", "'"), ('\\"', '\\"')):
        inside = start + len(opening), end - len(closing)
        if text.startswith(opening, start, inside[1]) and text.endswith(closing, start, end):
            return inside
    return start, end
