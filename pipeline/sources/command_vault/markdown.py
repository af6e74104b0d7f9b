"""A writeup whose file is gone, put together again from the rows that Command Vault made of it."""

from functools import reduce
from itertools import groupby

from fieldvault.pipeline.parse.formats.markup import fence_for
from fieldvault.pipeline.sources.command_vault.database import Row

_UNNAMED = "Introduction"
_OVERLAP = 200  # characters that a chunk repeats of the one before, less any space trimmed
_LEAST_OVERLAP = 12  # a shorter match is chance
_PROMPTS = {"bash": "$ ", "powershell": "PS> ", "cmd": "C:\\> "}


def markdown_of(chunks: list[Row], commands: list[Row], scripts: list[Row]) -> str:
    """Return Markdown that holds every chunk, command and script, in its section."""
    ordered = sorted(chunks, key=lambda chunk: chunk["chunk_index"])
    sections = [
        (name, [reduce(_joined, (chunk["content"] for chunk in group))])
        for name, group in groupby(ordered, lambda chunk: chunk["section"] or _UNNAMED)
    ]
    present = _squeezed("".join(blocks[0] for _, blocks in sections))
    # Very short sections have no chunk, and a database of version 0 may have none at all.
    records = [(row, row["raw_command"], row.get("shell_type") or "bash") for row in commands]
    records += [(row, row["code"], row["language"]) for row in scripts]
    for row, code, language in records:
        if _squeezed(code) in present:
            continue
        name = row.get("source_section") or _UNNAMED
        if name not in dict(sections):
            sections.append((name, []))
        prompt = _PROMPTS.get(language, "")
        dict(sections)[name].extend([row.get("purpose") or "", _fenced(prompt + code, language)])
    blocks: list[str] = []
    for position, (name, body) in enumerate(sections):
        blocks += body if position == 0 and name == _UNNAMED else [f"## {name}", *body]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _joined(text: str, chunk: str) -> str:
    for length in range(min(_OVERLAP, len(chunk)), _LEAST_OVERLAP - 1, -1):
        if text.endswith(chunk[:length]):
            return text + chunk[length:]
    return f"{text}\n\n{chunk}"


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _fenced(code: str, language: str) -> str:
    fence = fence_for(code)
    return f"{fence}{language}\n{code}\n{fence}"
