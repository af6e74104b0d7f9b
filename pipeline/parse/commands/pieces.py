"""What the readers of a code block return. Offsets are in characters of the block's text."""

from typing import NamedTuple


class Piece(NamedTuple):
    """A command or a script."""

    start: int  # of its first line
    end: int
    text: str
    language: str  # of a script; for a command, its shell
    is_script: bool = False
    program: str = ""  # the tool that read the command, where that is not a shell
    prompted: bool = False


def script_piece(text: str, start: int, end: int, language: str) -> Piece:
    code = text[start:end].lstrip("\n")
    return Piece(end - len(code), end, code.rstrip(), language, is_script=True)


def line_from(text: str, position: int) -> str:
    """The rest of the line, without its line break."""
    end = text.find("\n", position)
    return text[position:] if end < 0 else text[position:end]
