"""Jupyter notebooks. Each code cell is a section, named by its number among all the cells."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.formats.markup import fenced, heading, joined
from fieldvault.pipeline.parse.formats.terminal import as_shown

_CELL_MAGIC = re.compile(r"\s*%%(?:script +)?(bash|sh|zsh|cmd|powershell|sql|perl|ruby|js)\b.*\n")
# `!ls`, `files = !ls` and `%pip`, with the comments above and the lines that continue it.
_SHELL_LINE = re.compile(
    r"^((?:[ \t]*+#.*+\n){0,5}+)[ \t]*+(?:(?:\w++ *+= *+)?!!?(?!=)|%(?=(?:pip|conda|mamba|uv) ))"
    r" *+((?:.*\\\n)*+.*+)",
    re.MULTILINE,
)


def render(data: bytes) -> str:
    try:
        notebook = json.loads(decode(data))
        if "worksheets" in notebook:
            raise BadInput("it is in the format of IPython 2; open and save it in Jupyter")
        about = notebook.get("metadata", {})
        language = about.get("kernelspec", {}).get("language")
        language = language or about.get("language_info", {}).get("name", "python")
        return joined(_cells(notebook["cells"], language.lower()))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is damaged, for it is not JSON: {error}") from None
    except (LookupError, TypeError, AttributeError):
        raise BadInput("it is JSON, but not that of a notebook") from None


def _cells(cells: list[dict[str, Any]], language: str) -> Iterator[str]:
    lead = ""  # the paragraph that introduces the next cell, and so goes under its heading
    is_after_code = False
    for number, cell in enumerate(cells, 1):
        source, name = _text(cell.get("source", "")), heading(6, f"Cell {number}")
        if cell["cell_type"] not in ("markdown", "code", "raw"):
            raise BadInput(f"it is damaged: cell {number} is not of a type that Jupyter has")
        if cell["cell_type"] == "markdown":
            above, gap, last = source.strip("\n").rpartition("\n\n")
            leads = any(later["cell_type"] == "code" for later in cells[number : number + 1])
            if not leads or not last[:1].isalpha() or re.search(r"```|~~~|\n[-=#]", last):
                above, last = above + gap + last, ""
            if is_after_code and above and not re.match("#+ ", above):
                yield name
            yield from (lead, above)
            lead, is_after_code = last, False
        elif source.strip() or cell.get("outputs"):
            yield from (name, lead)
            yield from _code(source, language if cell["cell_type"] == "code" else "")
            yield fenced(
                "\n".join(_output(one).rstrip() for one in cell.get("outputs", ())), "output"
            )
            lead, is_after_code = "", True
    yield lead


def _code(source: str, language: str) -> Iterator[str]:
    if magic := _CELL_MAGIC.match(source):
        yield fenced(source[magic.end() :], magic[1])
        return
    typed = _SHELL_LINE.findall(source) if language == "python" else []
    yield fenced("\n".join(f"{comments}$ {command}" for comments, command in typed), "console")
    if not typed or _SHELL_LINE.sub("", source).strip():
        yield fenced(source, language)


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    return as_shown(_text(output.get("text") or output.get("data", {}).get("text/plain", "")))


def _text(lines: str | list[str]) -> str:
    return "".join(lines)
