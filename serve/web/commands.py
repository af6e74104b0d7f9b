"""One command, whole: what each of its words does, and the blanks that can be filled in."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from fieldvault.core.errors import NotFound
from fieldvault.core.shell.templates import history_template_of
from fieldvault.core.terminal import printable
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.picker.placeholders import blanks_of, filled
from fieldvault.serve.picker.quoting import UNIX_SHELLS
from fieldvault.serve.search.explain import explain
from fieldvault.serve.search.hybrid.federation import member
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference
from fieldvault.serve.web.render.code import Command, Painter

_SELECT = {
    "command": "SELECT text, coalesce(template, text), shell FROM commands WHERE id = ?",
    "history": "SELECT text, coalesce(template, text), shell FROM history WHERE id = ?",
    "conversation": "SELECT text, NULL, 'bash' FROM turns WHERE id = ? AND role = 'command'",
}
_ANSWER = "fill."  # starts the name of a parameter that fills a blank


def command_named(snapshot: Snapshot, reference: str) -> Command:
    """Return the whole of a command, of which a hit or a run may hold only the start."""
    text, _, shell = _read(snapshot, reference)
    return Command(reference, text, shell)


def explained(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    reference = given.get("reference", "")
    snapshot = with_fresh_history(member(vault, parse_reference(reference).vault))
    text, template, shell = _read(snapshot, reference)
    blanks = blanks_of(text, template or history_template_of(text))
    answers = {blank.label: given.get(_ANSWER + blank.label, "") for blank in blanks}
    ready = filled(text, blanks, answers, quote=shell == "bash")
    parts = (part for part, _ in groupby(explain(snapshot, text)))  # `-vvv` is said once
    return {
        "parts": [part._asdict() | {"words": printable(part.words)} for part in parts],
        "blanks": [
            {"label": blank.label, "original": blank.original, "isMask": blank.is_mask}
            for blank in blanks
        ],
        "filled": Painter().command(Command("", ready, shell)),
    }


def _read(snapshot: Snapshot, reference: str) -> tuple[str, str | None, str]:
    """Return a command's text, template and shell. All that quote as bash does are `bash`."""
    named = parse_reference(reference)
    query = _SELECT.get(named.kind)
    if not query or not (found := snapshot.db.execute(query, (named.id,)).fetchone()):
        raise NotFound("This command is no longer indexed.")
    text, template, shell = found
    return text, template, "bash" if shell in UNIX_SHELLS else shell
