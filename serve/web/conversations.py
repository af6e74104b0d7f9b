"""The conversations with assistants: their list, and one of them around a hit."""

from collections.abc import Mapping

from fieldvault.core.errors import NotFound
from fieldvault.core.markdown.plain import plain_text
from fieldvault.serve.conversations.reading import conversations, read_conversation
from fieldvault.serve.search.hybrid.federation import member
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference
from fieldvault.serve.web.nodes import Node, marked
from fieldvault.serve.web.parameters import MAX_SHOWN, whole_number
from fieldvault.serve.web.render.code import Command, Painter
from fieldvault.serve.web.render.links import Links
from fieldvault.serve.web.render.markdown import render
from fieldvault.serve.web.searching import matcher

_BATCH = 100
_OPENING = 40  # characters, by which a sentence is known again
_LEAD = 30  # turns shown above the hit


def listing(vault: Vault, given: Mapping[str, str]) -> Record:
    shown = whole_number(given, "shown", _BATCH, MAX_SHOWN)
    found = conversations(vault.snapshot(), shown + 1)
    return {"conversations": found[:shown], "hasMore": len(found) > shown}


def conversation_page(vault: Vault, given: Mapping[str, str]) -> Record:
    """Return `shown` turns from number `start`, or from a little above the one that `at` names."""
    named = parse_reference(given.get("at", ""))
    snapshot = member(vault, named.vault).snapshot()
    if named.kind != "conversation":
        raise NotFound("This address names no conversation.")
    hit = read_conversation(snapshot, named.id, count=0)["hit"]
    start = whole_number(given, "start", max((hit or 0) - _LEAD, 0))
    shown = whole_number(given, "shown", _BATCH, MAX_SHOWN)
    whole = read_conversation(snapshot, named.id, start=start, count=shown)
    painter = Painter()
    query = given.get("q", "").strip()
    spans = matcher(snapshot, query) if query else lambda _: ()
    prefix = f"{named.vault}/" if named.vault else ""
    said = ""
    for turn in whole["turns"]:
        if turn["role"] != "command":
            said = " ".join(map(plain_text, turn["text"].splitlines()))
        elif turn["purpose"] and turn["purpose"][:_OPENING] in said:
            turn["purpose"] = None  # it was taken from the turn above
        turn["reference"] = prefix + turn["reference"]
        turn["body"] = marked(_body(turn, painter), spans)
        if output := turn.pop("output", "").rstrip():
            turn["outputLines"] = output.count("\n") + 1
            turn["output"] = marked([painter.block(output, "")], spans)
    return whole


def _body(turn: Record, painter: Painter) -> list[Node]:
    text = turn.pop("text")
    if turn["role"] == "command":
        return [painter.command(Command(turn["reference"], text, "bash"))]
    return render(text.encode(), Links(), painter).nodes
