"""What `read_context` gives for a conversation: its text from just before a hit, and the runs."""

from pathlib import PureWindowsPath
from typing import NamedTuple

from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.serve.conversations.reading import read_conversation
from fieldvault.serve.history.runs import NEIGHBOUR_CHARACTERS, NEIGHBOURS
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import Reference

_LEAD_TURNS = 3
_LEAD_CHARACTERS = 1500  # so that the hit is on the first page
_CIRCUMSTANCES = ("date", "cwd", "exit_status", "duration_ms", "runner")


class Context(NamedTuple):
    source: Record
    text: str
    runs: Record  # `run`, `before` and `after`, as for history, if the hit is a command


def conversation_context(snapshot: Snapshot, named: Reference) -> Context:
    whole = read_conversation(snapshot, named.id)
    turns, hit = whole["turns"], whole["hit"]
    texts = [f"{_as_text(turn)}\n\n" for turn in turns]
    start = hit or 0
    earliest = max(start - _LEAD_TURNS, 0)
    while start > earliest and sum(map(len, texts[start - 1 : hit])) <= _LEAD_CHARACTERS:
        start -= 1
    prefix = f"{named.vault}/" if named.vault else ""
    source = {
        "filename": PureWindowsPath(whole["path"]).name,
        "path": whole["path"],
        "section": whole["title"],
        "client": whole["client"],
        "line_start": turns[start]["line"],
        "document_reference": prefix + whole["reference"],
        "document_offset": sum(map(len, texts[:start])),
    }
    runs = {}
    if hit is not None and turns[hit]["role"] == "command":
        runs = {
            "run": {key: turns[hit][key] for key in _CIRCUMSTANCES},
            "before": _runs(turns[:hit], prefix)[-NEIGHBOURS:],
            "after": _runs(turns[hit + 1 :], prefix)[:NEIGHBOURS],
        }
    return Context(source, "".join(texts[start:]).rstrip(), runs)


def _runs(turns: list[Record], prefix: str) -> list[Record]:
    return [
        {
            "kind": CONVERSATION.name,
            "reference": prefix + turn["reference"],
            "command": turn["text"][:NEIGHBOUR_CHARACTERS],
            "truncated": len(turn["text"]) > NEIGHBOUR_CHARACTERS,
            **{key: turn[key] for key in _CIRCUMSTANCES},
        }
        for turn in turns
        if turn["role"] == "command"
    ]


def _as_text(turn: Record) -> str:
    """Return a turn for reading. Its text is indented, so that it cannot pass for another turn."""
    facts = [f"line {turn['line']}", (turn["date"] or "")[:10]]
    if turn["role"] == "command":
        facts.append(turn["cwd"] and f"in {' '.join(turn['cwd'].split())}")
        facts.append("" if turn["exit_status"] is None else f"exit status {turn['exit_status']}")
    output = f"\noutput:\n{_indented(turn['output'])}" if turn.get("output") else ""
    return f"{turn['role']} ({', '.join(filter(None, facts))}):\n{_indented(turn['text'])}{output}"


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())
