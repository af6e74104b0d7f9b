"""A file's bytes to the text that is redacted, parsed, stored and shown.

A format is a row of `schemas.formats.FORMATS` and a module here with `render(data: bytes) -> str`.
It returns Markdown, or bare code if it is `verbatim`. Line N of the result is line N of the file;
a format without lines starts a heading at each node or cell instead. It raises `BadInput` with the
cause for a file that it cannot read. Everything later works on that text alone, so a snapshot can
be built again without the original.
"""

from importlib import import_module

from fieldvault.core.text import decode
from fieldvault.schemas.formats import MARKDOWN, format_of


def render(path: str, data: bytes) -> str:
    module = (format_of(path) or MARKDOWN).module
    text: str = import_module(f"{__name__}.{module}").render(data) if module else decode(data)
    return text
