"""The queries in a block that is labelled as SQL, without their prompts and result tables."""

import re
from collections.abc import Iterator

from fieldvault.pipeline.parse.commands.pieces import Piece
from fieldvault.pipeline.parse.commands.prompts import Prompt, PromptedLine

LABELS = {"sql", "mysql", "pgsql", "psql", "postgresql", "plsql", "tsql", "sqlite"}

_CLIENT = Prompt("", "", "sql", "sql")
_PROMPT = re.compile(
    r"^(?!--| *+->)[^\n;'(]{0,60}?(?:>|\S#|:\)) ?(?=(?:select|insert|update|delete|create|alter"
    r"|drop|show|use|grant|revoke|with|explain|describe|set|exec|truncate)\b)",
    re.MULTILINE | re.IGNORECASE,
)
_RESULT = re.compile(
    r"^[+┌][-─].*+(?:\n[+|│├└].*+){2,}+(?:\n++\d++ rows? in set.*)?"
    r"|^.*+\n-[-+]++(?:\n.++){0,200}?\n\(\d++ rows?\)",
    re.MULTILINE,
)


def client_prompts(text: str) -> list[PromptedLine]:
    """Return the prompts of any client, known by the query after them, if the block starts so."""
    if not _PROMPT.match(text.lstrip("\n")):
        return []
    return [PromptedLine(*each.span(), each[0].strip(), _CLIENT) for each in _PROMPT.finditer(text)]


def bare_queries(text: str) -> Iterator[Piece]:
    """Yield what stands between the result tables, each stretch whole."""
    edges = [0, *(edge for table in _RESULT.finditer(text) for edge in table.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if (query := text[start:end].lstrip("\n")).strip():
            yield Piece(end - len(query), end, query.strip(), "sql", program="sql")
