"""Putting text into a command so that it stays text, in a way that zsh, bash and fish all read."""

import re

from fieldvault.core.shell.lexer import HERE_DOCUMENT, left_open
from fieldvault.core.terminal import printable

UNIX_SHELLS = ("bash", "sh", "zsh", "fish", "tcsh", "atuin")
_UNSAFE = {"": r"^=|[^\w@%+=:,./-]+", "'": r"['\\]+", '"': r"""["\\$`!]+"""}


def quoted(value: str, before: str) -> str:
    """Quote `value` to follow `before`: special characters are escaped, outside any quotes."""
    if (quote := left_open(before)) == HERE_DOCUMENT:
        return value
    return re.sub(
        _UNSAFE[quote], lambda run: quote + "".join(f"\\{each}" for each in run[0]) + quote, value
    )


def with_fish_escapes(command: str) -> str:
    """Escape control characters, which fish 3 would send to the terminal. zsh and bash do not."""
    pieces = list(command)
    for index, character in enumerate(command):
        if not character.isprintable() and printable(character) != character:
            quote = left_open(command[:index]).removeprefix(HERE_DOCUMENT)
            pieces[index] = f"{quote}\\u{ord(character):04x}{quote}"
    return "".join(pieces)
