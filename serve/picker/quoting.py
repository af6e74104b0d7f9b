"""Putting text into a command so that it stays text, in a way that zsh, bash and fish all read."""

import re

from fieldvault.core.terminal import printable

_UNSAFE = {"": r"^=|[^\w@%+=:,./-]+", "'": r"['\\]+", '"': r"""["\\$`!]+"""}
_PIECE = re.compile(r"""\\.|(?<!\S)\#.*|'[^']*'|"(?:[^"\\]|\\[\s\S])*+"|(?P<open>['"])""")
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ ]?['"\\]?(\w++).*\n[\s\S]*?(?:^\t*\1\n|(?P<unfinished>\Z))""", re.MULTILINE
)


def open_quote(before: str) -> str:
    """The quotation mark that is open at the end of `before`, or nothing."""
    return next((piece["open"] for piece in _PIECE.finditer(before) if piece["open"]), "")


def quoted(value: str, before: str) -> str:
    """`value`, to follow `before`. Special characters step outside any quotes, and are escaped."""
    if any(found["unfinished"] is not None for found in _HERE_DOCUMENT.finditer(before)):
        return value
    quote = open_quote(_HERE_DOCUMENT.sub("\n", before))
    return re.sub(
        _UNSAFE[quote], lambda run: quote + "".join(f"\\{each}" for each in run[0]) + quote, value
    )


def with_fish_escapes(command: str) -> str:
    """zsh and bash draw a control character as `^[`; fish 3 sends it to the terminal."""
    pieces = list(command)
    for index, character in enumerate(command):
        if not character.isprintable() and printable(character) != character:
            quote = open_quote(command[:index])
            pieces[index] = f"{quote}\\u{ord(character):04x}{quote}"
    return "".join(pieces)
