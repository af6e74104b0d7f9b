"""A log of a terminal, as `script` or tmux writes it, read as the terminal showed it."""

import re

import webencodings

from fieldvault.core.text import without_nuls
from fieldvault.pipeline.parse.formats.terminal import as_shown

_COLUMNS = re.compile(r'Script started on .*COLUMNS="(\d{1,4})"')


def render(data: bytes) -> str:
    text: str = webencodings.decode(data, "utf-8")[0]  # which keeps each carriage return
    text = text if "\n" in text else text.replace("\r", "\n")  # saved with a Mac's old line ends
    stated = _COLUMNS.match(text)
    return as_shown(without_nuls(text), int(stated[1]) if stated else None)
