"""The formats of notes that can be indexed, by suffix.

The module of a format's name in `pipeline/parse/formats/` reads it. This table stands apart so
that the scanner, the reader and the writing tools can use it without loading any parser.
"""

from typing import NamedTuple


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # in lower case
    default: bool = True  # false if a source has to ask for it
    has_lines: bool = True  # false if a place in it is a heading, which names a node or a cell
    verbatim: bool = False  # its text is one block of code, labelled with the file's suffix


MARKDOWN = Format("markdown", (".md", ".markdown", ".mdx", ".qmd", ".rmd"))
FORMATS = (MARKDOWN,)

_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}


def format_of(path: str) -> Format | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


def is_read_by_default(path: str) -> bool:
    return bool((found := format_of(path)) and found.default)


def code_label(path: str) -> str:
    """Return the label of a file that is all code, or "" if its text is Markdown."""
    return path.rpartition(".")[2].lower() if (format_of(path) or MARKDOWN).verbatim else ""
